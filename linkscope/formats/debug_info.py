"""Where a symbol is defined, from the DWARF that `-G`, `-lineinfo` or a host `-g` leaves."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from linkscope.errors import FormatError
from linkscope.formats import elf
from linkscope.formats.region import Region

Lines = dict[str, tuple[str, int]]  # symbol to file and line

# PTX spells a letter beyond ASCII in octal, and ptxas takes the last backslash for the end of the folder.
_ESCAPED = rb"\\3[0-3][0-7][\\/]2[0-7]{2}|\\3[45][0-7](?:[\\/]2[0-7]{2}){2}|\\36[0-7](?:[\\/]2[0-7]{2}){3}"
_LINKAGE_NAMES = ("DW_AT_linkage_name", "DW_AT_MIPS_linkage_name", "DW_AT_name")
_DEFINITIONS = ("DW_TAG_subprogram", "DW_TAG_variable")
_SCOPES = ("DW_TAG_namespace", "DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_module")


def cubin_lines(region: Region) -> Lines:
    cubin, data = elf.Elf(region), region.whole()
    if cubin.named(".debug_info"):
        return _guarded(lambda: dict(_declared_lines(_dwarf(data, relocate=False))))
    if cubin.named(".debug_line"):
        return _guarded(lambda: dict(zip(_functions_with_lines(cubin), _first_lines(_dwarf(data, relocate=False)))))
    return {}


def host_lines(region: Region) -> Lines:
    if region.head(4) != elf.MAGIC or not elf.Elf(region).named(".debug_info"):
        return {}
    return _guarded(lambda: dict(_declared_lines(_dwarf(region.whole(), relocate=True))))


def _guarded(read: Callable[[], Lines]) -> Lines:
    from elftools.common.exceptions import DWARFError, ELFError
    from elftools.construct import ConstructError

    try:
        return read()
    except (DWARFError, ELFError, ConstructError, AssertionError, AttributeError, NotImplementedError) as error:
        raise FormatError("its debug information is corrupt") from error


def _dwarf(data: bytes, relocate: bool) -> Any:
    from elftools.elf.elffile import ELFFile

    parsed: Any = ELFFile(io.BytesIO(data))
    return parsed.get_dwarf_info(relocate_dwarf_sections=relocate, follow_links=False)


def _paths(program: Any, folder: bytes = b"") -> dict[int, str]:
    first = 0 if program["version"] >= 5 else 1
    folders = dict(enumerate(program["include_directory"], first))
    return {
        number: _unescaped(os.path.join(folder, folders.get(file.dir_index, b""), file.name))
        for number, file in enumerate(program["file_entry"], first)
    }


def _unescaped(path: bytes) -> str:
    def letter(found: re.Match[bytes]) -> bytes:
        return bytes(int(octal, 8) for octal in re.findall(rb"\d+", found[0]))

    return os.fsdecode(re.sub(_ESCAPED, letter, path))


def _declared_lines(dwarf: Any) -> Iterator[tuple[str, tuple[str, int]]]:
    for unit in dwarf.iter_CUs():
        top = unit.get_top_DIE()
        folder = top.attributes.get("DW_AT_comp_dir")
        paths = _paths(dwarf.line_program_for_CU(unit), folder.value if folder else b"")
        for entry in _outside_functions(top):
            attributes = entry.attributes
            if "DW_AT_specification" in attributes:  # a definition states only what differs from its declaration
                attributes = {**entry.get_DIE_from_attribute("DW_AT_specification").attributes, **attributes}
            name = next((attributes[key].value for key in _LINKAGE_NAMES if key in attributes), None)
            if name and "DW_AT_decl_line" in attributes and attributes["DW_AT_decl_file"].value in paths:
                yield (
                    os.fsdecode(name),
                    (paths[attributes["DW_AT_decl_file"].value], attributes["DW_AT_decl_line"].value),
                )


def _outside_functions(top: Any) -> Iterator[Any]:
    scopes = [top]
    for scope in scopes:
        for child in scope.iter_children():
            if child.tag in _SCOPES:
                scopes.append(child)
            elif child.tag in _DEFINITIONS and "DW_AT_declaration" not in child.attributes:
                yield child


def _functions_with_lines(cubin: elf.Elf) -> list[str]:
    """The line program has one sequence for each function, and its relocations name them."""
    table, (section, *_) = cubin.symbols(), cubin.named(".debug_line")
    tables = [
        index for kind in (elf.SHT_REL, elf.SHT_RELA) for index in cubin.of_type(kind) if cubin.infos[index] == section
    ]
    rows = [row for _, row in sorted(pair for index in tables for pair in zip(*cubin.relocations(index)))]
    return table.names([row for row in rows if table.infos[row] & 0xF == elf.STT_FUNC]) if table else []


def _first_lines(dwarf: Any) -> Iterator[tuple[str, int]]:
    # Without .debug_info there is no compilation unit to ask for its program.
    program = dwarf._parse_line_program_at_offset(0, dwarf.structs)
    paths, is_first = _paths(program), True
    for state in filter(None, (entry.state for entry in program.get_entries())):
        if is_first:
            yield paths.get(state.file, ""), state.line
        is_first = state.end_sequence
