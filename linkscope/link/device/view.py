"""The device symbols of one target, for reading from outside `link/`."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from linkscope.link.device.call_graph import CallGraph, Node
from linkscope.link.device.images import choose_image
from linkscope.link.device.module import Module
from linkscope.link.device.symbol_table import DeviceSymbolTable

__all__ = ["CallStep", "DeviceView", "Module", "choose_image"]


class CallStep(NamedTuple):
    symbol: str
    is_through_pointer: bool  # then `symbol` is the pointer's prototype


class DeviceView:
    """Lists of modules are in link order. Answers are worked out on demand, on the simulator's thread."""

    def __init__(self, table: DeviceSymbolTable, graph: CallGraph) -> None:
        self._table = table
        self._graph = graph
        self.target = table.target
        self.modules: Sequence[Module] = table.modules
        self.rewritten = table.rewritten  # the symbols that the what-if changes or removes

    def position(self, module: Module) -> int:
        return self._table.position(module)

    def holders(self, name: str) -> list[Module]:
        """The modules with a symbol of this name, private or not."""
        return self._table.holders(name)

    def compiled_holders(self, name: str) -> list[Module]:
        """The modules that had a symbol of this name before the edits."""
        return list(self._table.compiled_holders(name))

    def mentions(self, name: str) -> list[Module]:
        """The modules that declare or define the global symbol."""
        return self._table.mentions(name)

    def definers(self, name: str) -> list[Module]:
        return self._table.definers(name)

    def accepted(self, name: str) -> list[Module]:
        """Each copy that was the best so far when it arrived. The last one wins."""
        return list(self._table.accepted(name))

    def winner(self, name: str) -> Module | None:
        return self._table.winner(name)

    def is_kept(self, name: str) -> bool:
        """Whether the global symbol survives the removal of dead code."""
        return self._graph.is_kept(Node(name))

    def call_path(self, name: str) -> list[CallStep]:
        """The calls from a kernel down to the global symbol; empty if it is dead."""
        return [CallStep(node.name, node.is_prototype) for node in self._graph.path_to(Node(name))]

    def known_names(self) -> Collection[str]:
        """Every name in the link, and maybe some of other targets and other what-ifs."""
        return self._table.index.names.all

    def names_whose_copies_may_differ(self) -> set[str]:
        return self._table.index.may_have_unequal_copies | self.rewritten
