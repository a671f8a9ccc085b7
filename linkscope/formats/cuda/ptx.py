"""PTX, the portable assembly that nvlink compiles when an object has no cubin for the target.

It has the same symbols and calls as the cubin will have. Registers are not yet allocated.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cache
from zlib import crc32

from linkscope.formats.cuda.bodies import LONGEST_MESSAGE, without_folders
from linkscope.formats.cuda.ptx_syntax import (
    NAME,
    WORD,
    PtxDeclaration,
    declarations,
    prototype,
    required_header,
    words,
)
from linkscope.formats.facts import CODE, NO_REGISTER_CAP, DeviceCode, DeviceDetail, MathMarks
from linkscope.formats.region import Region, aligned
from linkscope.regex import regex

# `call(?<!\wcall)` means `\bcall`. A pattern that starts with plain text is searched for many times faster.
_CALL = regex(rf"call(?<!\wcall)(?:\.uni)?\b ?(?:\([^()]*\) ?,)? ?({NAME})")
_CALL_PROTOTYPE = regex(r"\.callprototype ?(\([^()]*\))? ?_ ?(\([^()]*\))?")
_STOP = regex(r"\b(?:trap;|exit;|__assertfail)")
_DOUBLE = regex(r"0d(?<!\w0d)([0-9A-F]{16})")
_DOUBLE_SIZE = 8
_BYTE_LIST = regex(r"(?:\d{1,3}[, }]+)+")
# The compiler numbers these through a whole file, so they differ between two copies of one function.
_FILE_WIDE_NUMBERS = regex(
    r"(?<=__local_depot)\d+|(?<=\$L__BB)\d+|\$L__(?:tmp|func_\w+?|info_string)\d+:?|(?<=prototype_)\d+"
)


def read(image: Region) -> DeviceCode:
    declared = declarations(image)
    ownerless_shared = {name for name, found in declared.items() if found.symbol.kind == "shared" and not found.owner}
    functions = {name for name, found in declared.items() if found.symbol.kind in CODE}
    calls, indirect_calls, address_taken, shared_uses, literals = {}, {}, {}, {}, {}
    used: set[str] = set()
    for name, found in declared.items():
        callees = [callee for callee in dict.fromkeys(_CALL.findall(found.body)) if callee in functions]
        operands = words(_CALL.sub("", found.body))
        used.update(callees, operands)
        if callees:
            calls[name] = callees
        for function in sorted(functions & operands):
            address_taken[function] = declared[function].symbol.prototype
        if variables := sorted(ownerless_shared & operands):
            shared_uses[name] = variables
        if prototypes := [prototype(*parts) for parts in _CALL_PROTOTYPE.findall(found.body)]:
            indirect_calls[name] = prototypes
        if name in functions and (doubles := found.body.count(" 0d")):
            literals[name] = doubles * _DOUBLE_SIZE

    # ptxas leaves out a declaration that nothing uses.
    kept = {name: found for name, found in declared.items() if found.symbol.defined or name in used}
    code = DeviceCode(
        symbols={name: found.symbol._replace(addressed=name in address_taken) for name, found in kept.items()},
        calls=calls,
        address_taken=address_taken,
        indirect_calls=indirect_calls,
        register_caps={
            name: found.register_cap for name, found in kept.items() if found.register_cap < NO_REGISTER_CAP
        },
        literals=literals,
        alignments={name: found.alignment for name, found in kept.items() if found.symbol.kind == "shared"},
        shared_owners={name: found.owner for name, found in kept.items() if found.owner},
        weak_bodies=_checksums([name for name, found in kept.items() if found.symbol.binding == "weak"], kept),
        virtual=required_header(image).target.number,
        shared_uses=shared_uses,
    )
    return _with_constants(code, kept.values())


def read_detail(image: Region) -> DeviceDetail:
    declared = declarations(image)
    uses, literals = {}, {}
    for name, found in declared.items():
        if used := declared.keys() & (words(found.body) - {name}):
            uses[name] = sorted(used)
        literals[name] = [int(digits, 16) for digits in _DOUBLE.findall(found.body)]
    functions = (found for found in declared.values() if found.symbol.kind == "function" and found.body)
    stopping = [found.name for found in functions if "ret;" not in found.body or _STOP.search(found.body)]
    return DeviceDetail(uses, literals, stopping=stopping)


def read_bodies(image: Region, wanted: Collection[str]) -> dict[str, int]:
    declared = declarations(image, wanted)
    return _checksums([name for name in wanted if name in declared and declared[name].symbol.defined], declared)


def read_math_marks(image: Region) -> MathMarks:
    text = image.whole()
    return MathMarks(
        flushes_to_zero=b".ftz.f32" in text,
        approximates_division=b"div.full" in text,
        approximates_roots=b"sqrt.approx" in text,
        is_unfused=b"fma.rn" not in text and b"mul.rn.f" in text,
    )


def _with_constants(code: DeviceCode, declared: Iterable[PtxDeclaration]) -> DeviceCode:
    """Lay out bank 3 as ptxas will: the strictest alignment first, and then the smallest variable."""
    constants = [found for found in declared if found.symbol.kind == "constant" and found.symbol.defined]
    size = 0
    for found in sorted(constants, key=lambda found: (-found.alignment, found.symbol.size)):
        size = aligned(size, found.alignment) + found.symbol.size
    return code._replace(
        constants=[found.name for found in constants],
        constant_size=size,
        constant_alignment=max((found.alignment for found in constants), default=1),
    )


def _checksums(names: Iterable[str], declared: dict[str, PtxDeclaration]) -> dict[str, int]:
    """Local names differ from file to file, so a local variable counts by its value."""

    @cache
    def stable_word(word: str) -> str:
        found = declared.get(word)
        if found is None or found.symbol.binding != "local":
            return word.partition("$")[0] or word
        return "local" if found.symbol.kind in CODE else str(crc32(_initial_value(found)))

    @cache
    def stable_token(token: str) -> str:
        return _FILE_WIDE_NUMBERS.sub("", WORD.sub(lambda word: stable_word(word[0]), token))

    def checksum(body: str) -> int:
        return crc32("".join(map(stable_token, body.split())).encode(errors="replace"))

    return {name: checksum(declared[name].body) for name in names}


def _initial_value(variable: PtxDeclaration) -> bytes:
    may_be_string = variable.alignment == 1 and variable.symbol.size <= LONGEST_MESSAGE
    if may_be_string and _BYTE_LIST.fullmatch(variable.body):
        return without_folders(bytes(int(number) & 0xFF for number in re.findall(r"\d+", variable.body)))
    return variable.body.encode(errors="replace")
