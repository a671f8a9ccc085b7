"""Undoing what terminals, CI services and forums do to the text of a build log.

A log can be hundreds of megabytes of which ten lines matter. So the whole text only meets operations that run at the
speed of a string search, and the rest is done to the lines around a keyword.
"""

from __future__ import annotations

import os
import re
import stat
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from linkscope.errors import LinkScopeError
from linkscope.store.small_files import MEBIBYTE, decode

LARGEST_LOG = 1024 * MEBIBYTE
LARGEST_WRAPPED_LOG = 4 * MEBIBYTE  # wrapped text was copied from a screen

_ESCAPE = re.compile(r"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\([A-Z])")
_RESPELLINGS = {
    "\r\n": "\n",
    "\r": "\n",
    "\0": "",
    "\N{LEFT SINGLE QUOTATION MARK}": "'",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT DOUBLE QUOTATION MARK}": '"',
    "\N{RIGHT DOUBLE QUOTATION MARK}": '"',
    "\N{NO-BREAK SPACE}": " ",
    "\N{HORIZONTAL ELLIPSIS}/": "../",
    " \N{EN DASH}": " --",
}
_PREFIX = re.compile(
    r"""(?:\s*(?:
        (?:[^\t\n]{1,100}\t){2}(?=\d{4}-)                   # the job and step of `gh run view`
      | \[?(?:\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?
      | \#\d+\ (?:\d+\.\d+(?=\s|$))?                        # Docker
      | \d+\.\d+(?=\ )
      | \d+(?::\d+)?>                                       # MSBuild
      | \[[\w\ %/.:-]{1,40}\](?=\s)                         # progress, or an editor's [build]
      | \#\#\[\w+\] | npm\ (?:ERR!|error) | remote: | [|│]
      | >(?!>>)                                             # a quoted mail
    )){0,8}\s*""",
    re.X,
)
_SPACK_LINE = re.compile(r"^((?:  >> |     )\d+ +)(.*(?:\n {9,}[^\n]*)*)", re.M)
# Two commands can be equally long by chance, but what follows a cut does not start like a line of its own.
_FRESH_LINE = re.compile(
    r"(?:\S*/)?(?:nvcc|nvlink|[gc]\+\+|gcc|clang\S*|mpi\w+|ld:|ar|cd|rm|g?make\S*|ninja:) |\[ *\d+[%/]"
)
_NARROWEST_SCREEN = 60
_WIDEST_SCREEN = 400


def read_log(path: str) -> bytes:
    """A file, or a pipe such as the shell's <(...)."""
    try:
        if stat.S_ISCHR(mode := os.stat(path).st_mode) or stat.S_ISBLK(mode) or stat.S_ISDIR(mode):
            raise LinkScopeError(f"{path}: a folder or a device, not a log")
        # Opened without blocking, a pipe that nobody writes to is empty and does not hang.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            os.set_blocking(file.fileno(), True)
            return read_stream(file, path)
    except OSError as error:
        raise LinkScopeError(f"{path}: {error.strerror}") from error


def read_stream(stream: BinaryIO, name: str) -> bytes:
    chunks: list[bytes] = []
    size = 0
    while chunk := stream.read(16 * MEBIBYTE):
        chunks.append(chunk)
        if (size := size + len(chunk)) > LARGEST_LOG:
            raise LinkScopeError(f"{name}: larger than the limit of {LARGEST_LOG // MEBIBYTE} MiB for a log")
    if not chunks:
        raise LinkScopeError(f"{name}: it is empty. Linkers write to standard error, so save a log with 2>&1.")
    return b"".join(chunks)


def text_of(data: bytes) -> str:
    return clean(decode(data))


def clean(text: str) -> str:
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    for spelled, meant in _RESPELLINGS.items():
        text = text.replace(spelled, meant)
    if len(text) > LARGEST_WRAPPED_LOG:
        return text
    text = re.sub(r"\\ +\n", r"\\\n", text)
    if " found in build log" in text:
        return _SPACK_LINE.sub(_joined_spack_line, text)
    return _unwrapped(text)


def _joined_spack_line(found: re.Match[str]) -> str:
    """Spack numbers the lines that it quotes, and indents what it cuts off by the same amount."""
    first, *rest = found[2].split("\n")
    pieces = [first, *(piece[len(found[1]) :] for piece in rest)]
    width = max(len(piece.rstrip()) for piece in pieces)
    return "".join(piece.ljust(min(width, _WIDEST_SCREEN))[:width] for piece in pieces)


def _unwrapped(text: str) -> str:
    """A screen cuts lines at its width. Then many lines have just that length, and none of a tool's is longer."""
    lines = text.split("\n")
    lengths = Counter(len(line) for line in lines if len(line) >= _NARROWEST_SCREEN)
    width, count = max(lengths.items(), key=lambda item: item[::-1], default=(0, 0))
    if (
        count < 2
        or width > _WIDEST_SCREEN
        or any(len(line) > width and re.search(r"\.(?:o|obj|a)\b", line) for line in lines)
    ):
        return text
    pairs = zip(lines, [*lines[1:], ""])
    endings = ("" if len(line) == width and not _FRESH_LINE.match(following) else "\n" for line, following in pairs)
    return "".join(line + ending for line, ending in zip(lines, endings))


def without_prefix(line: str) -> str:
    prefix = _PREFIX.match(line[:400])
    return line[prefix.end() :] if prefix else line


def positions(text: str, keyword: str) -> Iterator[int]:
    position = text.find(keyword)
    while position >= 0:
        yield position
        position = text.find(keyword, position + len(keyword))
