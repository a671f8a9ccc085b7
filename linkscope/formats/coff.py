"""Windows objects.

COFF has a header, a table of 40-byte sections, and a symbol table with the string table right behind it. `/bigobj`
files have a longer header and 32-bit section numbers. Whether a definition may repeat is a property of its section:
the section's own symbol carries a COMDAT selection in an auxiliary record.
"""

from __future__ import annotations

import re
import struct
from binascii import a2b_base64
from functools import cached_property
from typing import NamedTuple, Union

from linkscope.errors import FormatError
from linkscope.formats.facts import HostSymbols
from linkscope.formats.region import Region, text_of
from linkscope.formats.tables import strings_at
from linkscope.regex import regex

_NameOrOffset = Union[str, int]  # a name of more than eight bytes is an offset into the string table

_AMD64, _ARM64 = b"\x64\x86", b"\x64\xaa"
_ANONYMOUS = b"\0\0\xff\xff"  # starts every file that has no ordinary header; a version follows
_IMPORT_STUB = _ANONYMOUS + b"\0\0"
_BIGOBJ_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_CLASS_FIELD, _OPTIONAL_HEADER_SIZE_FIELD = slice(12, 28), slice(16, 18)

_HEADER, _BIG_HEADER = struct.Struct("<2xH4xII4x"), struct.Struct("<44xIII")
_SYMBOL, _BIG_SYMBOL = struct.Struct("<8sIH2xBB"), struct.Struct("<8sII2xBB")
_SECTION = struct.Struct("<8s8xII12xI")
_IMPORT_HEADER = struct.Struct("<18xH")
_IMPORT_TYPE_MASK, _IMPORT_CODE = 3, 0

_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105  # storage classes
_CONTAINS_CODE, _LINK_COMDAT = 0x20, 0x1000  # section flags
_FAIL_IF_MISMATCH = regex(r'(?i)[/-]FAILIFMISMATCH:(?:"([^"]*)"|([^\s\0]+))')
_SELECTION_OFFSET, _SELECT_NO_DUPLICATES = 14, 1


class _CoffSection(NamedTuple):
    name: bytes
    size: int
    start: int
    flags: int


def is_object(head: bytes) -> bool:
    if head.startswith((_AMD64, _ARM64)) and head[_OPTIONAL_HEADER_SIZE_FIELD] == b"\0\0":
        return True
    return head[_CLASS_FIELD] == _BIGOBJ_CLASS


def is_import_stub(head: bytes) -> bool:
    return head.startswith(_IMPORT_STUB)


def imported_symbols(stub: Region) -> HostSymbols:
    """A member of an import library: a header, then the name of one symbol of a DLL."""
    (kind,) = stub.unpack(_IMPORT_HEADER)
    name = text_of(stub.rest(_IMPORT_HEADER.size).whole()).partition("\0")[0]
    is_code = kind & _IMPORT_TYPE_MASK == _IMPORT_CODE
    return HostSymbols(weak=[f"__imp_{name}", name] if is_code else [f"__imp_{name}"])


def is_intermediate_code(head: bytes) -> bool:
    """What `/GL` writes: only MSVC can read it."""
    return head.startswith(_ANONYMOUS) and not is_object(head) and not is_import_stub(head)


def _section_name(field: bytes) -> _NameOrOffset:
    """An offset is spelled `/123`, or in base 64 after `//` if that would not fit."""
    field = field.rstrip(b"\0")
    if field.startswith(b"/") and field[1:].isdigit():
        return int(field[1:])
    if field.startswith(b"//") and re.fullmatch(rb"[A-Za-z0-9+/]+", field):
        return int.from_bytes(a2b_base64(field[2:].rjust(8, b"A")), "big")
    return text_of(field)


def _symbol_name(field: bytes) -> _NameOrOffset:
    if field.startswith(b"\0\0\0\0"):
        return int.from_bytes(field[4:], "little")
    return text_of(field).rstrip("\0")


class Coff:
    def __init__(self, region: Region) -> None:
        self.region = region
        is_big = region.head(len(_ANONYMOUS)) == _ANONYMOUS
        header = _BIG_HEADER if is_big else _HEADER
        self._symbol = _BIG_SYMBOL if is_big else _SYMBOL
        section_count, self._symbols_start, symbol_count = region.unpack(header)
        self._symbols_size = symbol_count * self._symbol.size
        table = region.read(header.size, section_count * _SECTION.size)
        self._sections = list(map(_CoffSection._make, _SECTION.iter_unpack(table)))

    def named(self, name: str) -> list[int]:
        return [index for index, found in enumerate(self._section_names) if found == name]

    def section(self, index: int) -> Region:
        section = self._sections[index]
        return self.region.part(section.start, section.size)

    def host_symbols(self) -> HostSymbols:
        strong, weak, comdat, undefined, variables = [], [], [], [], []
        repeatable_sections: set[int] = set()
        flags = {number: section.flags for number, section in enumerate(self._sections, 1)}
        table = self.region.read(self._symbols_start, self._symbols_size)
        position = 0
        while position < len(table):
            field, value, section, storage, auxiliary_count = self._symbol.unpack_from(table, position)
            auxiliary = position + self._symbol.size
            position = auxiliary + auxiliary_count * self._symbol.size
            if position > len(table):
                raise FormatError("its symbol table is corrupt")
            if storage == _STATIC and auxiliary_count and not value:  # the section's own symbol
                is_comdat = flags.get(section, 0) & _LINK_COMDAT
                if is_comdat and table[auxiliary + _SELECTION_OFFSET] > _SELECT_NO_DUPLICATES:
                    repeatable_sections.add(section)
            elif storage == _EXTERNAL and section:
                name = _symbol_name(field)
                if section in repeatable_sections:
                    comdat.append(name)
                else:
                    strong.append(name)
                if section in flags and not flags[section] & _CONTAINS_CODE:
                    variables.append(name)
            elif storage == _EXTERNAL and not value:
                undefined.append(_symbol_name(field))
            elif storage in (_EXTERNAL, _WEAK_EXTERNAL):  # a value without a section makes a common symbol
                weak.append(_symbol_name(field))
        return HostSymbols(
            strong=self._spelled_out(strong),
            weak=self._spelled_out(weak),
            comdat=self._spelled_out(comdat),
            undefined=self._spelled_out(undefined),
            variables=self._spelled_out(variables),
            required_settings=[quoted or bare for quoted, bare in _FAIL_IF_MISMATCH.findall(self._directives)],
            has_other_directives=bool(_FAIL_IF_MISMATCH.sub("", self._directives).strip(" \0")),
        )

    @cached_property
    def _directives(self) -> str:
        """Options for the linker, such as those that `#pragma detect_mismatch` leaves in the object."""
        return " ".join(text_of(self.section(index).whole()) for index in self.named(".drectve"))

    @cached_property
    def _strings(self) -> str:
        """The string table starts with its own size."""
        start = self._symbols_start + self._symbols_size
        size = int.from_bytes(self.region.read(start, 4), "little")
        return text_of(self.region.read(start, size))

    @cached_property
    def _section_names(self) -> list[str]:
        return self._spelled_out([_section_name(section.name) for section in self._sections])

    def _spelled_out(self, names: list[_NameOrOffset]) -> list[str]:
        long_names = iter(strings_at(self._strings, [name for name in names if isinstance(name, int)]))
        return [next(long_names) if isinstance(name, int) else name for name in names]
