"""Which sections of an ELF object refer to which, for telling what the linker keeps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from linkscope.formats import elf
from linkscope.formats.elf import Elf, SymbolTable
from linkscope.formats.host.facts import SectionGraph
from linkscope.formats.region import Region
from linkscope.formats.tables import column, rows_where

_SHT_INIT_ARRAY, _SHT_FINI_ARRAY, _SHT_PREINIT_ARRAY, _SHT_GROUP = 14, 15, 16, 17
_SHF_EXECINSTR, _SHF_GNU_RETAIN = 0x4, 0x200000
_KEPT_TYPES = (_SHT_INIT_ARRAY, _SHT_FINI_ARRAY, _SHT_PREINIT_ARRAY, elf.SHT_NOTE)
_KEPT_PREFIXES = (".init\0", ".fini\0", ".ctors", ".dtors")


def read(region: Region) -> SectionGraph:
    file = Elf(region)
    table = file.symbols()
    if table is None:
        return SectionGraph({}, {}, {}, {}, (), (), (), {})
    global_rows = list(rows_where(table.bindings))
    name_of = dict(zip(global_rows, table.names(global_rows)))

    symbols_used, sections_used = {}, {}
    for section, rows in _rows_used(file, table).items():
        symbols_used[section] = [name_of[row] for row in rows if row in name_of]
        sections_used[section] = [table.sections[row] for row in rows if row not in name_of]
    group_of = {}
    for index in file.of_type(_SHT_GROUP):
        _flags, *members = column(file.data(index), 4, 0, "I").tolist() or [0]
        table.check_rows([file.infos[index]])
        (signature,) = table.names([file.infos[index]])
        for member in members:  # a group is kept as a whole
            group_of[member] = signature
            sections_used[member] = sections_used.get(member, []) + members[:1]
        if members:
            sections_used[members[0]] += members
    return SectionGraph(
        section_of={name: table.sections[row] for row, name in name_of.items() if table.sections[row]},
        symbols_used=symbols_used,
        sections_used=sections_used,
        group_of=group_of,
        allocated=[index for index, flags in enumerate(file.section_flags) if flags & elf.SHF_ALLOC],
        always_kept=_always_kept(file),
        personalities=[name_of[row] for row in _unwind_rows(file) if _is_personality(row, file, table)],
        by_c_name=file.c_named_sections(),
    )


def _rows_used(file: Elf, table: SymbolTable) -> dict[int, set[int]]:
    used: dict[int, set[int]] = defaultdict(set)
    unwind_tables = file.named(".eh_frame")
    for index in file.of_type(elf.SHT_RELA):
        section = file.checked(file.infos[index])
        if file.section_flags[section] & elf.SHF_ALLOC or section in unwind_tables:
            rows = file.relocated_symbols(index)
            table.check_rows(rows)
            if section not in unwind_tables:
                used[section].update(rows)
    _add_exception_tables(_unwind_rows(file), file, table, used)
    return used


def _unwind_rows(file: Elf) -> list[int]:
    relocations = file.by_info(file.of_type(elf.SHT_RELA))
    indexes = [relocations[section] for section in file.named(".eh_frame") if section in relocations]
    return [row for index in indexes for row in file.relocated_symbols(index)]


def _is_code(row: int, file: Elf, table: SymbolTable) -> bool:
    section = table.sections[row]
    return section < len(file.types) and bool(file.section_flags[section] & _SHF_EXECINSTR)


def _is_personality(row: int, file: Elf, table: SymbolTable) -> bool:
    """For a symbol that the unwind table refers to."""
    return table.bindings[row] != elf.STB_LOCAL and not _is_code(row, file, table)


def _add_exception_tables(rows: Iterable[int], file: Elf, table: SymbolTable, used: dict[int, set[int]]) -> None:
    """The unwind table keeps no function. But a function keeps its exception table and the personality routine.

    The relocations name the personality routine, then each function, followed by its exception table if it has one.
    """
    function_section, personalities = elf.SHN_UNDEF, []
    for row in rows:
        if _is_code(row, file, table):
            function_section = table.sections[row]
        elif _is_personality(row, file, table):
            personalities.append(row)
        else:
            used[function_section].update((row, *personalities))


def _always_kept(file: Elf) -> list[int]:
    kept = [index for section_type in _KEPT_TYPES for index in file.of_type(section_type)]
    kept += [index for prefix in _KEPT_PREFIXES for index in file.starting_with(prefix)]
    return kept + [index for index, flags in enumerate(file.section_flags) if flags & _SHF_GNU_RETAIN]
