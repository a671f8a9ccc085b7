"""The two kinds of text that a host linker reads beside its objects: stand-ins for libraries, and version scripts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkscope.errors import FormatError
from linkscope.formats.host.facts import LinkerScript
from linkscope.formats.region import Region, text_of
from linkscope.model.host_options import VersionScript
from linkscope.regex import regex

LONGEST_SCRIPT = 1 << 20

_COMMENT = regex(r"/\*.*?(?:\*/|\Z)|#[^\n]*", re.S)
_SCRIPT_TOKEN = regex(r'[()]|"[^"]*"|[^\s(),;]+')
_VERSION_TOKEN = regex(r'[{};]|(?:global|local)\s*:|"[^"]*"|[^\s{};]+')
_WITHOUT_EFFECT = ("OUTPUT_FORMAT", "OUTPUT_ARCH", "TARGET")
_NOT_A_LIBRARY = "it is neither an object nor a linker script that only names libraries"


def read_linker_script(region: Region) -> LinkerScript:
    if region.size > LONGEST_SCRIPT:
        raise FormatError(_NOT_A_LIBRARY)
    tokens = iter(_SCRIPT_TOKEN.findall(_COMMENT.sub(" ", text_of(region.whole()))))
    inputs, groups, as_needed = [], [], []
    group_count = 0
    for command in tokens:
        if command not in ("INPUT", "GROUP", *_WITHOUT_EFFECT):
            raise FormatError(_NOT_A_LIBRARY)
        group_count += command == "GROUP"
        for name, is_as_needed in _arguments(tokens):
            if command not in _WITHOUT_EFFECT:
                inputs.append(name)
                groups.append(group_count if command == "GROUP" else 0)
                as_needed.append(is_as_needed)
    return LinkerScript(inputs, groups, as_needed)


def _arguments(tokens: Iterator[str]) -> Iterator[tuple[str, bool]]:
    """The names in a command's parentheses, each with whether it stands inside AS_NEEDED."""
    if next(tokens, "") != "(":
        raise FormatError(_NOT_A_LIBRARY)
    depth = 1
    for token in tokens:
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif token != "AS_NEEDED":
            yield token.strip('"'), depth > 1
        if not depth:
            return
    raise FormatError(_NOT_A_LIBRARY)


def parse_version_script(text: str) -> VersionScript:
    versions: list[str] = []
    patterns: dict[str, list[str]] = {"global": [], "local": []}
    scope, depth, previous = "global", 0, ""
    for token in _VERSION_TOKEN.findall(_COMMENT.sub(" ", text)):
        if token == "{":
            depth += 1
            if depth == 1:
                scope = "global"
                versions += [previous] if previous not in ("", ";") else []
        elif token == "}":
            depth -= 1
        elif token.endswith(":"):
            scope = token.rstrip(": \t\n")
        elif depth and token not in (";", "extern") and previous != "extern":
            patterns.setdefault(scope, []).append(token.strip('"'))
        previous = token
    if depth or previous != ";":
        raise FormatError("it is not a complete version script")
    return VersionScript(tuple(versions), tuple(patterns["global"]), tuple(patterns["local"]))
