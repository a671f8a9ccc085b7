"""Check that each kernel's literals fit their constant bank. Those of every function that it can call add up."""

from __future__ import annotations

from linkscope.link.device.call_graph import CallGraph, Node
from linkscope.link.device.memory_layout import CONSTANT_BANK_SIZE
from linkscope.link.device.module import Module
from linkscope.model.doubts import USE_VERIFY, Doubt
from linkscope.model.faults.limits import Contribution, LiteralLimit

_LITERAL_SIZE = 8


def check_literals(graph: CallGraph) -> list[LiteralLimit | Doubt]:
    if sum(module.literal_bytes for module in graph.table.modules) <= CONSTANT_BANK_SIZE:
        return []
    kernels = graph.live_kernels(lambda module: (*module.code.calls, *module.code.indirect_calls))
    problems = (_check_kernel(kernel, module, graph) for kernel, module in kernels)
    return [problem for problem in problems if problem]


def _check_kernel(kernel: Node, kernel_module: Module, graph: CallGraph) -> LiteralLimit | Doubt | None:
    functions = []
    for node in graph.reachable_from(kernel):
        module = graph.definition(node)
        if module and node.name in module.code.literals:
            functions.append((node.name, module))
    contributions = tuple(Contribution(name, module.ref, module.code.literals[name]) for name, module in functions)
    if sum(contribution.amount for contribution in contributions) <= CONSTANT_BANK_SIZE:
        return None

    # Equal literals share one place. Their values cost more to read, so that waits until here.
    values = {value for name, module in functions for value in module.detail.literals[name]}
    size = _LITERAL_SIZE * len(values)
    if size <= CONSTANT_BANK_SIZE:
        return None
    if any(module.image.kind != "cubin" for _, module in functions):
        reason = "its literals may overflow their bank once the PTX is compiled"
        return Doubt(reason=reason, remedy=USE_VERIFY, symbol=kernel.name)
    return LiteralLimit(
        symbol=kernel.name,
        definer=kernel_module.ref,
        used=size,
        allowed=CONSTANT_BANK_SIZE,
        contributions=contributions,
    )
