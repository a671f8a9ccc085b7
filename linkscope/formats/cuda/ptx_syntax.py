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
from linkscope.formats.region import Region, aligned, text_of
from linkscope.model.targets import Target
from linkscope.regex import regex

NAME = r"[A-Za-z_$][\w$]*"
WORD = regex(rf"(?<![%.\w$]){NAME}")  # a name, but no register and no suffix of an instruction

_HEADER = regex(rb"(?:\s|//[^\n]*\n)*\.version\s+(\d+)\.(\d+)\s+\.target\s+(sm_\w+)")
_LONGEST_HEADER = 1024
_COMMENT_OR_STRING = r'//[^\n]*|"[^"\n]*"'
_IRRELEVANT = regex(rf"{_COMMENT_OR_STRING}|\.(?:loc|file)\s[^\n]*")
# Comments and strings match too, with no groups, so that nothing inside them is taken for code.
_STATEMENT = regex(
    rf"{_COMMENT_OR_STRING}"
    r"|\.(?:(visible|weak|extern|common)(?:\s|//[^\n]*\n)+\.)?"  # the linkage
    r"(entry|func|global|const|shared|section)\b"  # the directive
    r"((?:[^;{/]+|//[^\n]*|/)*)"  # the head
    r"([;{]?)"  # the ending
)
_BRACE = regex(rf"\{{|\}}|{_COMMENT_OR_STRING}")
_DEPTH_CHANGE = {"{": 1, "}": -1}

# These patterns run on text from `_tidy`, which has single spaces only. None scans past the next place where it could
# match, so all take linear time.
_FUNCTION = regex(rf" ?(?:\.attribute\([^)]*\)+ ?)?(\([^)]*\))? ?({NAME}) ?(\([^)]*\))?(.*)")
_VARIABLE = regex(
    r"(?:\.v(\d) )?\.[bsuf](\d{1,3})(?:x(2))? "  # a type such as `.v4 .f16x2`
    r"(?:\.ptr[^_$]{0,40}? )?"
    rf"({NAME}) ?((?:\[\d{{0,18}}\]){{0,32}})"  # the name, and the extents of an array
)
_ALIGNMENT = regex(r"\.align (\d{1,9})")
_INNER_SHARED = regex(r"\.shared (\.[^;]*)")
_LAUNCH_BOUND = regex(r"\.(maxntid|reqntid|minnctapersm|maxnreg) ([\d, ]{1,40})")

_BINDINGS: dict[str, Binding] = {"visible": "strong", "weak": "weak", "extern": "declared", "common": "common"}
_KINDS: dict[str, Kind] = {
    "entry": "kernel",
    "func": "function",
    "global": "global",
    "const": "constant",
    "shared": "shared",
}
_REGISTERS_PER_MULTIPROCESSOR = 65536
_REGISTER_STEP = 8  # a thread is given its registers in multiples of this
_QUOTED_LENGTH = 60


class PtxHeader(NamedTuple):
    target: Target
    version: tuple[int, int]


class PtxDeclaration(NamedTuple):
    name: str
    symbol: Symbol
    body: str = ""  # code, or an initial value
    alignment: int = 1
    register_cap: int = NO_REGISTER_CAP
    owner: str = ""  # the kernel within which a shared variable is declared


def header(head: bytes) -> PtxHeader | None:
    found = _HEADER.match(head)
    if not found:
        return None
    major, minor, target_name = found.groups()
    target = Target.parse(text_of(target_name))
    return PtxHeader(target, (int(major), int(minor))) if target else None


def required_header(image: Region) -> PtxHeader:
    found = header(image.head(_LONGEST_HEADER))
    if not found:
        raise FormatError("its PTX has no header")
    return found


def declarations(image: Region, wanted: Collection[str] | None = None) -> dict[str, PtxDeclaration]:
    """Only the `wanted` functions get their bodies, which make up nearly all of the text."""
    required_header(image)
    declared: dict[str, PtxDeclaration] = {}
    for found in _statements(text_of(image.whole()), wanted):
        if found.body or found.name not in declared:
            declared[found.name] = found
    return declared


def words(body: str) -> set[str]:
    distinct_tokens = set(body.split())  # far fewer than all of them, which spares the pattern most of its work
    return set(WORD.findall(" ".join(distinct_tokens)))


