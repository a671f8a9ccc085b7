"""The static shared memory of each kernel.

A variable that several kernels can reach has one address in all of them, so those come first, largest first. Two of
them share a place if no kernel reaches both. Each kernel's own variables follow.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from linkscope.link.graph import Graph, Node, node_in
from linkscope.link.limits import Share, aligned
from linkscope.link.model import Fault, Kind, Module

_DYNAMIC_ALIGNMENT = 16


class _Variable(NamedTuple):
    share: Share
    alignment: int


class _Slot(NamedTuple):
    variables: list[_Variable]
    kernels: set[Node]


def shared_faults(graph: Graph, limit: int, debug: bool = False) -> Iterator[Fault]:
    modules = graph.table.modules
    floating = sum(module.shared_bounds[0] for module in modules)
    if floating + max((module.shared_bounds[1] for module in modules), default=0) + _DYNAMIC_ALIGNMENT <= limit:
        return
    kernels = dict(graph.live_kernels(lambda module: module.code.symbols))
    variables = {kernel: _variables(graph, kernel) for kernel in kernels}
    ends = _common_ends(variables, graph)
    for kernel, reached in variables.items():
        size = max((ends.get(variable, 0) for variable in reached), default=0)
        own = [variable for variable in reached if variable not in ends]
        for variable in sorted(
            own, key=lambda variable: (not variable.share.amount, -variable.alignment, variable.share.amount)
        ):
            size = aligned(size, variable.alignment) + variable.share.amount
        if size > limit:
            yield Fault(Kind.SHARED_LIMIT, kernel.name, (kernels[kernel].entry,), (size, limit))
    if debug and max(ends.values(), default=0) > limit:
        last = max(ends, key=ends.__getitem__)
        yield Fault(Kind.DEBUG_SHARED_LIMIT, last.share.name, (last.share.module.entry,), (ends[last], limit))


def shared_shares(graph: Graph, kernel: Node) -> list[Share]:
    return [variable.share for variable in _variables(graph, kernel) if variable.share.amount]


def _variables(graph: Graph, kernel: Node) -> list[_Variable]:
    found: dict[_Variable, None] = {}
    for function in graph.reach(kernel):
        if module := graph.definition(function):
            for name in module.shared_uses.get(function.name, ()):
                found[_variable_used_in(module, name, graph)] = None
    return list(found)


def _variable_used_in(module: Module, name: str, graph: Graph) -> _Variable:
    return _variable(name, graph.definition(node_in(module, name)) or module)


def _variable(name: str, module: Module) -> _Variable:
    symbol = module.code.symbols[name]
    if not symbol.defined:
        return _Variable(Share(name, module, 0), _DYNAMIC_ALIGNMENT)
    return _Variable(Share(name, module, symbol.size), module.code.alignments.get(name, 1))


def _common_ends(variables: dict[Node, list[_Variable]], graph: Graph) -> dict[_Variable, int]:
    """Where each variable ends that is not one kernel's alone. Those that only dead code uses take a place too."""
    users: dict[_Variable, set[Node]] = {}
    for kernel, reached in variables.items():
        for variable in reached:
            users.setdefault(variable, set()).add(kernel)
    used = {
        _variable_used_in(module, name, graph)
        for module in graph.table.modules
        for function, names in module.shared_uses.items()
        if graph.definition(node_in(module, function)) is module
        for name in names
    }
    floating = [
        _variable(name, module)
        for module in graph.table.modules
        for name in module.code.alignments
        if name not in module.code.shared_owners and graph.definition(node_in(module, name)) is module
    ]
    slots: list[_Slot] = []
    for variable in filter(used.__contains__, _largest_first(floating)):
        if len(users.setdefault(variable, set())) == 1:
            continue
        slot = next((slot for slot in slots if slot.kernels.isdisjoint(users[variable])), None)
        if slot is None:
            slots.append(slot := _Slot([], set()))
        slot.variables.append(variable)
        slot.kernels.update(users[variable])
    ends, offset = {}, 0
    for slot in slots:
        offset = aligned(offset, max(variable.alignment for variable in slot.variables))
        ends.update({variable: offset + variable.share.amount for variable in slot.variables})
        offset += slot.variables[0].share.amount
    return ends


def _largest_first(variables: list[_Variable]) -> list[_Variable]:
    """Variables of one size come out as they do from a merge sort that deals its items onto two stacks."""
    if len(variables) < 2:
        return variables
    stacks = _largest_first(variables[1::2][::-1]) + _largest_first(variables[::2][::-1])
    return sorted(stacks, key=lambda variable: -variable.share.amount)
