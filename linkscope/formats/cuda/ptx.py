"""PTX, the portable assembly that nvlink compiles when an object has no cubin for the target.

It has the same symbols and calls as the cubin will have. Registers are not yet allocated.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import cache
from zlib import crc32

from linkscope.formats.cuda.bodies import LONGEST_MESSAGE, without_folders
from linkscope.formats.cuda.ptx_syntax import NAME, WORD, Declaration, declarations, header, prototype, words
from linkscope.formats.facts import CODE, NO_REGISTER_CAP, DeviceCode, DeviceDetail
from linkscope.formats.region import Region

# A pattern that starts with plain text is searched for many times faster than one that starts with `\b`.
_CALL = re.compile(rf"call(?<!\wcall)(?:\.uni)?\b ?(?:\([^()]*\) ?,)? ?({NAME})")
_CALL_PROTOTYPE = re.compile(r"\.callprototype ?(\([^()]*\))? ?_ ?(\([^()]*\))?")
_DOUBLE = re.compile(r"0d(?<!\w0d)([0-9A-F]{16})")
_BYTES = re.compile(r"(?:\d{1,3}[, }]+)+")
_UNSTABLE = re.compile(
    r"(?<=__local_depot)\d+|(?<=\$L__BB)\d+|\$L__(?:tmp|func_\w+?|info_string)\d+:?|(?<=prototype_)\d+"
)


def read(image: Region) -> DeviceCode:
    declared = declarations(image)
    floating = {name for name, found in declared.items() if found.symbol.kind == "shared" and not found.owner}
    functions = {name for name, found in declared.items() if found.symbol.kind in CODE}
    calls, indirect, taken, shared_uses = {}, {}, {}, {}
    used: set[str] = set()
    for name, found in declared.items():
        if callees := [callee for callee in dict.fromkeys(_CALL.findall(found.body)) if callee in functions]:
            calls[name] = callees
        operands = words(_CALL.sub("", found.body))
        used.update(callees, operands)
        taken.update({function: declared[function].symbol.prototype for function in sorted(functions & operands)})
        if variables := sorted(floating & operands):
            shared_uses[name] = variables
        if prototypes := [prototype(*parts) for parts in _CALL_PROTOTYPE.findall(found.body)]:
            indirect[name] = prototypes
    declared = {name: found for name, found in declared.items() if found.symbol.defined or name in used}
    code = DeviceCode(
        symbols={name: found.symbol._replace(addressed=name in taken) for name, found in declared.items()},
        calls=calls,
        address_taken=taken,
        indirect_calls=indirect,
        register_caps={name: found.cap for name, found in declared.items() if found.cap < NO_REGISTER_CAP},
        literals={
            name: 8 * count for name in functions & declared.keys() if (count := declared[name].body.count(" 0d"))
        },
        alignments={name: found.alignment for name, found in declared.items() if found.symbol.kind == "shared"},
        shared_owners={name: found.owner for name, found in declared.items() if found.owner},
        weak_bodies=_checksums((name for name, found in declared.items() if found.symbol.binding == "weak"), declared),
        virtual=target[0].number if (target := header(image.head(1024))) else 0,
        shared_uses=shared_uses,
    )
    return _with_constants(code, declared)


def read_detail(image: Region) -> DeviceDetail:
    declared = declarations(image)
    uses = {name: sorted(declared.keys() & words(found.body) - {name}) for name, found in declared.items()}
    literals = {name: [int(digits, 16) for digits in _DOUBLE.findall(found.body)] for name, found in declared.items()}
    return DeviceDetail({name: used for name, used in uses.items() if used}, literals)


def read_bodies(image: Region, wanted: Collection[str]) -> dict[str, int]:
    declared = declarations(image, wanted)
    return _checksums((name for name in wanted if name in declared and declared[name].symbol.defined), declared)


def read_math_marks(image: Region) -> list[bool]:
    """Which traces of fast math and of -fmad=false it shows."""
    text = image.whole()
    is_unfused = b"fma.rn" not in text and b"mul.rn.f" in text
    return [b".ftz.f32" in text, b"div.full" in text, b"sqrt.approx" in text, is_unfused]


def _with_constants(code: DeviceCode, declared: dict[str, Declaration]) -> DeviceCode:
    constants = [found for found in declared.values() if found.symbol.kind == "constant" and found.symbol.defined]
    size = 0
    for found in sorted(constants, key=lambda found: (-found.alignment, found.symbol.size)):
        size += -size % found.alignment + found.symbol.size
    alignment = max((found.alignment for found in constants), default=1)
    names = [found.name for found in constants]
    return code._replace(constants=names, constant_size=size, constant_alignment=alignment)


def _checksums(names: Iterable[str], declared: dict[str, Declaration]) -> dict[str, int]:
    """Local names differ from file to file, so a local variable counts by its value."""

    @cache
    def stand_in(word: str) -> str:
        if word not in declared or declared[word].symbol.binding != "local":
            return word.partition("$")[0] or word
        return "local" if declared[word].symbol.kind in CODE else str(crc32(_value(declared[word])))

    @cache
    def stable(token: str) -> str:
        return _UNSTABLE.sub("", WORD.sub(lambda word: stand_in(word[0]), token))

    return {name: crc32("".join(map(stable, declared[name].body.split())).encode(errors="replace")) for name in names}


def _value(variable: Declaration) -> bytes:
    if variable.alignment == 1 and variable.symbol.size <= LONGEST_MESSAGE and _BYTES.fullmatch(variable.body):
        return without_folders(bytes(int(number) & 0xFF for number in re.findall(r"\d+", variable.body)))
    return variable.body.encode(errors="replace")
