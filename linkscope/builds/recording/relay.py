"""Running a tool of the build, and keeping a copy of its messages as they are passed on."""

from __future__ import annotations

import errno
import os
import select
import signal
import subprocess
import sys
import termios
import tty
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

from linkscope.regex import regex

_STDOUT, _STDERR = 1, 2
_MOST_BYTES_KEPT = 16 * 1024  # every link rewrites the recording, so it has to stay small
_CHUNK = 1 << 16
_POLL_SECONDS = 0.05
_COLOUR = regex(r"\x1b\[[\d;]*[mK]")


class RelayedExit(NamedTuple):
    status: int  # negative after a signal
    messages: list[str]


def run_relayed(command: Sequence[str], environment: Mapping[str, str]) -> RelayedExit:
    if sys.stderr is None:  # it was closed, and our own channel must not take its place
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
    reader, writer = _channel_like_stderr()
    tool = subprocess.Popen(
        command,
        env=environment,
        stdout=writer if _streams_are_one_file() else None,  # or the two could change their order
        stderr=writer,
        close_fds=False,  # make passes its job server as open files
    )
    os.close(writer)
    start, end = b"", b""
    for chunk in _chunks(reader, tool):
        _pass_on(chunk)
        room = _MOST_BYTES_KEPT // 2 - len(start)
        start += chunk[:room]
        end = (end + chunk[room:])[-_MOST_BYTES_KEPT // 2 :]
    was_cut = len(start + end) == _MOST_BYTES_KEPT
    text = os.fsdecode(start + b"\n...\n" + end if was_cut else start + end)
    return RelayedExit(tool.wait(), _COLOUR.sub("", text).splitlines())


def exit_like(ending: RelayedExit) -> NoReturn:
    if ending.status < 0:
        number = -ending.status
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    raise SystemExit(ending.status)


def _channel_like_stderr() -> tuple[int, int]:
    """The ends to read and to write. Linkers colour their messages only for a terminal."""
    if os.isatty(_STDERR):
        with suppress(OSError, termios.error):  # a container may have no terminals to give
            reader, writer = os.openpty()
            tty.setraw(writer)
            return reader, writer
    return os.pipe()


def _streams_are_one_file() -> bool:
    try:
        return os.path.sameopenfile(_STDOUT, _STDERR)
    except OSError:
        return False


def _chunks(reader: int, tool: subprocess.Popen[bytes]) -> Iterator[bytes]:
    """Until the tool has ended. A process that it leaves behind may keep the channel open."""
    while True:
        has_ended = tool.poll() is not None
        ready, _, _ = select.select([reader], [], [], 0 if has_ended else _POLL_SECONDS)
        if ready and (chunk := _read(reader)):
            yield chunk
        elif ready or has_ended:
            return


def _read(reader: int) -> bytes:
    try:
        return os.read(reader, _CHUNK)
    except OSError as error:
        if error.errno != errno.EIO:  # which is how a terminal says that its other end is closed
            raise
        return b""


def _pass_on(data: bytes) -> None:
    """A reader that has left is no reason to stop the link."""
    with suppress(OSError):
        while data:
            select.select([], [_STDERR], [])  # another process may have made the stream non-blocking
            with suppress(BlockingIOError):
                data = data[os.write(_STDERR, data) :]
