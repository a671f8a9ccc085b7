"""ELF64 section and symbol tables, for host objects and cubins alike.

A build has millions of table rows, so each table is read as columns, which costs no Python code per row.
"""

from __future__ import annotations

import struct
from functools import cached_property
from itertools import compress, count
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.facts import HostSymbols
from linkscope.formats.region import Region, strings_at, text_of

MAGIC = b"\x7fELF"
ET_REL, ET_DYN = 1, 3
EM_CUDA = 190
SHT_SYMTAB, SHT_RELA, SHT_REL, SHT_DYNSYM, SHT_SYMTAB_SHNDX = 2, 4, 9, 11, 18
STB_LOCAL, STB_GLOBAL, STB_WEAK, STB_GNU_UNIQUE = 0, 1, 2, 10
STT_OBJECT, STT_FUNC, STT_FILE, STT_COMMON, STT_TLS = 1, 2, 4, 5, 6
# A file can have a real section 0xFFF2, so the reserved numbers are moved out of the way.
_MOVED = 1 << 32
SHN_UNDEF, SHN_COMMON, SHN_XINDEX = 0, _MOVED + 0xFFF2, 0xFFFF

_SHN_LARGE_COMMON = _MOVED + 0xFF02
_SHT_DYNAMIC, _DT_NEEDED = 6, 1
_SHF_GROUP = 0x200
_STV_HIDDEN = 2
_HEADER = struct.Struct("<16sHHI16xQI6xHHH")
_FIRST_SECTION = struct.Struct("<32xQI")
_SECTION_SIZE, _SYMBOL_SIZE = 64, 24
# For `bytes.translate`, which picks rows out of a column.
_RESERVED = bytes(high_byte == 0xFF for high_byte in range(256))
_WEAK = bytes(info >> 4 == STB_WEAK for info in range(256))
_DATA = bytes(info & 0xF in (STT_OBJECT, STT_COMMON, STT_TLS) for info in range(256))
_GLOBAL = bytes(info >> 4 not in (STB_LOCAL, STB_WEAK) for info in range(256))


class SymbolTable(NamedTuple):
    strings: str
    name_offsets: list[int]
    infos: bytes
    others: bytes
    sections: list[int]
    values: memoryview
    sizes: memoryview

    def names(self, indexes: list[int]) -> list[str]:
        return strings_at(self.strings, list(map(self.name_offsets.__getitem__, indexes)))


