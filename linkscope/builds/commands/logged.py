"""Picking a link command out of a line that a build printed."""

from __future__ import annotations

import re
from typing import NamedTuple

from linkscope.builds.commands.tools import tool_named
from linkscope.builds.commands.words import split_shell, split_windows
from linkscope.regex import regex

_MSBUILD_QUOTE = regex(r'MSB3721: [^"]*"(.*)"[^"]*$')  # The command "..." exited with code 255.
_WINDOWS_PROMPT = regex(r'^[A-Za-z]:\\[^">]*>')
_NVCC_STEP = "#$"  # how `nvcc -v` marks the commands that it runs itself
_WORD = regex(r'"[^"]*"|\S+')
_PROGRAM_PATH = regex(r"[\w/.~$\\].*")
_OPTION_OR_FILE = regex(r"""\s+["']?(?:[-@/]|\S*\.\w)""")
_LONGEST_FIRST_ARGUMENT = 1024
# In a log that lost its line breaks, these show where the next line began.
_NEXT_LINE = regex(
    r" (?:nvlink (?:error|fatal|warning|info)|nvcc (?:fatal|warning)|g?make(?:\[\d+\])?:|\S{0,200}/ld: )"
)


class PrintedCommand(NamedTuple):
    lead: str  # the text before the tool's name, such as `cd build && ccache `
    script: str  # from the tool's name on
    words: tuple[str, ...]
    is_windows: bool


def command_in(line: str) -> PrintedCommand | None:
    """The compiler or linker command in a line whose prefixes, such as time stamps, have been removed."""
    if "MSB3721" in line and (quoted := _MSBUILD_QUOTE.search(line, line.rfind("MSB3721"))):
        line = quoted[1]
    line = _WINDOWS_PROMPT.sub("", line)
    tool = next((word for word in _WORD.finditer(line) if _starts_command(word, line)), None)
    if not tool or line.startswith(_NVCC_STEP):
        return None
    script = _NEXT_LINE.split(line[tool.start() :], maxsplit=1)[0]
    is_windows = tool[0].strip('"').lower().endswith(".exe")
    words = tuple(split_windows(script)) if is_windows else next(split_shell(script)).words
    return PrintedCommand(line[: tool.start()], script, words, is_windows)


def _starts_command(word: re.Match[str], line: str) -> bool:
    """In prose, "link" and "nvcc" are followed by more prose. In a command, an option or a file follows."""
    name = word[0].strip('"')
    if name == "link" or not _PROGRAM_PATH.fullmatch(name) or not tool_named(name):
        return False
    return bool(_OPTION_OR_FILE.match(line, word.end(), word.end() + _LONGEST_FIRST_ARGUMENT))
