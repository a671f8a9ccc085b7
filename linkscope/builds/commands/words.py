"""Splitting text into words. The shell, nvcc, GNU tools and Windows each quote in their own way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

_DOUBLE_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_NVCC_WORD = re.compile(rf'(?:[^\s"\\]+|\\.|{_DOUBLE_QUOTED}|["\\])+', re.S | re.A)
_NVCC_ITEM = re.compile(rf'(?:[^,"\\]+|\\.|{_DOUBLE_QUOTED}|["\\])+', re.S)
_NVCC_QUOTING = re.compile(r'\\(.)|"', re.S)
_GNU_WORD = re.compile(rf"""(?:[^\s'"\\]+|\\.|{_DOUBLE_QUOTED}|'[^']*'|['"\\])+""", re.S | re.A)
_QUOTING = re.compile(rf"\\(.)|'([^']*)'|{_DOUBLE_QUOTED}", re.S)
_WINDOWS_WORD = re.compile(r'(?:[^\s"]+|"[^"\r\n]*"?)+')
_SHELL_TOKEN = re.compile(
    r"(?P<redirect>(?:\d|&)?[<>]+&?)|(?P<end>[;|&()\n])|#.*|"
    rf"""(?P<word>(?s:[^\s'"\\;&|<>()`$]+|\\.|'[^']*'|{_DOUBLE_QUOTED}|`[^`]*`|\$\([^()]*\)|['"`$\\])+)""",
    re.A,
)
_SHELL_SIGN = re.compile(r"""['"\\`$*?]""")


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    patterns: tuple[str, ...] = ()  # the words in which the shell would expand * or ?
    unexpanded: tuple[str, ...] = ()  # the words with a variable or a command, whose value is lost


def split_nvcc(text: str) -> list[str]:
    """As in an options file: double quotes group, single quotes do not."""
    return [_NVCC_QUOTING.sub(r"\1", word[0]) for word in _NVCC_WORD.finditer(text)]


def split_nvcc_list(text: str) -> list[str]:
    """The items of a comma list, where a backslash or double quotes protect a comma."""
    return [item[0].replace("\\,", ",") for item in _NVCC_ITEM.finditer(text)]


def split_gnu(text: str) -> list[str]:
    """As in the @file of gcc and ld."""
    return [_unquoted(word[0], r"\\(.)") for word in _GNU_WORD.finditer(text)]


def split_windows(text: str) -> list[str]:
    return [word.replace('"', "") for word in _WINDOWS_WORD.findall(text)]


def split_shell(script: str) -> Iterator[ShellCommand]:
    """The simple commands of a shell line, without their redirections. Nothing is expanded or run."""
    words: list[str] = []
    patterns: list[str] = []
    unexpanded: list[str] = []
    previous = None
    for token in _SHELL_TOKEN.finditer(script.replace("\\\n", "") + "\n"):
        if token["end"] and words:
            yield ShellCommand(tuple(words), tuple(patterns), tuple(unexpanded))
            words, patterns, unexpanded = [], [], []
        elif (raw := token["word"]) and previous != "redirect":
            if not _SHELL_SIGN.search(raw):
                words.append(raw)
            else:
                words.append(_unquoted(raw, r'\\([$`"\\])'))
                if re.search(r"[*?]", _QUOTING.sub("", raw)):
                    patterns.append(words[-1])
                if re.search(r"`|\$(?!\{?ORIGIN)[\w({]", _QUOTING.sub(_still_expanded, raw)):
                    unexpanded.append(words[-1])
        previous = token.lastgroup


def _still_expanded(quoted: re.Match[str]) -> str:
    return re.sub(r"\\.", "", quoted[3] or "")


def _unquoted(word: str, escape_in_quotes: str) -> str:
    return _QUOTING.sub(lambda part: part[1] or part[2] or re.sub(escape_in_quotes, r"\1", part[3] or ""), word)
