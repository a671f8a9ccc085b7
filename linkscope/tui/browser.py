"""The three linked panes: archives, objects and symbols. Choosing in one narrows the next."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.worker import Worker

from linkscope.formats import names
from linkscope.tui.look import SIGNS, STYLES, styled
from linkscope.tui.rows import Rows, spread
from linkscope.tui.thinker import Thinker, start

if TYPE_CHECKING:
    from linkscope.diagnose.inventory import Shelf
    from linkscope.diagnose.model import Finding
    from linkscope.link.model import Entry
    from linkscope.link.nvlink import Run
    from linkscope.model.targets import Target
    from linkscope.tui.session import View

_FILTER_BATCH = 20_000
_ROOM_FOR_PARTIES = 90
_CELL = 4


def mark(finding: Finding | None) -> Text:
    label = finding.label if finding else ""
    return styled((SIGNS[label], STYLES[label]), " ")


class Browser(Horizontal):
    def __init__(self, think: Thinker) -> None:
        super().__init__()
        self.archives: Rows[Shelf | None] = Rows(self._draw_shelf, "archives")
        self.objects: Rows[Entry | None] = Rows(self._draw_entry, "objects")
        self.symbols: Rows[str] = Rows(self._draw_symbol, "symbols")
        self.view: View | None = None
        self.target: Target | None = None
        self.filters = {"objects": "", "symbols": ""}
        self.is_mangled = self.problems_only = False
        self._think = think
        self._listing: Worker[None] | None = None
        self._entitle()
        self.symbols.resized = self._entitle

    def compose(self) -> ComposeResult:
        yield from (self.archives, self.objects, self.symbols)

    @property
    def runs(self) -> list[Run]:
        runs = self.view.analysis.result.runs if self.view else ()
        return [run for run in runs if self.target in (None, run.target)][
            : max(1, self.symbols.size.width // 2 // _CELL)
        ]

    def show(self, view: View) -> None:
        self.view = view
        current = self.archives.current
        shelves = [
            shelf
            for shelf in view.inventory.shelves
            if not self.problems_only or view.inventory.problem_of(shelf.entries)
        ]
        same = [
            row
            for row, shelf in enumerate(shelves, 1)
            if current and shelf.inputs[0].spelling == current.inputs[0].spelling
        ]
        nearest = min(same, key=lambda row: abs(row - self.archives.cursor), default=None)
        self.archives.show([None, *shelves], nearest)
        self.show_objects()

    def show_objects(self) -> None:
        if not self.view:
            return
        inventory, shelf, current = self.view.inventory, self.archives.current, self.objects.current
        entries = [entry for one in ([shelf] if shelf else inventory.shelves) for entry in one.entries]
        if self.problems_only:
            entries = [entry for entry in entries if entry.unit in inventory.by_unit]
        if query := self.filters["objects"].lower():
            entries = [entry for entry in entries if query in entry.label.lower()]
        if current and current not in entries:  # reloading makes every entry anew
            place = current.label, current.mention
            current = next((entry for entry in entries if (entry.label, entry.mention) == place), None)
        self.objects.show([None, *entries], entries.index(current) + 1 if current else 0)
        self.show_symbols()

    def show_symbols(self) -> None:
        self._entitle()
        self._listing = start(self, self._list_symbols, "symbols", replacing=True)

    async def listed(self) -> None:
        """Wait until the symbols on view are those of the choices made."""
        while self._listing and not self._listing.is_finished:
            await asyncio.sleep(0.002)

    async def _list_symbols(self) -> None:
        from linkscope.diagnose.inventory import matching, symbols_in

        if not (view := self.view):
            return
        entry, shelf, troubled = self.objects.current, self.archives.current, view.inventory.by_symbol
        symbols: Sequence[str] = view.symbols
        if scope := [entry] if entry else shelf.entries if shelf else None:
            units = {one.unit for one in scope}
            held = await self._think(lambda: symbols_in(view.inventory.modules_of(scope)))
            faulty = [
                name for name, finding in troubled.items() if any(one.unit in units for one in finding.entries[:100])
            ]
            inside = set(held)
            faulty = [name for name in faulty if name in inside or not troubled[name].targets]
            symbols = list(dict.fromkeys((*faulty, *held)))
        elif shelf:
            symbols = []
        if self.problems_only:
            symbols = list(filter(troubled.__contains__, symbols))
        if query := self.filters["symbols"]:
            batches = [symbols[first : first + _FILTER_BATCH] for first in range(0, len(symbols), _FILTER_BATCH)]
            symbols = []
            for batch in batches:
                symbols += await self._think(lambda: matching(batch, query))  # noqa: B023
                if symbols and len(batches) > 1 and self.symbols.items is not symbols:
                    self.symbols.show(symbols, 0)
        current = self.symbols.current
        self.symbols.empty = (
            "No symbol matches." if query else "No problems here." if self.problems_only else "No device symbols."
        )
        self.symbols.show(symbols, 0)
        self.point_at(current)
        self.post_message(Rows.Moved(self.symbols))

    def point_at(self, symbol: str | None) -> None:
        with suppress(ValueError):
            self.symbols.place(self.symbols.items.index(symbol))

    def jump_to(self, entry: Entry) -> None:
        self.filters["objects"] = ""
        shelves = self.archives.items
        self.archives.place(
            next(
                (
                    row
                    for row, shelf in enumerate(shelves)
                    if shelf and any(one.unit is entry.unit for one in shelf.entries)
                ),
                0,
            )
        )
        self.show_objects()
        self.objects.place(
            next((row for row, one in enumerate(self.objects.items) if one and one.unit is entry.unit), 0)
        )
        self.show_symbols()

    def _entitle(self) -> None:
        """The target columns are headed in the frame, which saves a row."""

        def title(name: str) -> Text:
            query = self.filters[name.lower()]
            return styled(name, " with problems" * self.problems_only, (f" /{query}" * bool(query), "yellow"))

        self.archives.border_title = "Archives, in link order" if self.archives.size.width > 26 else "Archives"
        self.objects.border_title = title("Objects")
        heads = "".join(f"{run.target.short:>{_CELL}}" for run in self.runs)
        name = title("Symbols")
        name.truncate(max(0, self.symbols.size.width - len(heads) - 5), overflow="ellipsis")
        gap = self.symbols.size.width - name.cell_len - len(heads) - 4
        self.symbols.border_title = (
            styled(name, " ", ("─" * (gap - 1), "dim not bold"), heads) if heads else title("Symbols")
        )

    def _draw_shelf(self, shelf: Shelf | None, width: int) -> Text:
        if not shelf or not self.view:
            return styled(("  all inputs", "italic"))
        name = (
            ("(loose objects)" if width > 21 else "(loose)")
            if shelf.is_loose and shelf.state != "dropped"
            else shelf.spellings[0].rpartition("/")[2]
        )
        style = "strike dim" if shelf.state == "dropped" else "dim" if shelf.is_loose else ""
        problem = None if shelf.state == "dropped" else self.view.inventory.problem_of(shelf.entries)
        return spread(
            styled(mark(problem), (name, style)), styled((f" {shelf.state or len(shelf.entries)} ", "dim")), width
        )

    def _draw_entry(self, entry: Entry | None, width: int) -> Text:
        if not entry or not self.view:
            return styled(("  all objects", "italic"))
        inventory, outline = self.view.inventory, entry.unit.outline
        if inventory.is_dropped(entry):
            return spread(styled("  ", (entry.name, "strike dim")), styled((" dropped ", "dim")), width)
        note = (
            "damaged"
            if entry.unit.error
            else ""
            if outline.modules
            else "dlink"
            if outline.linked_ids
            else "no rdc"
            if outline.finished
            else "host"
        )
        if not note and width > 32 and entry.unit.member:
            note = entry.input.name
        return spread(
            styled(mark(inventory.by_unit.get(entry.unit)), entry.name),
            styled((f" {note} " * bool(note), "dim")),
            width,
        )

    def _draw_symbol(self, symbol: str, width: int) -> Text:
        assert self.view
        inventory, entry = self.view.inventory, self.objects.current
        finding = inventory.by_symbol.get(symbol)
        cells = Text()
        if width > _ROOM_FOR_PARTIES:
            cells = self._parties(symbol, width // 3)
        for run in self.runs:
            state = inventory.state(symbol, run, entry.unit if entry and not finding else None)
            is_at_fault = finding is not None and run.target in finding.targets
            style = (
                STYLES[finding.severity]
                if finding and is_at_fault
                else {"w": "cyan", "s": "bright_blue", "1": "green"}.get(state, "dim")
            )
            cells.append(f"{'*' * is_at_fault + (state or '·'):>{_CELL}}", style)
        cells.append("  ")
        name = symbol if self.is_mangled else names.folded(names.readable(symbol), max(10, width - cells.cell_len - 2))
        bare = name if self.is_mangled else names.without_parameters(name)
        before, _, after = name.partition(bare)
        return spread(
            styled(mark(finding), (before, "dim"), (bare, "bold" if finding else ""), (after, "dim")), cells, width
        )

    def _parties(self, symbol: str, width: int) -> Text:
        holders = [module for run in self.runs for module in run.table.holders(symbol)[:20]]
        kind = holders[0].code.symbols[symbol].kind if holders else ""
        definers = dict.fromkeys(module.entry.name for module in holders if module.code.symbols[symbol].defined)
        return spread(
            styled((f" {kind:<9}", "magenta" if kind == "kernel" else "dim"), (", ".join(definers), "dim")),
            Text(),
            width,
        )
