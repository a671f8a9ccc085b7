"""The link commands that a log shows, and the folders in which they may have run."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from linkscope.builds.commands.parse import tool_named
from linkscope.builds.commands.words import split_shell, split_windows
from linkscope.logs.log_text import positions, without_prefix
from linkscope.store.small_files import MEBIBYTE

MOST_COMMANDS = 2000  # the last ones count
MOST_COMMAND_TEXT = 4 * MEBIBYTE
MOST_FOLDERS = 8

_MARKS = (" -o ", " -o=", "-dlink", "--device-link", "/OUT:", "/out:")
_COMPILES = (" -c ", " -dc ", " --compile ", " --device-c ", " -E ")
_FOLDER = re.compile(r"(Entering|Leaving) directory [`']?(/[^'\n]*?)(?:'|$)", re.M)
_CHANGE_OF_FOLDER = re.compile(r"""(?:^|\s)cd ("[^"]*"|\S+) *(?:&&|;)""")
# Where newlines were lost, this is where the next line began.
_NEXT_LINE = re.compile(
    r" (?:nvlink (?:error|fatal|warning|info)|nvcc (?:fatal|warning)|g?make(?:\[\d+\])?:|\S{0,200}/ld: )"
)
_MSBUILD_QUOTE = re.compile(r'MSB3721: [^"]*"(.*)"[^"]*$')
_WINDOWS_PROMPT = re.compile(r'^[A-Za-z]:\\[^">]*>')
_WORD = re.compile(r'"[^"]*"|\S+')


class LoggedCommand(NamedTuple):
    position: int
    script: str  # from the tool's name on
    words: tuple[str, ...]
    is_windows: bool
    folders: tuple[str, ...]  # the likeliest first, as a parallel build leaves it open


def find_commands(text: str) -> list[LoggedCommand]:
    changes = deque(sorted(_folder_changes(text)))
    entered: list[str] = []
    commands = []
    for start, end in _command_lines(text):
        while changes and changes[0][0] < end:
            _, folder, is_entered = changes.popleft()
            if is_entered:
                entered = [folder, *entered[: MOST_FOLDERS - 1]]
            elif folder in entered:
                entered.remove(folder)
        if command := _command(start, text[start:end], tuple(entered)):
            commands.append(command)
    return commands


def _folder_changes(text: str) -> Iterator[tuple[int, str, bool]]:
    for keyword in ("Entering directory ", "Leaving directory "):
        for position in deque(positions(text, keyword), 10 * MOST_COMMANDS):
            if found := _FOLDER.match(text, position, position + 1024):
                yield position, found[2], found[1] == "Entering"
    for position in deque(positions(text, " -E cmake_link_script "), MOST_COMMANDS):
        if found := _CHANGE_OF_FOLDER.search(text[max(0, position - 1024) : position].rpartition("\n")[2]):
            yield position, found[1].strip('"'), True


def _command_lines(text: str) -> list[tuple[int, int]]:
    """Start and end of each line that may link, with its continuation lines."""
    spans: set[tuple[int, int]] = set()
    for mark in _MARKS:
        spans.update(islice(_lines_with(mark, text), MOST_COMMANDS))
    kept, size = [], 0
    for start, end in sorted(spans, reverse=True):
        if size + end - start <= MOST_COMMAND_TEXT:
            kept.append((start, end))
            size += end - start
    return kept[::-1]


def _lines_with(mark: str, text: str) -> Iterator[tuple[int, int]]:
    """From the last to the first, without the lines that only compile."""
    start = len(text)
    while (position := text.rfind(mark, 0, start)) >= 0:
        start, end = _line_around(text, position)
        line = text[start:end]
        if "-dlink" in line or not any(map(line.__contains__, _COMPILES)):
            yield start, end


def _line_around(text: str, position: int) -> tuple[int, int]:
    start = text.rfind("\n", 0, position) + 1
    while start > 1 and text[start - 2] == "\\":
        start = text.rfind("\n", 0, start - 1) + 1
    end = text.find("\n", position)
    while end > 0 and text[end - 1] == "\\":
        end = text.find("\n", end + 1)
    return start, len(text) if end < 0 else end


def _command(position: int, logged: str, folders: tuple[str, ...]) -> LoggedCommand | None:
    line = " ".join(without_prefix(part).removesuffix("\\") for part in logged.split("\n"))
    if "MSB3721" in line and (quoted := _MSBUILD_QUOTE.search(line, line.rfind("MSB3721"))):
        line = quoted[1]
    line = _WINDOWS_PROMPT.sub("", line)
    tool = next((word for word in _WORD.finditer(line) if _starts_command(word[0], line, word.end())), None)
    if not tool or line.startswith("#$"):
        return None
    if changed := _CHANGE_OF_FOLDER.findall(line[max(0, tool.start() - 1024) : tool.start()]):
        folders = (changed[-1].strip('"'), *folders)
    script = _NEXT_LINE.split(line[tool.start() :], 1)[0]
    if not tool[0].strip('"').lower().endswith(".exe"):
        return LoggedCommand(position, script, next(split_shell(script)).words, False, folders)
    return LoggedCommand(position, script, tuple(split_windows(script)), True, folders)


def _starts_command(word: str, line: str, end: int) -> bool:
    """In prose, "link" and "nvcc" are followed by words; in a command, by an option or a file."""
    name = word.strip('"')
    if not re.fullmatch(r"[\w/.~$\\].*", name) or name == "link" or not tool_named(name):
        return False
    return bool(re.match(r"""\s+["']?(?:[-@/]|\S*\.\w)""", line[end : end + 1024]))
