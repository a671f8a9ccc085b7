"""Temporary folders, which are removed even when LinkScope is told to end."""

from __future__ import annotations

import atexit
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_PRIVATE = 0o700

_folders: set[str] = set()
_postponed_signals: list[int] | None = None  # a list while signals are being postponed


class Terminated(BaseException):
    """SIGTERM or SIGHUP has arrived. As with KeyboardInterrupt, every `finally` runs on the way out."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(signal_number)
        self.signal_number = signal_number


def make_folder(prefix: str, parent: str | None = None) -> str:
    """A private folder in `parent` or TMPDIR, which lasts until the program ends."""
    import tempfile  # slow to import, and `check` seldom needs it

    path = os.path.join(os.path.realpath(parent or tempfile.gettempdir()), prefix + os.urandom(8).hex())
    # Noted before it is made, so that no signal can come in between. `mkdtemp` would not allow that.
    _folders.add(path)
    os.mkdir(path, _PRIVATE)
    return path


@contextmanager
def temporary_folder(prefix: str, parent: str | None = None) -> Iterator[str]:
    path = make_folder(prefix, parent)
    try:
        yield path
    finally:
        _remove(path)


@atexit.register
def _remove_all() -> None:
    for path in list(_folders):
        _remove(path)


def _remove(path: str) -> None:
    import shutil  # `tempfile` has loaded it already

    shutil.rmtree(path, ignore_errors=True)
    _folders.discard(path)


@contextmanager
def cleaning_up() -> Iterator[None]:
    """For the whole of a command. After SIGTERM or SIGHUP it removes the folders, and then dies of that signal."""
    # A signal that is ignored, as SIGHUP is under `nohup`, stays ignored.
    handled = [number for number in _ENDING_SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    try:
        for number in handled:
            signal.signal(number, _on_signal)
        try:
            yield
        finally:
            _remove_all()
            for number in handled:
                signal.signal(number, signal.SIG_DFL)
    except Terminated as ending:
        _remove_all()  # the signal may have interrupted the first try
        signal.signal(ending.signal_number, signal.SIG_DFL)
        signal.raise_signal(ending.signal_number)
        # Only the first process of a container survives that.
        raise SystemExit(status_after(ending.signal_number)) from None


@contextmanager
def signals_postponed() -> Iterator[None]:
    """For starting a process and arranging its end, with no signal in between. A signal mask would be inherited."""
    global _postponed_signals
    arrived: list[int] = []
    _postponed_signals = arrived
    try:
        yield
    finally:
        _postponed_signals = None
        if arrived:
            raise Terminated(arrived[0])


def status_after(signal_number: int) -> int:
    """The exit status that a shell reports for a process that the signal killed."""
    return 128 + signal_number


def _on_signal(signal_number: int, _frame: FrameType | None) -> None:
    # A dropped connection sends SIGHUP twice, and the second must not interrupt the cleaning up.
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    if _postponed_signals is None:
        raise Terminated(signal_number)
    _postponed_signals.append(signal_number)
