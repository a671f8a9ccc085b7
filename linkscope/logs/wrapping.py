"""Rejoining the lines of a log that a screen, PowerShell or Spack has cut."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from linkscope.regex import regex

_NARROWEST_SCREEN = 60
_WIDEST_SCREEN = 400

# Two commands can be equally long by chance, but the rest of a cut line does not start like a line of its own.
_FRESH_LINE = regex(r"(?:\S*/)?(?:nvcc|nvlink|[gc]\+\+|gcc|clang\S*|mpi\w+|ld:|ar|cd|rm|g?make\S*|ninja:) |\[ *\d+[%/]")
_INPUT_NAME = regex(r"\.(?:o|obj|a)\b")
_SPACK_LINE = regex(r"^(?P<number>(?:  >> |     )\d+ +)(?P<text>.*(?:\n {9,}[^\n]*)*)", re.M)
_OPEN_QUOTE = regex(r"(?:^| )'[^' ][^']*$")
# Windows PowerShell adds this to the first line that a program writes to standard error. It repeats a part of the line.
_POWERSHELL_ERROR_RECORD = regex(
    r"""^(?:.*:\d+\ \w+:\d+\n)?              # At line:1 char:1
    (?:\+\ .*\n){0,4}                        # the command, and a line that underlines it
    \ +\+\ CategoryInfo\ (?:.*\n){1,5}?
    \ +\+\ FullyQualifiedErrorId\ .*\n?(?:\ *\n)?""",
    re.M | re.X,
)


def unwrap(text: str) -> str:
    if " found in build log" in text:
        return _SPACK_LINE.sub(_joined_spack_line, text)
    if "NativeCommandError" in text:
        return _join_powershell_lines(_POWERSHELL_ERROR_RECORD.sub("", text))
    return _join_wrapped_names(_join_screen_lines(text))


def _joined_spack_line(found: re.Match[str]) -> str:
    """Spack numbers the lines that it quotes, and indents what it cuts off by as much as the number takes."""
    first, *rest = found["text"].split("\n")
    indent = len(found["number"])
    pieces = [first, *(piece[indent:] for piece in rest)]
    width = max(len(piece.rstrip()) for piece in pieces)
    # A space at the end of a piece is often lost, and padding brings it back.
    return "".join(piece.ljust(min(width, _WIDEST_SCREEN))[:width] for piece in pieces)


def _join_screen_lines(text: str) -> str:
    """A screen cuts lines at its width, even in the middle of a word."""
    width = _screen_width(text.split("\n"))
    if not width:
        return text
    return _join_lines(text, is_cut=lambda line, _following: len(line) == width)


def _screen_width(lines: list[str]) -> int | None:
    """In text from a screen, several lines have exactly its width, and no line of a build tool is longer."""
    counts = Counter(len(line) for line in lines if len(line) >= _NARROWEST_SCREEN)
    if not counts:
        return None
    width = max(counts, key=lambda length: (counts[length], length))
    if counts[width] == 1 or width > _WIDEST_SCREEN:
        return None
    if any(len(line) > width and _INPUT_NAME.search(line) for line in lines):
        return None
    return width


def _join_powershell_lines(text: str) -> str:
    """PowerShell breaks a line after a space, which stays at its end. It also cuts words that are longer than a line.

    Only standard error is wrapped, so the width is judged by the lines that were plainly broken.
    """
    broken = (line for line in text.split("\n") if _ends_with_one_space(line) or _has_lone_quote(line))
    width = max((len(line) for line in broken if _NARROWEST_SCREEN <= len(line) <= _WIDEST_SCREEN), default=None)

    def is_cut(line: str, following: str) -> bool:
        return len(line) == width or _is_word_wrapped(line, following)

    return _join_lines(text, is_cut)


def _join_wrapped_names(text: str) -> str:
    """Undo a word wrap inside a quoted name, as in 'C:/Third Party/a.lib'. Elsewhere in a message it does no harm."""

    def is_cut(line: str, following: str) -> bool:
        return _is_word_wrapped(line, following) and bool(_OPEN_QUOTE.search(line))

    return _join_lines(text, is_cut) if " \n" in text else text


def _is_word_wrapped(line: str, following: str) -> bool:
    if not _ends_with_one_space(line):
        return False
    next_word = following.partition(" ")[0]
    would_overflow = len(line) + len(next_word) >= _NARROWEST_SCREEN
    return bool(next_word) and would_overflow and len(line) <= _WIDEST_SCREEN


def _ends_with_one_space(line: str) -> bool:
    """Several spaces are padding."""
    return line.endswith(" ") and not line.endswith("  ")


def _has_lone_quote(line: str) -> bool:
    return line.count("'") % 2 == 1


def _join_lines(text: str, is_cut: Callable[[str, str], bool]) -> str:
    """`is_cut` is given a line and the one that follows it."""
    lines = text.split("\n")
    pieces = []
    for line, following in zip(lines, lines[1:]):
        is_continued = is_cut(line, following) and not _FRESH_LINE.match(following)
        pieces.append(line if is_continued else line + "\n")
    return "".join(pieces) + lines[-1]
