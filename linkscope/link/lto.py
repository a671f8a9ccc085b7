"""Link-time optimisation.

LTO code cannot be read. The PTX or machine code beside it has the same symbols, and failing that the host twins show
which functions are defined. Only what those prove is predicted.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from linkscope.errors import FormatError
from linkscope.link import images
from linkscope.link.graph import Graph, Node, node_in
from linkscope.link.model import Doubt, Entry, Fault, Kind
from linkscope.link.table import Table
from linkscope.model.links import Link, Scope
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Rules

OPTIMISED = "lto.cubin"  # what nvlink calls the optimiser's output

_REMEDY = "Use --verify, or compile with -dlto -arch=sm_NN, which stores PTX beside the LTO code."


def has_code(entry: Entry, target: Target, rules: Rules) -> bool:
    outline = entry.unit.outline
    return images.best(outline.modules[0] if outline.modules else outline.offloaded, "lto", target, rules) is not None


def reading_faults(optimised: list[Entry], link: Link) -> Iterator[Fault]:
    if _lacks_optimiser(link):
        yield Fault(Kind.NO_LTO_LIBRARY)
    elif not optimised:
        yield Fault(Kind.LTO_IGNORED)


def _lacks_optimiser(link: Link) -> bool:
    """Toolkits put together from wheels have `nvvm/bin` but no `nvvm/lib64`."""
    folders = [
        folder.spelling for folder in (link.device.folders if link.device else ()) if folder.scope is Scope.TOOLKIT
    ]
    top = folders[0].partition("/bin/../")[0] if folders else ""
    return bool(top) and os.path.isdir(f"{top}/nvvm") and not os.path.exists(f"{top}/nvvm/lib64/libnvvm.so")


def merging_faults(conflicts: list[Fault], optimised: list[Entry], table: Table) -> Iterator[Fault | Doubt]:
    inside = set(optimised)
    readable = {module.entry for module in table.modules}
    for fault in conflicts:
        if fault.kind is Kind.MULTIPLE_DEFINITION and inside.issuperset(fault.entries):
            yield fault._replace(values=(OPTIMISED,))
        elif inside.isdisjoint(fault.entries):
            yield fault
        else:
            yield Doubt(
                "its mentions disagree, and link-time optimisation may or may not mind", "Use --verify.", fault.symbol
            )
    if inside <= readable:
        return
    definers: dict[str, Entry] = {}
    for entry in optimised:
        if entry not in readable:
            yield Doubt(f"{entry.label} holds only LTO code, which cannot be read", _REMEDY, label=entry.label)
        for name in _twins(entry):
            if (first := definers.setdefault(name, entry)) is not entry and not readable.issuperset((entry, first)):
                yield Fault(Kind.MULTIPLE_DEFINITION, name, (entry, first), (OPTIMISED,))


def _twins(entry: Entry) -> list[str]:
    try:
        return entry.unit.device_twins()
    except FormatError:
        return []  # it proves nothing, and the entry is in doubt already


def reporting_faults(found: list[Fault | Doubt], optimised: list[Entry], graph: Graph) -> Iterator[Fault | Doubt]:
    inside = set(optimised)
    if not inside.issubset(module.entry for module in graph.table.modules):
        return
    for item in found:
        if isinstance(item, Doubt):
            if not any(entry.label == item.label for entry in optimised):  # the optimiser honours register caps
                yield item
        elif item.kind is Kind.UNDEFINED and _survives_optimisation(item.symbol, graph):
            yield item._replace(values=(OPTIMISED,)) if item.entries[0] in inside else item
        elif item.is_error and not (item.kind is Kind.REGISTER_LIMIT and inside.issuperset(item.entries)):
            reason = f"link-time optimisation may or may not remove this: {item.kind.value.replace('-', ' ')}"
            yield Doubt(reason, "Use --verify.", item.symbol)


def _survives_optimisation(name: str, graph: Graph) -> bool:
    """A call from a kernel survives if the optimiser learns nothing new about the code on the way to it."""
    path = graph.path_to(Node(name))[:-1]
    home = graph.definition(path[0]) if path else None
    if not home or not graph.is_kernel(path[0]) or any(node.is_prototype for node in path):
        return False
    for node in path:
        used = (node_in(home, other) for other in home.detail.uses.get(node.name, ()))
        if graph.definition(node) is not home or any(graph.definition(other) not in (home, None) for other in used):
            return False
    return True
