"""Where the outcome of a source edit is the compiler's choice, and so cannot be predicted."""

from __future__ import annotations

from collections.abc import Iterator

from linkscope.link.graph import Graph, Node
from linkscope.link.model import Doubt, Fault, Kind
from linkscope.link.table import Table


def hedged(found: list[Fault | Doubt], graph: Graph) -> Iterator[Fault | Doubt]:
    optional = frozenset().union(*{module.optional for module in graph.table.modules})
    for item in found:
        is_about_optional = isinstance(item, Fault) and item.kind is Kind.REGISTER_LIMIT and item.values[1] in optional
        yield _left_to_optimiser(item.symbol) if is_about_optional else item
    yield from (_left_to_optimiser(name) for name in sorted(optional) if _may_strand_a_caller(name, graph))
    yield from _unequal_variables(graph.table)


def _left_to_optimiser(name: str) -> Doubt:
    reason = "the optimiser decides whether a copy survives `inline`, and the outcome depends on that"
    return Doubt(reason, "Make it weak instead, which keeps every copy.", name, kind="inlined-away")


def _may_strand_a_caller(name: str, graph: Graph) -> bool:
    definers = graph.table.definers(name)
    declarers = [module for module in graph.table.mentions(name) if module not in definers]
    if not (declarers and definers and all(name in module.optional for module in definers)):
        return False
    callers = (
        caller for caller in graph.direct_callers(Node(name)) if set(graph.copies(caller)).intersection(declarers)
    )
    return any(name in module.code.address_taken for module in declarers) or any(map(graph.is_kept, callers))


def _unequal_variables(table: Table) -> Iterator[Doubt]:
    """The variables inside a function turn weak with it, and must then agree in size."""
    edited = [module for module in table.modules if module.rewritten and module.original.function_variables]
    for name in sorted({name for module in edited for name in module.rewritten}):
        inside = "_ZZ" + name.removeprefix("_Z")
        sizes: dict[str, int] = {}
        copies = filter(table.has, table.index.mentions(name))
        variables = (
            item for module in copies for item in module.function_variables.items() if item[0].startswith(inside)
        )
        is_private = any(name in module.private for module in edited)
        if not is_private and any(sizes.setdefault(variable, size) != size for variable, size in variables):
            reason = "its copies hold variables of different sizes, which the optimiser may merge once they are weak"
            yield Doubt(reason, "Rename one of the functions, or make them static.", name)
