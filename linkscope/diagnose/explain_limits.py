"""Who contributes how much to a limit."""

from __future__ import annotations

from linkscope.diagnose.model import Explanation, Finding
from linkscope.diagnose.places import Places
from linkscope.diagnose.words import party, short
from linkscope.formats.names import as_function
from linkscope.link import limits
from linkscope.link.graph import Graph, Node, node_in
from linkscope.link.limits import Share
from linkscope.link.model import Kind
from linkscope.link.result import Result
from linkscope.link.shared_memory import shared_shares

_MOST_SHARES = 15
_CONSTANT_ADVICE = "Move a table from __constant__ to __device__ memory, or shrink one."
LIMITS = {
    Kind.CONSTANT_LIMIT: (
        "With relocatable device code, all files share one 64 KiB bank. A `static` table counts once for each file.",
        _CONSTANT_ADVICE,
    ),
    Kind.CONSTANT_CRASH: (
        "The tables of all files pass 64 KiB, so nvlink removes the unused ones. "
        "If a `static` or `inline` table stays, "
        "this release then dies of a floating point exception.",
        _CONSTANT_ADVICE + " CUDA 13.5 does not crash.",
    ),
    Kind.SHARED_LIMIT: (
        "A kernel needs the static shared memory of every function that it can call, plus padding where other kernels "
        "share those functions.",
        "Shrink an array, or use dynamic shared memory, which may pass 48 KiB.",
    ),
    Kind.DEBUG_SHARED_LIMIT: (
        "A link with -G also limits the shared memory that no kernel uses. nvlink then blames a kernel called 'hared'.",
        "Shrink the array, or remove the code that uses it.",
    ),
    Kind.REGISTER_LIMIT: (
        "Launch bounds or -maxrregcount cap the kernel's registers, "
        "but a function in another file was compiled without that cap.",
        "Loosen the bounds, compile the callee's file with -maxrregcount={cap}, or use -dlto.",
    ),
    Kind.LITERAL_LIMIT: (
        "The compiler keeps each function's `double` literals in a bank that belongs to the kernel. "
        "Everything that the "
        "kernel can call adds up, and a call through a pointer can reach every function of that type.",
        "Compile with -Xptxas --disable-optimizer-constants, or call the functions directly from the kernels that need "
        "them. Moving __constant__ variables does not help: they are in another bank.",
    ),
}


def explain_limit(finding: Finding, result: Result, places: Places) -> Explanation:
    fault = finding.faults[0]
    run = next(run for run in result.runs if run.target == fault.target)
    home = next((module for module in run.table.modules if module.entry in fault.entries[:1]), None)
    kernel = node_in(home, fault.symbol) if home else Node(fault.symbol)
    if fault.kind is Kind.SHARED_LIMIT:
        shares = shared_shares(run.graph, kernel)
    elif fault.kind is Kind.DEBUG_SHARED_LIMIT and home:
        shares = [Share(fault.symbol, home, home.code.symbols[fault.symbol].size)]
    elif fault.kind is Kind.LITERAL_LIMIT:
        shares = limits.literal_shares(run.graph, kernel)
    elif fault.kind is Kind.REGISTER_LIMIT:
        shares = _register_shares(run.graph, kernel, int(fault.values[0]))
    else:
        shares = limits.constant_shares(run.graph, run.host_info, result.rules)
    shares = sorted(shares, key=lambda share: -share.amount)
    unit = "registers" if fault.kind is Kind.REGISTER_LIMIT else "bytes"
    facts = [
        f"{share.amount:>7,} {unit}  {short(share.name, 60)}  in {party(share.module.entry)}"
        for share in shares[:_MOST_SHARES]
    ]
    if rest := shares[_MOST_SHARES:]:
        facts.append(
            f"{sum(share.amount for share in rest):>7,} {unit}  in {len(rest):,} more" if unit == "bytes" else "…"
        )
    subjects = [(fault.symbol, fault.entries[0])] if fault.kind is Kind.REGISTER_LIMIT else []
    subjects += [(share.name, share.module.entry) for share in shares[:1]]
    found = [place for name, entry in subjects if (place := places.of(name, entry))]
    why, advice = LIMITS[fault.kind]
    return Explanation(finding.cause, why, found, facts, advice.format(cap=fault.values[0]))


def _register_shares(graph: Graph, kernel: Node, cap: int) -> list[Share]:
    callees = ((node.name, graph.definition(node)) for node in graph.reach(kernel)[1:])
    shares = (
        Share(as_function(name), module, module.code.registers.get(name, 0)) for name, module in callees if module
    )
    return [share for share in shares if share.amount > cap]
