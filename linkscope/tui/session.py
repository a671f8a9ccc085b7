"""The link on screen and the history of its edits. Everything here runs on the thinker's thread."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from linkscope.diagnose.analysis import Analysis, Analyst
from linkscope.diagnose.changes import Change, change_between
from linkscope.diagnose.headlines import own_symbols
from linkscope.diagnose.inventory import Inventory, own_modules, symbols_in
from linkscope.errors import LinkScopeError
from linkscope.link.edits import Edit
from linkscope.link.model import Module, Verdict
from linkscope.model.links import Link
from linkscope.report.summary import flags
from linkscope.store.store import Store
from linkscope.workspace import Request, Workspace, urgency


class Move(NamedTuple):
    """What one key did, and one undo takes back."""

    title: str
    edits: tuple[Edit, ...]


class View(NamedTuple):
    """All that the screen needs of one state."""

    inventory: Inventory
    moves: tuple[Move, ...]
    symbols: Sequence[str]  # those with a problem now or earlier come first
    change: Change | None = None

    @property
    def analysis(self) -> Analysis:
        return self.inventory.analysis


class Session:
    def __init__(self, request: Request, store: Store, on_link: Callable[[str], None]) -> None:
        self.store = store
        self.workspace = Workspace(request, store)
        best: Analysis | None = None
        for analysis in self.workspace.analyses():
            on_link(analysis.result.link.name)
            best = max(best or analysis, analysis, key=urgency)
            if analysis.errors and not request.edits:
                break
        assert best
        stored = len(self.workspace.stored_edits) if self.workspace.lesson else 0
        self._fixed = best.result.edits[:stored]  # a lesson's own, which cannot be undone
        self._start(
            best.analyst, [Move(flags([edit]).removeprefix("--"), (edit,)) for edit in best.result.edits[stored:]], best
        )

    def _start(self, analyst: Analyst, moves: list[Move], analysis: Analysis | None = None) -> View:
        self.analyst, self.moves = analyst, moves
        self.undone: list[Move] = []
        self._notable: dict[str, None] = {}
        self._symbols: tuple[list[Module], list[str]] = ([], [])
        self._listed: list[str] = []
        self.view = self._view(analysis or analyst.analyse(self._edits(moves)), None)
        return self.view

    def _edits(self, moves: Sequence[Move]) -> tuple[Edit, ...]:
        return (*self._fixed, *(edit for move in moves for edit in move.edits))

    def _view(self, analysis: Analysis, change: Change | None) -> View:
        inventory, modules = Inventory(analysis), own_modules(analysis)
        if not set(modules).issubset(self._symbols[0]):
            self._symbols, self._listed = (modules, symbols_in(modules)), []
        troubled = (
            symbol for finding in analysis.findings for symbol in own_symbols(finding) if symbol in inventory.by_symbol
        )
        notable, known = self._notable, len(self._notable)
        notable.update(dict.fromkeys((*troubled, *analysis.result.plan.rewrites.get(None, ()))))
        if len(notable) != known or not self._listed:  # the list can have a million names, so most views share it
            self._listed = [*notable, *filterfalse(notable.__contains__, self._symbols[1])]
        return View(inventory, tuple(self.moves), self._listed, change)

    def _go_to(self, moves: list[Move], undone: list[Move]) -> View:
        analysis = self.analyst.analyse(self._edits(moves))
        self.moves, self.undone = moves, undone
        self.view = self._view(analysis, change_between(self.view.analysis, analysis))
        return self.view

    def apply(self, move: Move) -> View:
        return self._go_to([*self.moves, move], [])

    def undo(self, count: int = 1) -> View:
        if not self.moves:
            raise LinkScopeError("There is no edit to undo.")
        return self._go_to(self.moves[:-count], self.moves[-count:] + self.undone)

    def redo(self) -> View:
        if not self.undone:
            raise LinkScopeError("There is no undone edit to redo.")
        return self._go_to(self.moves + self.undone[:1], self.undone[1:])

    def verdict_of(self, link: Link) -> Verdict | None:
        """None for a link that has no CUDA in it."""
        analyst = self.analyst if link is self.analyst.link else Analyst(link, self.store)
        return analyst.simulator.simulate().verdict if analyst.simulator.involves_cuda() else None

    def switch(self, link: Link) -> View:
        """The edits that concern the other link too come along."""
        analyst = Analyst(link, self.store)
        return self._start(analyst, self._applicable(analyst))

    def reload(self) -> tuple[View, int]:
        changed = self.store.refresh()
        if not self.workspace.is_pack:
            self.workspace = Workspace(self.workspace.request._replace(edits=()), self.store)
        links = self.workspace.links
        return self.switch(next((link for link in links if link.name == self.analyst.link.name), links[0])), len(
            changed
        )

    def _applicable(self, analyst: Analyst) -> list[Move]:
        """An edit that names nothing any more, or that has been made for real, is left behind."""
        kept: list[Move] = []
        for move in self.moves:
            try:
                errors = analyst.analyse(self._edits([*kept, move])).errors
            except LinkScopeError:
                continue
            is_addition = move.edits[0].action == "add"
            is_added_already = is_addition and len(errors) > len(analyst.analyse(self._edits(kept)).errors)
            kept += [move] * (not is_added_already)
        return kept

    def restoring_command(self, prefix: Sequence[str]) -> str:
        request, stored = self.workspace.request, self.workspace.stored_edits
        edits = self._edits(self.moves)
        if edits == stored or edits[: len(stored)] != stored or request.step:
            return ""
        link = ["--link", self.analyst.link.name] * (len(self.workspace.links) > 1)
        words = [shlex.join(["linkscope", *prefix, *link]), flags(edits[len(stored) :])]
        return " ".join([*words, shlex.join(["--", *request.command])] if request.command else words)
