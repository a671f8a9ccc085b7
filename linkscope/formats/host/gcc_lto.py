"""The symbols of an object that GCC compiled with -flto, whose ordinary symbol table may be empty.

Each record of `.gnu.lto_.symtab` is a name, the name of its COMDAT group, a kind, a visibility, and 12 further
bytes. Since GCC 10, `.gnu.lto_.ext_symtab` follows with a version byte and two bytes for each record, of which the
first is its type.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, repeat
from sys import intern

from linkscope.formats.elf import Elf
from linkscope.formats.facts import HostSymbols
from linkscope.formats.region import text_of
from linkscope.regex import regex

_MARK = "__gnu_lto_slim"  # the one symbol that the ordinary table still defines

_RECORD = regex(r"(?P<name>[^\0]*)\0(?P<group>[^\0]*)\0(?P<kind>.)(?P<visibility>.).{12}", re.DOTALL)
_DEFINED, _WEAK, _UNDEFINED, _COMMON = "\0", "\1", "\2", "\4"
_MARKS = {"GOMP_parallel": rb"GOMP_", "__atomic_load_16": rb"__(?:atomic|sync)_[a-z_]+_16"}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_MOST_EXPANSION = 32
_HIDDEN = "\2\3"
_PIC_OPTION = regex(r"'(-f(?:pic|PIC|pie|PIE))'")
_UNKNOWN_TYPE, _VARIABLE_TYPE = 0, 2


def with_intermediate_code(ordinary: HostSymbols, elf: Elf) -> HostSymbols:
    options = elf.named(".gnu.lto_.opts")
    if not options and _MARK not in ordinary.common:
        return ordinary
    symbols = _with_records(ordinary, elf) if _MARK in ordinary.common else ordinary
    return symbols._replace(
        is_intermediate=True,
        intermediate_options=_pic_options(text_of(b"".join(map(elf.data, options)))),
        late_calls=_late_calls(elf) if symbols.has_no_machine_code else (),
        has_top_level_asm=bool(elf.starting_with(".gnu.lto_.asm")),
    )


def _pic_options(options: str) -> list[str]:
    """GCC lists its own defaults before the -m options, and there it writes -fPIC for what is really -fPIE."""
    defaults, _, given = options.partition("'-m")
    return _PIC_OPTION.findall(given) or ["-fPIE" for _ in _PIC_OPTION.findall(defaults)]


def _late_calls(elf: Elf) -> list[str]:
    """The table leaves out GCC's built-in functions, but their names are among the compressed declarations."""
    declarations = [_unpacked(elf.data(index)) for index in elf.starting_with(".gnu.lto_.decls")]
    return ["memcpy"] + [
        symbol for symbol, mark in _MARKS.items() if any(text is None or re.search(mark, text) for text in declarations)
    ]


def _unpacked(packed: bytes) -> bytes | None:
    """None if it is too large, or packed in another way."""
    import zlib

    import cramjam

    limit = _MOST_EXPANSION * len(packed)
    try:
        if not packed.startswith(_ZSTD_MAGIC):
            return zlib.decompressobj().decompress(packed, limit)
        buffer = bytearray(limit)
        return bytes(buffer[: cramjam.zstd.decompress_into(packed, buffer)])
    except (zlib.error, cramjam.DecompressionError):
        return None


def _with_records(ordinary: HostSymbols, elf: Elf) -> HostSymbols:
    strong, weak, common, undefined, hidden, not_exported, variables = [], [], [], [], [], [], []
    for record, symbol_type in zip(_records(elf), chain(_types(elf), repeat(_UNKNOWN_TYPE))):
        name, kind, is_hidden = intern(record["name"]), record["kind"], record["visibility"] in _HIDDEN
        if kind == _UNDEFINED:
            undefined.append(name)
            hidden += [name] if is_hidden else []
        elif kind == _DEFINED and not record["group"]:
            strong.append(name)
            variables += [name] if symbol_type == _VARIABLE_TYPE else []
        elif kind in (_DEFINED, _WEAK, _COMMON):
            weak.append(name)
            common += [name] if kind == _COMMON else []
        if is_hidden and kind in (_DEFINED, _WEAK, _COMMON):
            not_exported.append(name)
    return ordinary._replace(
        strong=strong,
        weak=weak,
        common=common,
        undefined=undefined,
        hidden=hidden,
        not_exported=not_exported,
        variables=variables,
        has_no_machine_code=True,
    )


def _records(elf: Elf) -> Iterator[re.Match[str]]:
    """`ld -r` leaves one table for each of its inputs."""
    for index in elf.starting_with(".gnu.lto_.symtab"):
        table, position = text_of(elf.data(index)), 0
        while record := _RECORD.match(table, position):
            yield record
            position = record.end()


def _types(elf: Elf) -> bytes:
    return b"".join(elf.data(index)[1::2] for index in elf.starting_with(".gnu.lto_.ext_symtab"))
