"""Windows objects.

COFF has a header, a table of 40-byte sections, and a symbol table with the string table right behind it. `/bigobj`
files have a longer header and 32-bit section numbers. Whether a definition may repeat is a property of its section:
the section's own symbol carries a COMDAT selection in an auxiliary record.
"""

from __future__ import annotations

import struct
from binascii import a2b_base64
from functools import cached_property

from linkscope.formats.facts import HostSymbols
from linkscope.formats.region import Region, strings_at, text_of

_MACHINES = (b"\x64\x86", b"\x64\xaa")
_ANONYMOUS = b"\0\0\xff\xff"
_BIGOBJ_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_HEADER, _BIG_HEADER = struct.Struct("<2xH4xII4x"), struct.Struct("<44xIII")
_SYMBOL, _BIG_SYMBOL = struct.Struct("<8sIH2xBB"), struct.Struct("<8sII2xBB")
_SECTION = struct.Struct("<8s8xII12xI")
_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105
_CONTAINS_CODE, _LINK_COMDAT = 0x20, 0x1000
_SELECTION_OFFSET, _SELECT_NO_DUPLICATES = 14, 1


def is_object(head: bytes) -> bool:
    return (head.startswith(_MACHINES) and head[16:18] == b"\0\0") or head[12:28] == _BIGOBJ_CLASS


def is_import_stub(head: bytes) -> bool:
    return head.startswith(_ANONYMOUS + b"\0\0")


def is_intermediate_code(head: bytes) -> bool:
    """What `/GL` writes: only MSVC can read it."""
    return head.startswith(_ANONYMOUS) and not is_object(head) and not is_import_stub(head)


def _section_name(field: bytes) -> int | str:
    """An offset into the string table is decimal, or in base 64 if that would not fit."""
    if field.startswith(b"//"):
        return int.from_bytes(a2b_base64(field[2:].rjust(8, b"A")), "big")
    return int(field[1:]) if field.startswith(b"/") and field[1:].isdigit() else text_of(field)


class Coff:
    def __init__(self, region: Region) -> None:
        self.region = region
        big = region.head(4) == _ANONYMOUS
        header, self._symbol = (_BIG_HEADER, _BIG_SYMBOL) if big else (_HEADER, _SYMBOL)
        count, self._symbols_start, self._symbol_count = region.unpack(header)
        self._sections = list(_SECTION.iter_unpack(region.read(header.size, count * _SECTION.size)))

    @cached_property
    def _strings(self) -> str:
        start = self._symbols_start + self._symbol_count * self._symbol.size
        return text_of(self.region.read(start, int.from_bytes(self.region.read(start, 4), "little")))

    @cached_property
    def _section_names(self) -> list[str]:
        return self._spelled_out([_section_name(field.rstrip(b"\0")) for field, *_ in self._sections])

    def _spelled_out(self, names: list[int | str]) -> list[str]:
        """A name of more than eight bytes is an offset into the string table."""
        long_names = iter(strings_at(self._strings, [name for name in names if isinstance(name, int)]))
        return [next(long_names) if isinstance(name, int) else name for name in names]

    def named(self, name: str) -> list[int]:
        return [index for index, found in enumerate(self._section_names) if found == name]

    def section(self, index: int) -> Region:
        _, size, start, _ = self._sections[index]
        return self.region.part(start, size)

    def host_symbols(self) -> HostSymbols:
        strong: list[int | str] = []
        weak: list[int | str] = []
        comdat: list[int | str] = []
        undefined: list[int | str] = []
        variables: list[int | str] = []
        repeatable: set[int] = set()
        table = self.region.read(self._symbols_start, self._symbol_count * self._symbol.size)
        position = 0
        while position < len(table):
            field, value, section, storage, extras = self._symbol.unpack_from(table, position)
            position += self._symbol.size
            name = int.from_bytes(field[4:], "little") if field[:4] == b"\0\0\0\0" else text_of(field).rstrip("\0")
            if storage == _STATIC and extras and not value and self._flags(section) & _LINK_COMDAT:
                if table[position + _SELECTION_OFFSET] > _SELECT_NO_DUPLICATES:
                    repeatable.add(section)
            elif storage == _WEAK_EXTERNAL:
                weak.append(name)
            elif storage == _EXTERNAL and not section:
                (weak if value else undefined).append(name)  # a value makes it a common symbol
            elif storage == _EXTERNAL:
                (comdat if section in repeatable else strong).append(name)
                if not self._flags(section) & _CONTAINS_CODE:
                    variables.append(name)
            position += extras * self._symbol.size
        names = self._spelled_out
        return HostSymbols(names(strong), names(weak), names(comdat), names(undefined), variables=names(variables))

    def _flags(self, section: int) -> int:
        return self._sections[section - 1][3] if 0 < section <= len(self._sections) else 0