def prototype(result: str, parameters: str) -> str:
    """Spelled as in a cubin: `#`, the result or `v`, then the parameters."""
    result_code = "".join(map(_type_code, _parameters(result))) or "v"
    return "#" + result_code + "".join(map(_type_code, _parameters(parameters)))


def _type_code(parameter: PtxDeclaration) -> str:
    """`i` for up to 32 bits, `l` for 64, `b20` for an aggregate of 20 bytes."""
    if "[" in parameter.body:
        return f"b{parameter.symbol.size}"
    return "l" if parameter.symbol.size == 8 else "i"


def _statements(text: str, wanted: Collection[str] | None) -> Iterator[PtxDeclaration]:
    position = 0
    while found := _STATEMENT.search(text, position):
        linkage, directive, head, ending = found.groups()
        if directive and not ending:
            raise FormatError("its PTX is cut short")
        position = _block_end(text, found.end()) if ending == "{" else found.end()
        if directive not in _KINDS:
            continue
        kind, binding = _KINDS[directive], _BINDINGS.get(linkage, "local")
        block = slice(found.end(), position)
        if directive in ("entry", "func"):
            function = _function(kind, binding, _tidy(head))
            if wanted is None or function.name in wanted:
                function = function._replace(body=_tidy(text[block]))
            yield function
            yield from _inner_shared_variables(function)
        else:
            value = text[block] or head.partition("=")[2]
            yield _variable(kind, binding, _tidy(head), _tidy(value))


def _inner_shared_variables(function: PtxDeclaration) -> Iterator[PtxDeclaration]:
    owner = function.name if function.symbol.kind == "kernel" else ""
    for head in _INNER_SHARED.findall(function.body):
        yield _variable("shared", "local", head, "")._replace(owner=owner)


def _tidy(text: str) -> str:
    """Without comments, strings and line information, and with single spaces."""
    return " ".join(_IRRELEVANT.sub("", text).split())


def _block_end(text: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += _DEPTH_CHANGE.get(brace[0], 0)
        if not depth:
            return brace.end()
    raise FormatError("its PTX is cut short")


def _function(kind: Kind, binding: Binding, head: str) -> PtxDeclaration:
    found = _FUNCTION.match(head)
    if not found:
        raise FormatError(f"its PTX has a function that is not understood: {head[:_QUOTED_LENGTH].strip()}")
    result, name, parameters, directives = found.groups("")
    if kind == "function":
        return PtxDeclaration(intern(name), Symbol(kind, binding, prototype=prototype(result, parameters)))
    size = 0
    for parameter in _parameters(parameters):
        size = aligned(size, parameter.alignment) + parameter.symbol.size
    return PtxDeclaration(intern(name), Symbol(kind, binding, size), register_cap=_register_cap(directives))


def _register_cap(directives: str) -> int:
    """`__launch_bounds__` asks that so many threads fit on a multiprocessor, and they share its registers."""
    bounds = {word: prod(map(int, re.findall(r"\d+", numbers))) for word, numbers in _LAUNCH_BOUND.findall(directives)}
    threads_per_block = bounds.get("maxntid") or bounds.get("reqntid") or 1
    blocks = bounds.get("minnctapersm") or 1
    share = _REGISTERS_PER_MULTIPROCESSOR // (threads_per_block * blocks)
    return min(bounds.get("maxnreg", NO_REGISTER_CAP), share - share % _REGISTER_STEP)


def _variable(kind: Kind, binding: Binding, head: str, body: str) -> PtxDeclaration:
    found = _VARIABLE.search(head)
    if not found:
        raise FormatError(f"its PTX has a variable that is not understood: {head[:_QUOTED_LENGTH].strip()}")
    lanes, bits, packed, name, extents = found.groups("")
    element_size = int(lanes or 1) * int(bits) // 8 * int(packed or 1)
    size = element_size * prod(int(extent or 0) for extent in re.findall(r"\[(\d*)\]", extents))
    stated = _ALIGNMENT.search(head)
    alignment = int(stated[1]) if stated else element_size
    return PtxDeclaration(intern(name), Symbol(kind, binding, size, ".managed" in head), body, alignment or 1)


def _parameters(text: str) -> list[PtxDeclaration]:
    """Each is read as a variable, and keeps its own text as its body."""
    return [_variable("global", "local", part, part) for part in text.split(",") if part.strip("() \t\n")]
