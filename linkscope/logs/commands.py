"""The link commands that a log shows, and the folders in which they may have run."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from linkscope.builds.commands.logged import command_in
from linkscope.logs.log_text import positions, without_prefix
from linkscope.regex import regex
from linkscope.store.small_files import MEBIBYTE

MOST_COMMANDS = 2000  # the last ones count
MOST_COMMAND_TEXT = 4 * MEBIBYTE
MOST_FOLDER_CHANGES = 10 * MOST_COMMANDS
MOST_FOLDERS = 8  # that one command is tried in
_LONGEST_FOLDER = 1024

_LINK_OPTIONS = (" -o ", " -o=", "-dlink", "--device-link", "/OUT:", "/out:")
_COMPILE_OPTIONS = (" -c ", " -dc ", " --compile ", " --device-c ", " -E ")
_MAKE_FOLDER = regex(r"(?P<verb>Entering|Leaving) directory [`']?(?P<folder>/[^'\n]*?)(?:'|$)", re.M)
_CD = regex(r"""(?:^|\s)cd ("[^"]*"|\S+) *(?:&&|;)""")


class LoggedCommand(NamedTuple):
    position: int
    script: str  # from the tool's name on
    words: tuple[str, ...]
    is_windows: bool
    folders: tuple[str, ...]  # where it may have run, the likeliest first. A parallel build is in several at once


class _FolderChange(NamedTuple):
    position: int
    folder: str
    is_entered: bool


class _LogLine(NamedTuple):
    """Where a line lies in the log, together with the lines that continue it after a backslash."""

    start: int
    end: int


def find_commands(text: str) -> list[LoggedCommand]:
    changes = deque(sorted(_folder_changes(text)))
    entered: list[str] = []
    commands = []
    for line in _command_lines(text):
        while changes and changes[0].position < line.end:
            change = changes.popleft()
            if change.is_entered:
                entered = [change.folder, *entered][:MOST_FOLDERS]
            elif change.folder in entered:
                entered.remove(change.folder)
        if command := _read_command(text, line, tuple(entered)):
            commands.append(command)
    return commands


def _folder_changes(text: str) -> Iterator[_FolderChange]:
    for keyword in ("Entering directory ", "Leaving directory "):
        for position in deque(positions(text, keyword), maxlen=MOST_FOLDER_CHANGES):
            if found := _MAKE_FOLDER.match(text, position, position + _LONGEST_FOLDER):
                yield _FolderChange(position, found["folder"], is_entered=found["verb"] == "Entering")
    # CMake prints `cd FOLDER && cmake -E cmake_link_script link.txt`, and the link command on the next line.
    for position in deque(positions(text, " -E cmake_link_script "), maxlen=MOST_COMMANDS):
        line_so_far = text[max(0, position - _LONGEST_FOLDER) : position].rpartition("\n")[2]
        if found := _CD.search(line_so_far):
            yield _FolderChange(position, found[1].strip('"'), is_entered=True)


def _command_lines(text: str) -> list[_LogLine]:
    """The lines that may link, in order. Past the limits, the last ones are kept."""
    lines: set[_LogLine] = set()
    for option in _LINK_OPTIONS:
        lines.update(islice(_lines_with(option, text), MOST_COMMANDS))
    kept = []
    room = MOST_COMMAND_TEXT
    for line in sorted(lines, reverse=True):
        length = line.end - line.start
        if length <= room:
            kept.append(line)
            room -= length
    return sorted(kept)


def _lines_with(option: str, text: str) -> Iterator[_LogLine]:
    """From the last to the first, without the lines that only compile."""
    start = len(text)
    while (position := text.rfind(option, 0, start)) >= 0:
        start = _start_of_line(text, position)
        end = _end_of_line(text, position)
        line = text[start:end]
        # `map` is quicker than a generator here, and a verbose log has a million compile lines.
        if "-dlink" in line or not any(map(line.__contains__, _COMPILE_OPTIONS)):
            yield _LogLine(start, end)


def _start_of_line(text: str, position: int) -> int:
    newline = text.rfind("\n", 0, position)
    while newline > 0 and text[newline - 1] == "\\":
        newline = text.rfind("\n", 0, newline)
    return newline + 1


def _end_of_line(text: str, position: int) -> int:
    newline = text.find("\n", position)
    while newline > 0 and text[newline - 1] == "\\":
        newline = text.find("\n", newline + 1)
    return len(text) if newline < 0 else newline


def _read_command(text: str, line: _LogLine, folders: tuple[str, ...]) -> LoggedCommand | None:
    parts = text[line.start : line.end].split("\n")
    command = command_in(" ".join(without_prefix(part).removesuffix("\\") for part in parts))
    if not command:
        return None
    if changed_to := _CD.findall(command.lead[-_LONGEST_FOLDER:]):
        folders = (changed_to[-1].strip('"'), *folders)
    return LoggedCommand(line.start, command.script, command.words, command.is_windows, folders)
