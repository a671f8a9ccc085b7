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

from linkscope.tui.link_thread import LinkThread
from linkscope.tui.styled_text import TARGET_COLUMN_WIDTH, styled
from linkscope.tui.textual_workarounds import start_task
from linkscope.tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from linkscope.diagnose.inventory import InputGroup
    from linkscope.diagnose.symbol_lists import TargetSymbols
    from linkscope.model.objects import ObjectRef
    from linkscope.model.targets import Target
    from linkscope.tui.snapshot import Snapshot

_FILTER_BATCH = 20_000  # so that the first matches show at once, and the next letter need not wait for the rest
_ROOM_FOR_LONG_TITLE = 26
_POLL_SECONDS = 0.002


class InputPanes(Horizontal):
    """In the first two lists, the top row is None and stands for all the others."""

    def __init__(self, link_thread: LinkThread) -> None:
        super().__init__()
        self.archives: RowList[InputGroup | None] = RowList(self._draw_input, "archives")
        self.objects: RowList[ObjectRef | None] = RowList(self._draw_object, "objects")
        self.symbols: RowList[str] = RowList(self._draw_symbol, "symbols")
        self.target: Target | None = None  # the only one that is shown
        self.object_filter = ""
        self.symbol_filter = ""
        self.shows_mangled = False
        self.shows_problems_only = False
        self._snapshot: Snapshot | None = None
        self._link_thread = link_thread
        self._symbol_listing: Worker[None] | None = None
        self._show_titles()
        self.symbols.after_resize = self._show_titles

    def compose(self) -> ComposeResult:
        yield from (self.archives, self.objects, self.symbols)

    def show(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        groups = snapshot.inventory.groups
        if self.shows_problems_only:
            groups = [group for group in groups if snapshot.inventory.worst_problem(group.objects)]
        nearest_row = None
        if current := self.archives.current:  # the cursor follows an input that an edit has moved
            spelling = current.inputs[0].spelling
            rows = [row for row, group in enumerate(groups, 1) if group.inputs[0].spelling == spelling]
            nearest_row = min(rows, key=lambda row: abs(row - self.archives.cursor), default=None)
        self.archives.show([None, *groups], nearest_row)
        self.show_objects()

    def show_objects(self) -> None:
        if not self._snapshot:
            return
        inventory = self._snapshot.inventory
        groups = [self.archives.current] if self.archives.current else inventory.groups
        refs = [ref for group in groups for ref in group.objects]
        if self.shows_problems_only:
            refs = [ref for ref in refs if ref.unit_id in inventory.problem_by_unit]
        if query := self.object_filter.lower():
            refs = [ref for ref in refs if query in ref.label.lower()]
        self.objects.show([None, *refs], _row_of(self.objects.current, refs))
        self.show_symbols()

    def show_symbols(self) -> None:
        self._show_titles()
        self._symbol_listing = start_task(self, self._list_symbols, "symbols", replacing=True)

    async def symbols_listed(self) -> None:
        """Wait until the symbols on view are those of the choices made."""
        while self._symbol_listing and not self._symbol_listing.is_finished:
            await asyncio.sleep(_POLL_SECONDS)

    async def _list_symbols(self) -> None:
        from linkscope.tui.pane_rows import symbols_of_objects

        snapshot = self._snapshot
        if not snapshot:
            return
        symbols: Sequence[str] = snapshot.symbols
        if ref := self.objects.current:
            symbols = await self._link_thread.run(symbols_of_objects, snapshot, [ref])
        elif group := self.archives.current:
            symbols = await self._link_thread.run(symbols_of_objects, snapshot, group.objects)
        if self.shows_problems_only:
            symbols = list(filter(snapshot.inventory.problem_by_symbol.__contains__, symbols))

        if self.symbol_filter:
            symbols = await self._filtered(symbols, self.symbol_filter)
            self.symbols.empty_text = "No symbol matches."
        else:
            self.symbols.empty_text = "No problems here." if self.shows_problems_only else "No device symbols."
        current = self.symbols.current
        self.symbols.show(symbols, 0)
        self.point_at(current)
        self.post_message(RowList.Moved(self.symbols))

    async def _filtered(self, symbols: Sequence[str], query: str) -> list[str]:
        from linkscope.diagnose.symbol_lists import matching

        matches: list[str] = []
        for start in range(0, len(symbols), _FILTER_BATCH):
            matches += await self._link_thread.run(matching, symbols[start : start + _FILTER_BATCH], query)
            has_more = start + _FILTER_BATCH < len(symbols)
            if matches and has_more and self.symbols.items is not matches:
                self.symbols.show(matches, 0)
        return matches

    def point_at(self, symbol: str | None) -> None:
        if symbol:
            with suppress(ValueError):
                self.symbols.place_cursor(self.symbols.items.index(symbol))

    def jump_to(self, wanted: ObjectRef) -> None:
        def is_wanted(ref: ObjectRef | None) -> bool:
            return ref is not None and ref.unit_id == wanted.unit_id

        self.object_filter = ""
        rows = (row for row, group in enumerate(self.archives.items) if group and any(map(is_wanted, group.objects)))
        self.archives.place_cursor(next(rows, 0))
        self.show_objects()
        self.objects.place_cursor(next((row for row, ref in enumerate(self.objects.items) if is_wanted(ref)), 0))
        self.show_symbols()

    def _target_columns(self) -> list[TargetSymbols]:
        """They may take half of the pane."""
        if not self._snapshot:
            return []
        columns = [column for column in self._snapshot.targets if self.target in (None, column.target)]
        return columns[: max(1, self.symbols.size.width // 2 // TARGET_COLUMN_WIDTH)]

    def _show_titles(self) -> None:
        is_roomy = self.archives.size.width > _ROOM_FOR_LONG_TITLE
        self.archives.border_title = "Archives, in link order" if is_roomy else "Archives"
        self.objects.border_title = self._title("Objects", self.object_filter)

        # The target columns have their headings in the frame, which saves a row.
        title = self._title("Symbols", self.symbol_filter)
        if headings := "".join(f"{column.target.short:>{TARGET_COLUMN_WIDTH}}" for column in self._target_columns()):
            room = self.symbols.size.width - len(headings) - len("╭─  ╮")
            title.truncate(max(0, room), overflow="ellipsis")
            title = styled(title, " ", ("─" * (room - title.cell_len), "dim not bold"), headings)
        self.symbols.border_title = title

    def _title(self, name: str, query: str) -> Text:
        if self.shows_problems_only:
            name += " with problems"
        return styled(name, (f" /{query}" if query else "", "yellow"))

    def _draw_input(self, group: InputGroup | None, width: int) -> Text:
        from linkscope.tui.pane_rows import input_row

        assert self._snapshot
        return input_row(group, self._snapshot.inventory, width) if group else styled(("  all inputs", "italic"))

    def _draw_object(self, ref: ObjectRef | None, width: int) -> Text:
        from linkscope.tui.pane_rows import object_row

        assert self._snapshot
        return object_row(ref, self._snapshot.inventory, width) if ref else styled(("  all objects", "italic"))

    def _draw_symbol(self, symbol: str, width: int) -> Text:
        from linkscope.tui.pane_rows import symbol_row

        assert self._snapshot
        problem = self._snapshot.inventory.problem_by_symbol.get(symbol)
        return symbol_row(symbol, problem, self._target_columns(), self.objects.current, self.shows_mangled, width)


def _row_of(current: ObjectRef | None, refs: Sequence[ObjectRef]) -> int:
    """After a rebuild, a member may have another position in its archive."""
    if not current:
        return 0
    if current in refs:
        return refs.index(current) + 1
    namesakes = (row for row, ref in enumerate(refs, 1) if (ref.label, ref.mention) == (current.label, current.mention))
    return next(namesakes, 0)
