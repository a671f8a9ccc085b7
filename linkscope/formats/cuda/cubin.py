"""Machine code for one target.

A cubin is an ELF file with a section for each function. Symbols carry their memory space in `st_other`. NVIDIA's own
sections add what nvlink checks: a call graph, prototypes, and attributes such as register counts.
"""

from __future__ import annotations

import re
import struct
from array import array
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import compress, count, filterfalse
from operator import and_, not_
from sys import intern

from linkscope.errors import FormatError
from linkscope.formats import elf
from linkscope.formats.counts import Counts
from linkscope.formats.cuda.bodies import SHT_LITERALS, Bodies
from linkscope.formats.facts import CODE, NO_REGISTER_CAP, Binding, DeviceCode, DeviceDetail, Kind, Symbol
from linkscope.formats.region import Region, own_strings_at, reused, strings_at, text_of
from linkscope.model.targets import Target

_SHT_INFO, _SHT_CALLGRAPH, _SHT_PROTOTYPE = 0x70000000, 0x70000001, 0x70000002
_SHT_PARAMETERS, _SHT_CONSTANTS, _SHT_NOTE = 0x70000064, 0x70000067, 7
_SHF_SECOND_COPY = 0x10000000  # sm_100 and later describe everything twice
_STT_VARIABLE = 13
_KERNEL, _MANAGED, _SPACE, _INTERNAL = 0x10, 0x04, 0xE0, 0x01
_SHARED, _CONSTANT, _RESERVED = 0x40, 0x80, 0xA0
_SPACES: dict[int, Kind] = {_SHARED: "shared", _CONSTANT: "constant"}
_BINDINGS: dict[int, Binding] = {elf.STB_LOCAL: "local", elf.STB_WEAK: "weak"}
_CALLS, _ADDRESS_TAKEN, _INDIRECT_CALLS = -1, -2, -3
_REGISTER_CAP, _ACCELERATED = 0x1B, 9
_ATTRIBUTE = struct.Struct("<BBH")
# Attribute 0x2F with its eight bytes. As a number its head is 536,324, which is larger than any stack frame.
_REGISTER_COUNT = re.compile(rb"\x04\x2f\x08\x00(.{8})", re.DOTALL)
_TOOL_NOTE = re.compile(r"release (\d{1,3})\.(\d{1,3}).{0,256}?\0(-[^\0]*)", re.DOTALL)
# For `bytes.translate`, which picks rows out of a column of the symbol table with no Python code per row.
_TYPES = bytes(info & 0xF in (elf.STT_FUNC, _STT_VARIABLE) for info in range(256))
_OTHERS = bytes(not other & _INTERNAL and other & _SPACE != _RESERVED for other in range(256))
_KERNELS = bytes(other & _KERNEL for other in range(256))
_VARIABLES = bytes(other & _SPACE for other in range(256))


def target_of(cubin: elf.Elf) -> Target:
    if cubin.ident[8] < 8:
        return Target(_sm_number(cubin), "a" if cubin.flags & 0x800 else "")
    accelerated = any(_attribute(cubin.data(index), _ACCELERATED, 0) == 1 for index in cubin.named(".nv.compat"))
    return Target(_sm_number(cubin), "a" if cubin.flags & 8 or accelerated else "")


def _sm_number(cubin: elf.Elf) -> int:
    return int(cubin.flags if cubin.ident[8] < 8 else cubin.flags >> 8) & 0xFF


def read(image: Region, known: Collection[str] = ()) -> DeviceCode:
    """`known` has the names that were read from the same object before."""
    return _Cubin(image, known).code()


def read_detail(image: Region) -> DeviceDetail:
    cubin = _Cubin(image)
    defined = {row: name for row, name in cubin.names.items() if cubin.table.sections[row]}
    banks = {cubin.names[cubin.owner(index)]: cubin.elf.data(index) for index in cubin.sections(SHT_LITERALS)}
    return DeviceDetail(
        uses={name: used for row, name in defined.items() if (used := cubin.bodies.uses(row))},
        literals={name: array("Q", bank + bytes(-len(bank) % 8)).tolist() for name, bank in banks.items()},
    )


def read_bodies(image: Region, wanted: Collection[str]) -> dict[str, int]:
    cubin = _Cubin(image)
    rows = {name: row for row, name in cubin.names.items() if name in wanted}
    return {name: cubin.bodies.checksum(row) for name, row in rows.items() if cubin.table.sections[row]}