class Elf:
    def __init__(self, region: Region) -> None:
        self.region = region
        header = region.unpack(_HEADER)
        self.ident, self.type, self.machine, self.version, start, self.flags, entry_size, total, names = header
        if self.ident[4:6] != b"\2\1":
            raise FormatError("only 64-bit little-endian ELF can be read")
        if not start or entry_size != _SECTION_SIZE:
            raise FormatError("its section table is missing or corrupt")
        if not total or names == SHN_XINDEX:
            many, far_names = region.unpack(_FIRST_SECTION, start)
            total, names = total or many, far_names if names == SHN_XINDEX else names
        table = memoryview(region.read(start, total * _SECTION_SIZE))
        words, longs = table.cast("I"), table.cast("Q")
        self._names_section: int = names
        self._name_offsets = words[0::16]
        self.types: list[int] = words[1::16].tolist()
        self.links, self.infos = words[10::16], words[11::16]
        self.section_flags, self.offsets = longs[1::8], longs[3::8]
        self.sizes, self.alignments = longs[4::8], longs[6::8]

    def section(self, index: int) -> Region:
        return self.region.part(self.offsets[index], self.sizes[index])

    def data(self, index: int) -> bytes:
        return self.region.read(self.offsets[index], self.sizes[index])

    def of_type(self, section_type: int) -> list[int]:
        return self._by_type.get(section_type, [])

    @cached_property
    def _by_type(self) -> dict[int, list[int]]:
        indexes: dict[int, list[int]] = {section_type: [] for section_type in set(self.types)}
        for index, section_type in enumerate(self.types):
            indexes[section_type].append(index)
        return indexes

    @cached_property
    def _section_names(self) -> tuple[bytes, bytes]:
        """The table, and each name's second letter, which tells NVIDIA's few sections from a compiler's thousands."""
        table = self.data(self._names_section)
        return table, bytes(map((table[1:] + b"\0").__getitem__, self._name_offsets))

    def named(self, name: str) -> list[int]:
        return self.starting_with(name + "\0")

    def starting_with(self, prefix: str) -> list[int]:
        (table, letters), start = self._section_names, prefix.encode()
        found, index = [], -1
        while (index := letters.find(start[1], index + 1)) >= 0:
            if table.startswith(start, self._name_offsets[index]):
                found.append(index)
        return found

    def symbols(self, section_type: int = SHT_SYMTAB) -> SymbolTable | None:
        if section_type not in self.types:
            return None
        index = self.types.index(section_type)
        rows = self.data(index)
        if len(rows) % _SYMBOL_SIZE:
            raise FormatError("its symbol table is corrupt")
        view = memoryview(rows)
        sections = view.cast("H")[3::12].tolist()
        if reserved := list(compress(count(), rows[7::24].translate(_RESERVED))):
            extension = self.data(self.types.index(SHT_SYMTAB_SHNDX)) if SHN_XINDEX in sections else b""
            far = memoryview(extension).cast("I")
            for row in reserved:
                sections[row] = far[row] if sections[row] == SHN_XINDEX else _MOVED + sections[row]
        strings, longs = text_of(self.data(self.links[index])), view.cast("Q")
        offsets = view.cast("I")[0::6].tolist()
        return SymbolTable(strings, offsets, rows[4::24], rows[5::24], sections, longs[1::3], longs[2::3])

    def relocations(self, index: int) -> tuple[memoryview, memoryview]:
        """Where each relocation of a section applies, and the index of its symbol."""
        view = memoryview(self.data(index))
        longs = 3 if self.types[index] == SHT_RELA else 2
        return view.cast("Q")[0::longs], view.cast("I")[3 :: 2 * longs]


def host_symbols(elf: Elf) -> HostSymbols:
    table = elf.symbols(SHT_SYMTAB if elf.type == ET_REL else SHT_DYNSYM)
    if table is None:
        return HostSymbols()
    strong, comdat, undefined, hidden = [], [], [], []
    weak = list(filter(table.sections.__getitem__, compress(count(), table.infos.translate(_WEAK))))
    for row in compress(count(), table.infos.translate(_GLOBAL)):
        info, section = table.infos[row], table.sections[row]
        if section == SHN_UNDEF:
            undefined.append(row)
            if table.others[row] & 3 == _STV_HIDDEN:
                hidden.append(row)
        elif section in (SHN_COMMON, _SHN_LARGE_COMMON):
            weak.append(row)
        elif info >> 4 == STB_GNU_UNIQUE or (section < len(elf.types) and elf.section_flags[section] & _SHF_GROUP):
            comdat.append(row)
        else:
            strong.append(row)
    source = table.names([table.infos.index(STT_FILE)])[0] if STT_FILE in table.infos else ""
    names = table.names
    variables = list(filter(table.infos.translate(_DATA).__getitem__, strong + comdat))
    return HostSymbols(
        strong=names(strong),
        weak=names(weak),
        comdat=names(comdat),
        undefined=names(undefined),
        hidden=names(hidden),
        compilation=source,
        needed=_needed(elf),
        variables=names(variables),
    )


def _needed(elf: Elf) -> list[str]:
    needed: list[str] = []
    for index in elf.of_type(_SHT_DYNAMIC)[:1] if elf.type == ET_DYN else ():
        offsets = [value for tag, value in struct.iter_unpack("<QQ", elf.data(index)) if tag == _DT_NEEDED]
        needed += strings_at(text_of(elf.data(elf.links[index])), offsets)
    return needed
