"""Splitting text into words. The shell, nvcc, GNU tools and Windows each quote in their own way."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from linkscope.regex import regex

_DOUBLE_QUOTED = r'"(?P<double>(?:[^"\\]|\\.)*)"'
_NVCC_WORD = regex(rf'(?:[^\s"\\]+|\\.|{_DOUBLE_QUOTED}|["\\])+', re.S | re.A)
_NVCC_ITEM = regex(rf'(?:[^,"\\]+|\\.|{_DOUBLE_QUOTED}|["\\])+', re.S)
_NVCC_QUOTING = regex(r'\\(.)|"', re.S)
_GNU_WORD = regex(rf"""(?:[^\s'"\\]+|\\.|{_DOUBLE_QUOTED}|'[^']*'|['"\\])+""", re.S | re.A)
_WINDOWS_WORD = regex(r'(?:[^\s"]+|"[^"\r\n]*"?)+')
_QUOTING = regex(rf"\\(?P<escaped>.)|'(?P<single>[^']*)'|{_DOUBLE_QUOTED}", re.S)

_SHELL_TOKEN = regex(
    r"(?P<redirect>(?:\d|&)?[<>]+&?)"
    r"|(?P<end>[;|&()\n])"
    r"|#.*"
    rf"""|(?P<word>(?s:[^\s'"\\;&|<>()`$]+|\\.|'[^']*'|{_DOUBLE_QUOTED}|`[^`]*`|\$\([^()]*\)|['"`$\\])+)""",
    re.A,
)
_SHELL_SPECIAL = regex(r"""['"\\`$*?~{]""")
_SHELL_EXPANSION = r"`|\$(?!\{?ORIGIN)[\w({]"  # $ORIGIN is meant for the loader, and changes no link
_BRACE_EXPANSION = r"(?<!\$)\{[^{}]*(?:,|\.\.)[^{}]*\}"

# What a backslash escapes between double quotes.
_GNU_ESCAPE = r"\\(.)"
_SHELL_ESCAPE = r'\\([$`"\\])'


class ShellCommand(NamedTuple):
    words: tuple[str, ...]
    patterns: tuple[str, ...] = ()  # the words in which the shell would expand * or ?
    unexpanded: tuple[str, ...] = ()  # the words with a variable, a command or braces, whose value is not known
    in_home: tuple[str, ...] = ()  # the words that start with a `~` which stands for a home folder


def split_nvcc(text: str) -> list[str]:
    """As in an options file: double quotes group, single quotes do not."""
    return [_NVCC_QUOTING.sub(r"\1", word[0]) for word in _NVCC_WORD.finditer(text)]


def split_nvcc_list(text: str) -> list[str]:
    """The items of a comma list, where a backslash or double quotes protect a comma."""
    return [item[0].replace("\\,", ",") for item in _NVCC_ITEM.finditer(text)]


def split_gnu(text: str) -> list[str]:
    """As in the @file of gcc and ld."""
    return [_unquoted(word[0], _GNU_ESCAPE) for word in _GNU_WORD.finditer(text)]


def split_windows(text: str) -> list[str]:
    return [word.replace('"', "") for word in _WINDOWS_WORD.findall(text)]


def split_shell(script: str) -> Iterator[ShellCommand]:
    """The simple commands of a shell line, without their redirections. Nothing is expanded or run."""
    quoted_words: list[str] = []
    previous_kind = None
    for token in _SHELL_TOKEN.finditer(script.replace("\\\n", "") + "\n"):
        kind = token.lastgroup
        if kind == "word" and previous_kind != "redirect":
            quoted_words.append(token[0])
        elif kind == "end" and quoted_words:
            yield _shell_command(quoted_words)
            quoted_words = []
        previous_kind = kind


def _shell_command(quoted_words: list[str]) -> ShellCommand:
    words = []
    patterns = []
    unexpanded = []
    in_home = []
    for quoted in quoted_words:
        if not _SHELL_SPECIAL.search(quoted):  # true of nearly every word
            words.append(quoted)
            continue
        word = _unquoted(quoted, _SHELL_ESCAPE)
        words.append(word)
        if _has_wildcard(quoted):
            patterns.append(word)
        if _has_expansion(quoted):
            unexpanded.append(word)
        if quoted.startswith("~"):
            in_home.append(word)
    return ShellCommand(tuple(words), tuple(patterns), tuple(unexpanded), tuple(in_home))


def _has_wildcard(quoted: str) -> bool:
    outside_quotes = _QUOTING.sub("", quoted)
    return "*" in outside_quotes or "?" in outside_quotes


def _has_expansion(quoted: str) -> bool:
    """Single quotes and backslashes stop an expansion. Double quotes do not."""

    def unprotected_part(quoting: re.Match[str]) -> str:
        return re.sub(r"\\.", "", quoting["double"] or "")

    if "{" in quoted and re.search(_BRACE_EXPANSION, _QUOTING.sub("", quoted)):
        return True
    return bool(re.search(_SHELL_EXPANSION, _QUOTING.sub(unprotected_part, quoted)))


def _unquoted(word: str, escape_in_quotes: str) -> str:
    def content(quoting: re.Match[str]) -> str:
        if quoting["double"] is not None:
            return re.sub(escape_in_quotes, r"\1", quoting["double"])
        return quoting["escaped"] or quoting["single"]

    return _QUOTING.sub(content, word)
