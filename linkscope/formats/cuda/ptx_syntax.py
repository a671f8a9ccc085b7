"""The declarations in PTX text.

They are `.visible`, `.weak`, `.extern`, `.common` or local, and then `.entry`, `.func` or a memory space.
Indentation means nothing, so scope is found by counting braces.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from math import prod
from sys import intern
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.facts import NO_REGISTER_CAP, Binding, Kind, Symbol
from linkscope.formats.region import Region, text_of
from linkscope.model.targets import Target

NAME = r"[A-Za-z_$][\w$]*"
WORD = re.compile(rf"(?<![%.\w$]){NAME}")

_HEADER = re.compile(rb"(?:\s|//[^\n]*\n)*\.version\s+(\d+)\.(\d+)\s+\.target\s+(sm_\w+)")
_PROSE = r'//[^\n]*|"[^"\n]*"'
_IRRELEVANT = re.compile(rf"{_PROSE}|\.(?:loc|file)\s[^\n]*")
_STATEMENT = re.compile(
    rf"{_PROSE}|\.(?:(visible|weak|extern|common)(?:\s|//[^\n]*\n)+\.)?(entry|func|global|const|shared|section)\b"
    r"((?:[^;{/]+|//[^\n]*|/)*)([;{]?)"
)
_BRACE = re.compile(rf"\{{|\}}|{_PROSE}")
_DEEPER = {"{": 1, "}": -1}
# These meet single spaces only, and none scans past the place where it could match again, so all take linear time.
_FUNCTION = re.compile(rf" ?(?:\.attribute\([^)]*\)+ ?)?(\([^)]*\))? ?({NAME}) ?(\([^)]*\))?(.*)")
_VARIABLE = re.compile(
    rf"(?:\.v(\d) )?\.[bsuf](\d{{1,3}})(?:x(2))? (?:\.ptr[^_$]{{0,40}}? )?({NAME}) ?((?:\[\d{{0,18}}\]){{0,32}})"
)
_ALIGNMENT = re.compile(r"\.align (\d{1,9})")
_INNER_SHARED = re.compile(r"\.shared (\.[^;]*)")
_BOUND = re.compile(r"\.(maxntid|reqntid|minnctapersm|maxnreg) ([\d, ]{1,40})")
_BINDINGS: dict[str, Binding] = {"visible": "strong", "weak": "weak", "extern": "declared", "common": "common"}
_KINDS: dict[str, Kind] = {"entry": "kernel", "func": "function", "const": "constant", "shared": "shared"}
_REGISTER_FILE = 65536


class Declaration(NamedTuple):
    name: str
    symbol: Symbol
    body: str = ""  # code, or an initial value
    alignment: int = 1
    cap: int = NO_REGISTER_CAP
    owner: str = ""


def header(head: bytes) -> tuple[Target, tuple[int, int]] | None:
    found = _HEADER.match(head)
    target = found and Target.parse(text_of(found[3]))
    return (target, (int(found[1]), int(found[2]))) if found and target else None


def declarations(image: Region, wanted: Collection[str] | None = None) -> dict[str, Declaration]:
    """Only the `wanted` functions get their bodies, which make up nearly all of the text."""
    if not header(image.head(1024)):
        raise FormatError("its PTX has no header")
    declared: dict[str, Declaration] = {}
    for found in _statements(text_of(image.whole()), wanted):
        if found.body or found.name not in declared:
            declared[found.name] = found
    return declared


def words(body: str) -> set[str]:
    return set(WORD.findall(" ".join(set(body.split()))))


def _statements(text: str, wanted: Collection[str] | None) -> Iterator[Declaration]:
    position = 0
    while found := _STATEMENT.search(text, position):
        linkage, word, head, ending = found.groups()
        if word and not ending:
            raise FormatError("its PTX is cut short")
        position = _block_end(text, found.end()) if ending == "{" else found.end()
        body, binding = slice(found.end(), position), _BINDINGS.get(linkage, "local")
        if word in ("entry", "func"):
            function = _function(_KINDS[word], binding, _tidy(head))
            if wanted is None or function.name in wanted:
                function = function._replace(body=_tidy(text[body]))
            yield function
            for inner in _INNER_SHARED.findall(function.body):
                yield _variable("shared", "local", inner, "")._replace(owner=function.name if word == "entry" else "")
        elif word and word != "section":
            value = text[body] or head.partition("=")[2]
            yield _variable(_KINDS.get(word, "global"), binding, _tidy(head), _tidy(value))


def _tidy(text: str) -> str:
    return " ".join(_IRRELEVANT.sub("", text).split())


def _block_end(text: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += _DEEPER.get(brace[0], 0)
        if not depth:
            return brace.end()
    raise FormatError("its PTX is cut short")


def _function(kind: Kind, binding: Binding, head: str) -> Declaration:
    found = _FUNCTION.match(head)
    if not found:
        raise FormatError(f"its PTX has a function that is not understood: {head[:60].strip()}")
    result, name, parameters, tuning = found.groups("")
    if kind == "function":
        return Declaration(intern(name), Symbol(kind, binding, prototype=prototype(result, parameters)))
    size = 0
    for parameter in _parameters(parameters):
        size += -size % parameter.alignment + parameter.symbol.size
    return Declaration(intern(name), Symbol(kind, binding, size), cap=_register_cap(tuning))


def _register_cap(tuning: str) -> int:
    bounds = {word: prod(map(int, re.findall(r"\d+", numbers))) for word, numbers in _BOUND.findall(tuning)}
    threads = (bounds.get("maxntid") or bounds.get("reqntid") or 1) * (bounds.get("minnctapersm") or 1)
    return min(bounds.get("maxnreg", NO_REGISTER_CAP), _REGISTER_FILE // threads // 8 * 8)


def _variable(kind: Kind, binding: Binding, head: str, body: str) -> Declaration:
    found = _VARIABLE.search(head)
    if not found:
        raise FormatError(f"its PTX has a variable that is not understood: {head[:60].strip()}")
    lanes, bits, packed, name, extents = found.groups("")
    element = int(lanes or 1) * int(bits) // 8 * int(packed or 1)
    size = element * prod(int(extent or 0) for extent in re.findall(r"\[(\d*)\]", extents))
    alignment = int(aligned[1]) if (aligned := _ALIGNMENT.search(head)) else element
    return Declaration(intern(name), Symbol(kind, binding, size, ".managed" in head), body, alignment or 1)


def _parameters(text: str) -> list[Declaration]:
    return [_variable("global", "local", part, part) for part in text.split(",") if part.strip("() \t\n")]


def prototype(result: str, parameters: str) -> str:
    """Spelled as in a cubin: `i` for up to 32 bits, `l` for 64, `b20` for an aggregate of 20 bytes."""

    def letters(text: str) -> str:
        return "".join(
            f"b{found.symbol.size}" if "[" in found.body else "l" if found.symbol.size == 8 else "i"
            for found in _parameters(text)
        )

    return f"#{letters(result) or 'v'}{letters(parameters)}"
