"""Taking readable names apart, and shortening them. Everything here takes linear time."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from linkscope.regex import regex

_ANONYMOUS = "(anonymous namespace)"
# The first three kinds are matched only so that their signs are not taken for brackets.
_BRACKET = regex(r"operator(?:<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\))|\(anonymous namespace\)|->|[<>(){}]")
_DEEPEST_FOLD = 3
_NARROWEST = 10


class _BracketPair(NamedTuple):
    start: int
    end: int  # just past the closing bracket
    depth: int


def without_parameters(name: str) -> str:
    """`void geo::fill<int>(int*) const` gives `geo::fill<int>`."""
    outer = [pair for pair in _bracket_pairs(name) if pair.depth == 0]
    if not outer:
        return name
    parameters = outer.pop()
    if name[parameters.start] != "(" or "::" in name[parameters.end :]:
        return name
    head = name[: parameters.start]
    # The return type ends at the last space, leaving aside those in brackets and in a name such as `operator new`.
    masked = _masked(head.replace(_ANONYMOUS, "_" * len(_ANONYMOUS)), outer)
    before_operator = len(head.partition("operator")[0])
    return head[masked.rfind(" ", 0, before_operator) + 1 :]


def identifier(name: str) -> str:
    """The word that stands in the definition: `void geo::fill<int>(int*)` gives `fill`."""
    bare = without_parameters(name)
    if found := re.search(r"\boperator\b.*", bare.rpartition("::")[2]):
        return found[0]
    flat = _folded_at_depth(bare, _bracket_pairs(bare), 0)
    return re.sub(r"<…>|\[abi:\w+\]", "", flat).rpartition("::")[2]


def folded(name: str, width: int = 100) -> str:
    """Shorten a name from its innermost brackets outwards, which keeps the parts that tell it from others."""
    if len(name) <= width:
        return name
    if found := re.match(r"(?:initializer \d+ of )+", name):
        return found[0] + folded(name[found.end() :], max(_NARROWEST, width - found.end()))
    name = name[name.find(without_parameters(name)) :]  # the return type tells least
    if len(name) <= width:
        return name
    pairs = _bracket_pairs(name)
    for depth in range(_DEEPEST_FOLD, -1, -1):
        short = _folded_at_depth(name, pairs, depth)
        if len(short) <= width:
            return short
    return "…" + short[len(short) - width + 1 :]


def _bracket_pairs(name: str) -> list[_BracketPair]:
    """In order of their ends."""
    pairs, opened = [], []
    for found in _BRACKET.finditer(name):
        if found[0] in "<({":
            opened.append(found.start())
        elif found[0] in ">)}" and opened:
            start = opened.pop()
            pairs.append(_BracketPair(start, found.end(), len(opened)))
    return pairs


def _masked(text: str, pairs: Iterable[_BracketPair]) -> str:
    """With these brackets and their contents overwritten."""
    parts, position = [], 0
    for pair in pairs:
        parts += [text[position : pair.start], "_" * (pair.end - pair.start)]
        position = pair.end
    return "".join(parts) + text[position:]


def _folded_at_depth(name: str, pairs: Iterable[_BracketPair], depth: int) -> str:
    parts, position = [], 0
    for pair in pairs:
        if pair.depth == depth and pair.end - pair.start > len("()"):
            parts += [name[position : pair.start + 1], "…"]
            position = pair.end - 1
    return "".join(parts) + name[position:]
