"""Checksums that tell whether two cubins hold the same definition.

Equal code bytes prove too little: a `double` literal lies in a bank of its own, and a string or a callee is only a
relocation. So those count too. A global target counts by its name, and a local one by its own checksum, because local
names differ from file to file.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from zlib import crc32

from linkscope.formats import elf

SHT_LITERALS = 0x70000066
LONGEST_MESSAGE = 4096

_SHT_WITHOUT_BYTES = (8, 0x70000007, 0x7000000A)
_MAX_DEPTH = 100
_SOURCE_FOLDER = rb"(?<![^\s\0'\"(\[])[^\s\0'\"(\[]*[/\\](?=[\w+-]+\.(?:cuh?|[ch](?:[ch]|pp|xx)?|in[cl]|tpp)\b)"


def without_folders(data: bytes) -> bytes:
    """`assert` and `__FILE__` spell a header's path as each file happened to reach it."""
    return re.sub(_SOURCE_FOLDER, b"", data) if len(data) <= LONGEST_MESSAGE and b"." in data else data


class Bodies:
    def __init__(self, cubin: elf.Elf, table: elf.SymbolTable, names: dict[int, str]) -> None:
        self._elf, self._table, self._names = cubin, table, names
        self._plain, self._with_addends, self._literals = (
            dict(zip(map(cubin.infos.__getitem__, indexes), indexes))
            for indexes in map(cubin.of_type, (elf.SHT_REL, elf.SHT_RELA, SHT_LITERALS))
        )
        self._in_code: dict[int, list[int]] = {}
        self._in_data: dict[int, list[tuple[int, int]]] = {}
        self._checksums: dict[int, int] = {}  # of code, by section
        self._identities: dict[int, int] = {}
        self._depth = 0

    def uses(self, row: int) -> list[str]:
        targets = dict.fromkeys(self.targets(row))
        return [self._names[target] for target in targets if target in self._names and target != row]

    def checksum(self, row: int) -> int:
        cubin, table = self._elf, self._table
        section = table.sections[row]
        if section == elf.SHN_COMMON or cubin.types[section] in _SHT_WITHOUT_BYTES:
            return table.sizes[row]
        if table.infos[row] & 0xF != elf.STT_FUNC:
            data = cubin.section(section).read(table.values[row], table.sizes[row])
            is_local = table.infos[row] >> 4 == elf.STB_LOCAL
            return self._with_targets(row, crc32(without_folders(data) if is_local else data))
        if section not in self._checksums:
            checksum = crc32(cubin.data(section))
            if section in self._literals:
                checksum = crc32(cubin.data(self._literals[section]), checksum)
            if section in self._with_addends:
                addends = memoryview(cubin.data(self._with_addends[section])).cast("Q")[2::3]
                checksum = crc32(addends.tobytes(), checksum)
            self._checksums[section] = checksum
        return self._with_targets(row, self._checksums[section])

    def _with_targets(self, row: int, checksum: int) -> int:
        targets = self.targets(row)
        if not targets:
            return checksum
        identities = {target: self._identity(target).to_bytes(4, "little") for target in dict.fromkeys(targets)}
        return crc32(b"".join(map(identities.__getitem__, targets)), checksum)

    def targets(self, row: int) -> Sequence[int]:
        """The symbols that the relocations inside a definition name."""
        section = self._table.sections[row]
        if section not in self._plain and section not in self._with_addends:
            return ()
        if section in self._in_code:
            return self._in_code[section]
        tables = [tables[section] for tables in (self._plain, self._with_addends) if section in tables]
        if self._table.infos[row] & 0xF == elf.STT_FUNC:
            targets = self._in_code[section] = []
            for index in tables:
                targets += self._elf.relocations(index)[1].tolist()
            return targets
        if section not in self._in_data:
            self._in_data[section] = sorted(pair for index in tables for pair in zip(*self._elf.relocations(index)))
        pairs, start = self._in_data[section], self._table.values[row]
        inside = pairs[bisect_left(pairs, (start,)) : bisect_left(pairs, (start + self._table.sizes[row],))]
        return [target for _, target in inside]

    def _identity(self, row: int) -> int:
        identity = self._identities.get(row)
        if identity is None:
            identity = self._identities[row] = 0  # what a local function counts as within itself
            if row in self._names and self._table.infos[row] >> 4 != elf.STB_LOCAL:
                identity = crc32(self._names[row].partition("$")[0].encode(errors="replace"))
            elif row in self._names and self._depth < _MAX_DEPTH:
                self._depth += 1
                identity = self.checksum(row) & 0xFFFFFFFF
                self._depth -= 1
            self._identities[row] = identity
        return identity
