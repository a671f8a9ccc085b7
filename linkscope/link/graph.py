"""nvlink's third step: tell live code from dead.

Code lives if a kept kernel can call it, directly or through a pointer. A function whose address is taken is kept even
if it does not live, but its callees are not. Questions are answered by walking from a function up to its callers, so
a healthy link, which raises none, costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from linkscope.formats.facts import CODE
from linkscope.link.cycles import reaching_cycles
from linkscope.link.model import Module
from linkscope.link.table import Table


class Node(NamedTuple):
    """A function or variable. An indirect call goes through a node that is named after its prototype."""

    name: str
    owner: Module | None = None  # of a local symbol

    @property
    def is_prototype(self) -> bool:
        return self.name.startswith("#")


def node_in(module: Module, name: str) -> Node:
    symbol = module.code.symbols.get(name)
    return Node(name, module if symbol and symbol.binding == "local" else None)


class Graph:
    def __init__(self, table: Table, keeps_kernel: Callable[[str], bool], keeps_everything: bool) -> None:
        self.table = table
        self._keeps_kernel, self._keeps_everything = keeps_kernel, keeps_everything
        self._callees: dict[Node, list[Node]] = {}
        self._called_by: dict[Node, Node | None] = {}  # of live nodes, the way to a root
        self._dead: set[Node] = set()

    def definition(self, node: Node) -> Module | None:
        return node.owner or self.table.winner(node.name)

    def copies(self, node: Node) -> list[Module]:
        """A weak copy that was accepted and later replaced leaves its calls in the graph."""
        return [node.owner] if node.owner else self.table.accepted(node.name)

    def is_kernel(self, node: Node) -> bool:
        module = self.definition(node)
        return module is not None and module.code.symbols[node.name].kind == "kernel"

    def is_root(self, node: Node) -> bool:
        if self._keeps_everything:
            return True
        return self.is_kernel(node) and (node in self._address_taken or self._keeps_kernel(node.name))

    def is_kept(self, node: Node) -> bool:
        return node in self._address_taken or self.is_live(node)

    def is_needed(self, node: Node) -> bool:
        """Whether it is an error if this function is not defined."""
        return self.is_kept(node) or any(map(self.is_kept, self.direct_callers(node)))

    @cached_property
    def _address_taken(self) -> dict[Node, str]:
        """What a file says of its own weak copy is lost with that copy."""
        return {
            node: prototype
            for module in self.table.modules
            for name, prototype in module.code.address_taken.items()
            for node in [node_in(module, name)]
            if module.code.symbols[name].binding != "weak" or module in self.copies(node)
        }

    @cached_property
    def _by_prototype(self) -> dict[str, list[Node]]:
        nodes: dict[str, list[Node]] = {}
        for node, prototype in self._address_taken.items():
            nodes.setdefault(prototype, []).append(node)
        return nodes

    @cached_property
    def _pointer_callers(self) -> dict[str, list[Node]]:
        callers: dict[str, list[Node]] = {}
        for module in self.table.modules:
            for name, prototypes in module.code.indirect_calls.items():
                for prototype in prototypes if module in self.copies(caller := node_in(module, name)) else ():
                    callers.setdefault(prototype, []).append(caller)
        return callers

    def callees(self, node: Node) -> list[Node]:
        if node.is_prototype:
            return self._by_prototype.get(node.name, [])
        if node not in self._callees:
            self._callees[node] = [
                node_in(module, name)
                for module in self.copies(node)
                for table in (module.code.calls, module.code.indirect_calls)
                for name in table.get(node.name, ())
            ]
        return self._callees[node]

    def direct_callers(self, node: Node) -> Iterator[Node]:
        for module in [node.owner] if node.owner else self.table.mentions(node.name):
            for name in module.callers.get(node.name, ()):
                caller = node_in(module, name)
                if module in self.copies(caller):
                    yield caller

    def _callers(self, node: Node) -> Iterator[Node]:
        if node.is_prototype:
            yield from self._pointer_callers.get(node.name, ())
            return
        yield from self.direct_callers(node)
        if node in self._address_taken:
            yield Node(self._address_taken[node])

    def path_to(self, node: Node) -> list[Node]:
        """The calls from a root down to this node; empty if it is dead."""
        if not self.is_live(node):
            return []
        path = [node]
        while caller := self._called_by[path[-1]]:
            path.append(caller)
        return path[::-1]

    def is_live(self, start: Node) -> bool:
        calls: dict[Node, Node | None] = {start: None}
        queue = [start]
        for node in queue:
            if node in self._called_by or self.is_root(node):
                self._called_by.setdefault(node, None)
                while callee := calls[node]:
                    self._called_by[callee], node = node, callee
                return True
            for caller in self._callers(node):
                if caller not in calls and caller not in self._dead:
                    calls[caller] = node
                    queue.append(caller)
        self._dead.update(queue)
        return False

    def reach(self, start: Node) -> list[Node]:
        """The node and every function that it can call."""
        reached, seen = [start], {start}
        for node in reached:
            fresh = [callee for callee in dict.fromkeys(self.callees(node)) if callee not in seen]
            seen.update(fresh)
            reached += fresh
        return [node for node in reached if not node.is_prototype]

    def merge_order(self, node: Node) -> tuple[int, int]:
        module = self.copies(node)[-1]
        return self.table.position[module], list(module.code.symbols).index(node.name)

    def live_kernels(self, candidates: Callable[[Module], Iterable[str]]) -> Iterator[tuple[Node, Module]]:
        for module in self.table.modules:
            for name in candidates(module):
                if (symbol := module.code.symbols.get(name)) and symbol.kind == "kernel":
                    node = node_in(module, name)
                    if self.definition(node) is module and self.is_root(node):
                        yield node, module

    def recursive_kernels(self) -> list[Node]:
        names = self.table.index.recursive
        nodes = {node_in(module, name) for name in names for module in self.table.holders(name)}
        nodes.update(Node(name) for name in names if name.startswith("#"))
        recursive = reaching_cycles({node: self.callees(node) for node in nodes})
        if not recursive:
            return []
        kernels = self.live_kernels(lambda module: filter(names.__contains__, module.code.symbols))
        return [node for node, _ in kernels if node in recursive]

    def is_code(self, node: Node) -> bool:
        module = self.definition(node)
        return module is not None and module.code.symbols[node.name].kind in CODE
