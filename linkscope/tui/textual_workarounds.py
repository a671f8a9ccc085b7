"""Everything that depends on how Textual works inside, each with its reason."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Coroutine
from contextlib import suppress
from types import FrameType
from typing import Any, TextIO, cast

from textual.app import App
from textual.dom import DOMNode
from textual.driver import Driver
from textual.worker import Worker, WorkerFailed

_THREADS_OF_TEXTUAL = 3  # for input, for output, and for reading its files


class QuietApp(App[None]):
    """Keeps an unhandled exception for its caller. Textual would print it with every local, and exit with status 1."""

    error: BaseException | None = None

    def _handle_exception(self, error: Exception) -> None:
        self.error = self.error or (error.error if isinstance(error, WorkerFailed) else error)
        self.exit()

    def _build_driver(self, *arguments: Any, **options: Any) -> Driver:
        driver: Any = super()._build_driver(*arguments, **options)
        if not driver.is_headless:
            driver._file = _TerminalOutput(driver._file)
        return cast(Driver, driver)


class _TerminalOutput:
    """Drops what cannot be written. Textual's output thread would die of a hang-up, and the app then wait for it."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()

    def fileno(self) -> int:
        return self._file.fileno()


def check_that_threads_can_start() -> None:
    """Raises RuntimeError if not. Textual would fail halfway through taking the terminal, and never give it back."""
    release = threading.Event()
    threads = []
    try:
        for _ in range(_THREADS_OF_TEXTUAL):
            thread = threading.Thread(target=release.wait, daemon=True)
            thread.start()
            threads.append(thread)
    finally:
        release.set()
        for thread in threads:
            thread.join()


def start_task(
    node: DOMNode, job: Callable[[], Coroutine[Any, Any, Any]], group: str, replacing: bool = False
) -> Worker[None]:
    """A worker gets the function and not its coroutine, which would draw a warning if replaced before it began.

    Without a description, Textual would spell out the job's arguments: every symbol of the link.
    """
    work: Any = job
    return node.run_worker(work, group=group, description=group, exclusive=replacing)


def resume_only_with_a_terminal() -> None:
    """A hang-up sends SIGCONT too. Textual would start its threads again, and wait for ever if memory is short."""
    resume = signal.getsignal(signal.SIGCONT)

    def on_continue(number: int, frame: FrameType | None) -> None:
        if callable(resume) and os.isatty(0):
            resume(number, frame)

    signal.signal(signal.SIGCONT, on_continue)
