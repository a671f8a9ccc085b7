"""The application: it paints at once, loads in the background, and hands each key to the module that serves it."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.filter import LineFilter
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input
from textual.worker import Worker

from linkscope.errors import LinkScopeError
from linkscope.tui import keys, look
from linkscope.tui.board import Board
from linkscope.tui.thinker import Thinker, start
from linkscope.tui.typeahead import TypeAhead, delivered, until

if TYPE_CHECKING:
    import threading

    from linkscope.tui.lessons import Course
    from linkscope.tui.session import Session, View
    from linkscope.workspace import Request

_MODULES = {"whatifs": keys.WHAT_IFS, "tools": keys.TOOLS, "views": keys.VIEWS + keys.GENERAL, "lessons": keys.LEARNING}
_AT_ONCE = ("ctrl+c", "ctrl+z")


class Options(NamedTuple):
    theme: str | None = None
    plain: bool = False
    jobs: int = 0
    cached: bool = True
    prefix: tuple[str, ...] = ()  # the words after `linkscope` that open this target again


class Progress(Message):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class Explorer(App[None]):
    CSS_PATH = "explorer.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("ctrl+z", "suspend_process", priority=True),
    ]

    def __init__(self, request: Callable[[], Request], options: Options) -> None:
        """`request` is called in the background, since even its type would take time to import."""
        self._plain_signs = [look.PlainSigns()] * options.plain
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.options = options
        self.think = Thinker()
        self.board = Board(self.think)
        self.session: Session | None = None
        self.course: Course | None = None
        self.verification: threading.Event | None = None  # set to cancel the one under way
        self.error: LinkScopeError | None = None
        self._request = request
        self._is_loading = False
        self.animation_level = "none"
        self.ansi_theme_dark, self.ansi_theme_light = look.DARK_PALETTE, look.LIGHT_PALETTE
        for theme in look.THEMES:
            self.register_theme(theme)
        self.theme = options.theme or look.default_theme()

    def get_default_screen(self) -> Screen[None]:
        return self.board

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"frame": "gray"}

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._plain_signs]

    def on_mount(self) -> None:
        self._turn = asyncio.Lock()  # actions take effect in the order in which they were asked for
        self.type_ahead = TypeAhead(self._handle_key)
        self._typist = asyncio.create_task(self.type_ahead.run())
        if not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)
        self.board.say("Reading the build…", "dim")
        self._take_turn(self._open_first)

    def on_unmount(self) -> None:
        self.think.stop()
        self._typist.cancel()
        if self.verification:
            self.verification.set()

    async def _open_first(self) -> None:
        painted = asyncio.Event()
        self.call_after_refresh(painted.set)
        await painted.wait()
        try:
            await self.open(self._request)
        except LinkScopeError as error:
            self.error = error
            self.exit()

    async def open(self, request: Callable[[], Request]) -> None:
        def load() -> Session:
            from linkscope.store.store import Store
            from linkscope.tui.session import Session

            for module in ("details", "status", *_MODULES):
                import_module(f"linkscope.tui.{module}")
            store = Store(self.options.jobs, self.options.cached)
            store.on_progress = self._report_progress
            return Session(request(), store, lambda name: self._report_progress(name, 0, 0))

        self._is_loading = True
        try:
            session = await self.think(load)
        finally:
            self._is_loading = False
        from linkscope.tui.lessons import Course

        self.session, self.course = session, Course.of(session)
        self.board.link_count = len(session.workspace.links)
        self.board.offers = (
            ("hint", "carry_on", "lessons") if self.course else ("lessons",) * ("demo" in self.options.prefix)
        )
        self.board.say("")
        self.show(session.view)
        self.run_worker(self.think(session.store.save), group="cache")

    def _report_progress(self, label: str, done: int, total: int) -> None:
        count = f" ({done:,} of {total:,})" if total else ""
        if not total or done % max(1, total // 50) == 0:
            self.post_message(Progress(f"Reading {label.rpartition('/')[2]}{count}…"))

    def on_progress(self, event: Progress) -> None:
        if self._is_loading:
            self.board.say(event.text, "dim")

    def show(self, view: View) -> None:
        from linkscope.tui.lessons import show_lesson
        from linkscope.tui.status import change_line

        show_lesson(self, view)
        self.board.show(view)
        if view.change:
            self.board.say(change_line(view.change))

    async def change(self, step: Callable[[], View]) -> None:
        self.show(await self.think(step))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and event.key not in _AT_ONCE:
            self.type_ahead.keys.put_nowait(event)
        else:
            await super().on_event(event)

    async def _handle_key(self, event: events.Key) -> None:
        is_typing = isinstance(self.focused, Input) and event.key != "escape"
        key = keys.BY_NAME.get(event.key) if self.screen is self.board and not is_typing else None
        if key and key.action == "quit":
            await until(lambda: not self._turn.locked())
            self.exit()
        elif key:
            turn = self._take_turn(partial(self.serve, key))
            # A dialog has the focus before it is mounted, and so before it has its content.
            await until(lambda: turn.is_finished or (self.screen is not self.board and self.screen.is_mounted))
        else:
            receiver = self.focused or self.screen
            await super().on_event(event)
            await delivered(receiver)

    async def serve(self, key: keys.Key) -> None:
        """Run the function that has the action's name, from the module that serves its group of keys."""
        module = import_module("linkscope.tui." + next(name for name, group in _MODULES.items() if key in group))
        if self.session:
            await self.board.browser.listed()
            await getattr(module, key.action)(self, self.session, *key.arguments)

    def _take_turn(self, job: Callable[[], Awaitable[None]]) -> Worker[None]:
        async def in_turn() -> None:
            async with self._turn:
                try:
                    await job()
                except LinkScopeError as error:
                    self.board.say(str(error))

        return start(self, in_turn, "keys")

    def on_input_changed(self, event: Input.Changed) -> None:
        browser = self.board.browser
        browser.filters["objects" if self.board.pane is browser.objects else "symbols"] = event.value
        browser.show_objects()

    def on_input_submitted(self) -> None:
        self.board.filter.display, self.board.footer.display = False, True
        self.board.set_focus(self.board.pane)