def _attribute(data: bytes, wanted: int, default: int) -> int:
    """One of the attributes that are a plain number."""
    position = 0
    while position < len(data):
        form, attribute, value = _ATTRIBUTE.unpack_from(data, position)
        if attribute == wanted and form != 4:
            return int(value)
        position += 4 + value if form == 4 else 4
    return default


def _parameter_base(number: int) -> int:
    """The driver's own data comes first in the bank that holds a kernel's parameters."""
    return 0x140 if number < 70 else 0x160 if number < 90 else 0x210 if number < 100 else 0x380


@lru_cache(maxsize=1 << 14)
def _symbol(info: int, other: int, section: int, size: int, prototype: str) -> Symbol:
    kind: Kind = _SPACES.get(other & _SPACE, "global")
    if info & 0xF == elf.STT_FUNC:
        kind = "kernel" if other & _KERNEL else "function"
    binding: Binding = _BINDINGS.get(info >> 4, "strong")
    if section == elf.SHN_COMMON and kind not in CODE:  # ptxas also writes it for a real section of that number
        binding = "common"
    return Symbol(kind, binding if section else "declared", size, bool(other & _MANAGED), prototype)


class _Cubin:
    def __init__(self, image: Region, known: Collection[str] = ()) -> None:
        if image.head(len(elf.MAGIC)) != elf.MAGIC:
            raise FormatError("a cubin in it is not ELF")
        self.elf = elf.Elf(image)
        table = self.elf.symbols()
        if table is None or self.elf.machine != elf.EM_CUDA:
            raise FormatError("a cubin in it is corrupt")
        self.table = table
        self.rows = list(compress(count(), map(and_, table.infos.translate(_TYPES), table.others.translate(_OTHERS))))
        names = own_strings_at(table.strings, list(map(table.name_offsets.__getitem__, self.rows)))
        self.names = dict(zip(self.rows, reused(names, known)))
        # Only these recur in other files. Sharing every name would double the time that the cache takes to load.
        for row in self.rows:
            if table.infos[row] >> 4 == elf.STB_WEAK or not table.sections[row]:
                self.names[row] = intern(self.names[row])
        self.bodies = Bodies(self.elf, table, self.names)

    def sections(self, section_type: int) -> list[int]:
        flags = self.elf.section_flags
        return [index for index in self.elf.of_type(section_type) if not flags[index] & _SHF_SECOND_COPY]

    def pairs(self, section_type: int) -> tuple[list[int], list[int]]:
        words = memoryview(b"".join(map(self.elf.data, self.sections(section_type)))).cast("i")
        if len(words) % 2:
            raise FormatError("its call graph is corrupt")
        return words[0::2].tolist(), words[1::2].tolist()

    def owner(self, section: int) -> int:
        """The function that a section belongs to, as a symbol index."""
        return self.elf.infos[self.elf.infos[section]] & 0xFFFFFF

    def prototypes(self, offsets: list[int]) -> Iterator[str]:
        distinct = list(set(offsets))
        spelled = (text.partition("|")[0] for text in strings_at(self.table.strings, distinct))
        return map(dict(zip(distinct, spelled)).__getitem__, offsets)

    def code(self) -> DeviceCode:
        symbols, graph, names = self.symbols(), self.call_graph(), self.names
        weak = [row for row in self.rows if self.table.infos[row] >> 4 == elf.STB_WEAK and self.table.sections[row]]
        release, virtual, options = self.origin()
        for name, prototypes in graph[_ADDRESS_TAKEN].items():
            symbols[name] = symbols[name]._replace(prototype=prototypes[0], addressed=True)
        code = DeviceCode(
            symbols=symbols,
            calls=graph[_CALLS],
            address_taken={name: prototypes[0] for name, prototypes in graph[_ADDRESS_TAKEN].items()},
            indirect_calls=graph[_INDIRECT_CALLS],
            literals={names[self.owner(index)]: self.elf.sizes[index] for index in self.sections(SHT_LITERALS)},
            weak_bodies={names[row]: self.bodies.checksum(row) for row in weak},
            release=release,
            virtual=virtual,
            abi=self.elf.ident[8],
            options=options,
        )
        return self.with_layout(self.with_registers(code))

    def symbols(self) -> dict[str, Symbol]:
        _, _, infos, others, sections, _, sizes = self.table
        functions, offsets = self.pairs(_SHT_PROTOTYPE)
        prototypes = dict(zip(functions, self.prototypes(offsets)))
        base = _parameter_base(_sm_number(self.elf))
        parameters = {self.owner(index): self.elf.sizes[index] - base for index in self.sections(_SHT_PARAMETERS)}
        return {
            name: _symbol(
                infos[row],
                others[row],
                sections[row] if sections[row] == elf.SHN_COMMON else sections[row] and 1,
                parameters.get(row, 0) if infos[row] & 0xF == elf.STT_FUNC else sizes[row],
                prototypes.get(row, ""),
            )
            for row, name in self.names.items()
        }

    def call_graph(self) -> dict[int, dict[str, list[str]]]:
        lists: dict[int, dict[str, list[str]]] = {-marker: {} for marker in range(1, 4)}
        functions, others = self.pairs(_SHT_CALLGRAPH)
        name_of = self.names.__getitem__
        markers = list(compress(count(), map(not_, functions)))
        for start, end in zip(markers, [*markers[1:], len(functions)]):
            if (table := lists.get(others[start])) is not None:
                column = others[start + 1 : end]
                items = map(name_of, column) if others[start] == _CALLS else self.prototypes(column)
                for function, item in zip(map(name_of, functions[start + 1 : end]), items):
                    table.setdefault(function, []).append(item)
        return lists

    def with_registers(self, code: DeviceCode) -> DeviceCode:
        indexes = self.sections(_SHT_INFO)
        of_text = dict(zip(map(self.elf.infos.__getitem__, indexes), indexes))
        caps = {
            name: cap
            for row in compress(count(), self.table.others.translate(_KERNELS))
            if (name := self.names.get(row)) and (name in code.calls or name in code.indirect_calls)
            if (text := self.table.sections[row]) and text in of_text
            if (cap := _attribute(self.elf.data(of_text[text]), _REGISTER_CAP, NO_REGISTER_CAP)) < NO_REGISTER_CAP
        }
        general = b"".join(map(self.elf.data, filterfalse(self.elf.infos.__getitem__, indexes)))
        words = memoryview(b"".join(_REGISTER_COUNT.findall(general))).cast("I")
        registers = Counts(tuple(map(self.names.__getitem__, words[0::2])), bytes(words[1::2].tolist()))
        return code._replace(registers=registers, register_caps=caps)

    def with_layout(self, code: DeviceCode) -> DeviceCode:
        alignments, owners, constants, floating = {}, {}, [], set()
        table, banks = self.table, self.sections(_SHT_CONSTANTS)
        in_banks = set(banks)
        for row in filter(self.names.__contains__, compress(count(), table.others.translate(_VARIABLES))):
            section, name = table.sections[row], self.names[row]
            if table.others[row] & _SPACE == _SHARED:
                if section:
                    alignments[name] = table.values[row] or 1
                if section and self.elf.infos[section]:
                    owners[name] = self.names[self.owner(section)]
                else:
                    floating.add(row)
            elif section in in_banks:
                constants.append(name)
        return code._replace(
            alignments=alignments,
            shared_owners=owners,
            shared_uses=self.users_of(floating) if floating else {},
            constants=constants,
            constant_size=self.elf.sizes[banks[0]] if banks else 0,
            constant_alignment=self.elf.alignments[banks[0]] or 1 if banks else 1,
        )

    def users_of(self, variables: set[int]) -> dict[str, list[str]]:
        return {
            name: [self.names[variable] for variable in dict.fromkeys(filter(variables.__contains__, targets))]
            for row, name in self.names.items()
            if self.table.infos[row] & 0xF == elf.STT_FUNC and self.table.sections[row]
            if not variables.isdisjoint(targets := self.bodies.targets(row))
        }

    def origin(self) -> tuple[int, int, str]:
        """The toolkit's release, the virtual target and the options of ptxas."""
        if self.elf.ident[8] < 8:
            return self.elf.version, self.elf.flags >> 16 & 0xFF, ""
        release, virtual, options = 0, 0, ""
        for note in map(self.elf.data, self.sections(_SHT_NOTE)):
            if found := _TOOL_NOTE.search(text_of(note)):
                release, options = int(found[1]) * 10 + int(found[2]), found[3].strip()
            else:
                virtual = int.from_bytes(note[26:28], "little")
        return release, virtual, options
