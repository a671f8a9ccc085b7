"""The explorer's one screen: it shows a snapshot, and knows what the cursor is on.

Modules that know about links are imported only once there is a snapshot, so that the first frame does not wait.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, Static

from linkscope.tui.detail import Detail, DetailLevel
from linkscope.tui.footer import footer_line
from linkscope.tui.keys import Action
from linkscope.tui.link_thread import LinkThread
from linkscope.tui.styled_text import styled
from linkscope.tui.textual_workarounds import start_task
from linkscope.tui.widgets.dialogs import TextPane, line_input
from linkscope.tui.widgets.input_panes import InputPanes
from linkscope.tui.widgets.row_list import RowList

if TYPE_CHECKING:
    from linkscope.model.findings import Finding
    from linkscope.tui.lesson_progress import LessonPanel
    from linkscope.tui.snapshot import Snapshot

_WIDE = Size(140, 32)
# Finding the best fix costs a simulation. On a large link that waits, so as not to hold up the next key.
_LARGE_LINK_SYMBOLS = 1000
_SECONDS_BEFORE_FIX = 0.2
_POLL_SECONDS = 0.01


def _problem_row(finding: Finding, width: int) -> Text:
    from linkscope.tui.status_lines import problem_row

    return problem_row(finding, width)


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#problems"

    def __init__(self, link_thread: LinkThread) -> None:
        super().__init__()
        self.snapshot: Snapshot | None = None
        self.featured_actions: tuple[Action, ...] = ()  # which the footer puts first

        self.verdict = Static(styled((" LinkScope", "bold")), id="verdict")
        self.lesson = Static(id="lesson")
        self.panes = InputPanes(link_thread)
        self.problems: RowList[Finding] = RowList(_problem_row, "problems")
        self.why = TextPane(id="why")
        self.source = Static(id="source")
        self.edits = Static(id="edits")
        self.message = Static(id="message")
        self.filter = line_input(placeholder="Filter by any part of a name", id="filter")
        self.footer = Static(id="keys")
        self.problems.border_title, self.why.border_title, self.source.border_title = "Problems", "Why", "Source"

        self.active_list: Widget = self.problems  # the last one that had the focus
        self._link_thread = link_thread
        self._lesson_panel: LessonPanel | None = None
        self._detail: Detail | None = None
        self._detail_shown: asyncio.Event | None = None
        self._shows_source = False

    def compose(self) -> ComposeResult:
        yield from (self.verdict, self.lesson, self.panes)
        yield Container(self.problems, self.why, self.source, id="lower")
        yield from (self.edits, self.message, self.filter, self.footer)

    def say(self, message: str | Text, style: str = "yellow") -> None:
        text = styled((message.replace("\n", " "), style)) if isinstance(message, str) else message
        self.message.update(text)
        self.message.display = bool(text)

    def show_lesson(self, panel: LessonPanel | None) -> None:
        self._lesson_panel = panel
        self.lesson.display = panel is not None
        if panel:
            self.lesson.update(panel.text)

    def show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        if self.panes.target not in snapshot.result.targets:
            self.panes.target = None
        self._show_problems(snapshot)
        self.panes.show(snapshot)
        if self.active_list is self.problems and (finding := self.problems.current):
            self.call_after_refresh(self.panes.point_at, finding.symbol)
        self._show_status_lines()
        self._show_detail()

    def _show_problems(self, snapshot: Snapshot) -> None:
        """The cursor stays on its problem, if that is still there."""
        target, current = self.panes.target, self.problems.current
        findings = [one for one in snapshot.findings if not target or not one.targets or target in one.targets]
        subjects = [(finding.kind, finding.symbol) for finding in findings]
        subject = (current.kind, current.symbol) if current else None
        self.problems.empty_text = "No problems."
        self.problems.show(findings, subjects.index(subject) if subject and subject in subjects else 0)

    def _show_status_lines(self) -> None:
        width = self.size.width
        self.footer.update(footer_line(width, self.featured_actions))
        if self.snapshot:
            from linkscope.tui.status_lines import edits_line, verdict_line

            self.verdict.update(verdict_line(self.snapshot, self.panes.target, width))
            self.edits.update(edits_line(self.snapshot.history, width))

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width >= _WIDE.width and event.size.height >= _WIDE.height, "wide")
        self._show_status_lines()
        self._show_detail()

    # Focus, zoom and the filter

    def go_to(self, pane: Widget) -> None:
        """The focus moves at once, so that the next key finds it there."""
        self.zoom(self.is_zoomed, pane)
        self.set_focus(pane, scroll_visible=False)
        if isinstance(pane, RowList) and pane is not self.active_list:
            self.active_list = pane
            self._show_detail()

    def move_focus(self, step: int) -> None:
        order: list[Widget] = [self.panes.archives, self.panes.objects, self.panes.symbols, self.problems, self.why]
        current = self.why if self.focused is self.why else self.active_list
        self.go_to(order[(order.index(current) + step) % len(order)])

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, RowList) and event.widget is self.focused:  # by a click
            self.go_to(event.widget)

    def on_row_list_moved(self, event: RowList.Moved) -> None:
        if event.rows is self.panes.archives:
            self.panes.show_objects()
        elif event.rows is self.panes.objects:
            self.panes.show_symbols()
        elif event.rows is self.problems and (finding := self.problems.current):
            self.panes.point_at(finding.symbol)
        if event.rows is self.active_list:
            self._show_detail()

    @property
    def is_zoomed(self) -> bool:
        return self.has_class("zoomed")

    def zoom(self, is_on: bool, pane: Widget | None = None) -> None:
        if is_on:
            shown = (pane or self.focused or self.active_list).ancestors_with_self
            for widget in self.query("InputPanes, #lower, RowList, #why"):
                widget.set_class(widget in shown, "chosen")
        self.set_class(is_on, "zoomed")

    def open_filter(self) -> None:
        if self.active_list is self.panes.objects:
            self.filter.value = self.panes.object_filter
        else:
            self.active_list = self.panes.symbols
            self.filter.value = self.panes.symbol_filter
        self.filter.display, self.footer.display = True, False
        self.set_focus(self.filter)

    def close_filter(self) -> None:
        self.filter.display, self.footer.display = False, True
        self.set_focus(self.active_list)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.active_list is self.panes.objects:
            self.panes.object_filter = event.value
        else:
            self.panes.symbol_filter = event.value
        self.panes.show_objects()

    def on_input_submitted(self) -> None:
        self.close_filter()

    # The Why and Source panes

    @property
    def finding(self) -> Finding | None:
        """The problem that the cursor is on, in whichever pane."""
        if self.active_list is self.panes.symbols and self.snapshot:
            return self.snapshot.inventory.problem_by_symbol.get(self.panes.symbols.current or "")
        return self.problems.current if self.active_list is self.problems else None

    async def current_detail(self) -> Detail | None:
        """The detail of what the cursor is on now, even if the key came before it was drawn."""
        while self._detail_shown and not self._detail_shown.is_set():
            await asyncio.sleep(_POLL_SECONDS)
        return self._detail

    def _show_detail(self) -> None:
        if self.snapshot:
            self._detail_shown = asyncio.Event()
            start_task(self, partial(self._fill_detail, self.snapshot, self._detail_shown), "detail", replacing=True)

    async def _fill_detail(self, snapshot: Snapshot, shown: asyncio.Event) -> None:
        level = self._lesson_panel.detail_level if self._lesson_panel else DetailLevel.FIX
        detail = await self._link_thread.run(self._describer(snapshot, min(level, DetailLevel.ADVICE)))
        if self._lesson_panel and self._lesson_panel.explanation and self.active_list is self.problems:
            detail = detail._replace(title="Explanation", lines=[self._lesson_panel.explanation])
        self._set_detail(detail)
        shown.set()

        await self._fill_source(snapshot, detail)
        if self.finding and level is DetailLevel.FIX:
            if len(snapshot.symbols) > _LARGE_LINK_SYMBOLS:
                await asyncio.sleep(_SECONDS_BEFORE_FIX)
            self._set_detail(await self._link_thread.run(self._describer(snapshot, level)))

    def _describer(self, snapshot: Snapshot, level: DetailLevel) -> Callable[[], Detail]:
        """The job that describes what the cursor is on."""
        from linkscope.tui import details

        analysis, panes = snapshot.for_link_thread, self.panes
        if finding := self.finding:
            return partial(details.of_finding, analysis, finding, panes.shows_mangled, level)
        if self.active_list is panes.symbols and (symbol := panes.symbols.current):
            return partial(details.of_symbol, analysis, symbol, panes.shows_mangled)
        if self.active_list is panes.objects and (ref := panes.objects.current):
            return partial(details.of_object, analysis, ref)
        if self.active_list is panes.archives and (group := panes.archives.current):
            return partial(details.of_input, analysis, group)
        return partial(details.of_link, analysis)

    def _set_detail(self, detail: Detail) -> None:
        if detail != self._detail:
            self._detail = detail
            self.why.border_title = detail.title
            self.why.body.update(detail.text)
            self.why.scroll_home(animate=False)

    async def _fill_source(self, snapshot: Snapshot, detail: Detail) -> None:
        from linkscope.tui.details import source_around

        if self.has_class("wide") and detail.location:
            height = self.source.size.height
            analysis = snapshot.for_link_thread
            source = await self._link_thread.run(source_around, analysis, detail.location, height // 3, height)
            self.source.update(source.text)
            self.source.border_title = styled(source.title)
            self._shows_source = True
        elif self._shows_source:
            self.source.update("")
            self.source.border_title = "Source"
            self._shows_source = False
