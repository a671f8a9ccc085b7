"""Where a symbol is defined, from the DWARF that `-G`, `-lineinfo` or a host `-g` leaves.

pyelftools does the parsing. It is imported only here, and only when there is something to parse.
"""

from __future__ import annotations

import io
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from linkscope.errors import FormatError
from linkscope.formats import elf
from linkscope.formats.region import Region, check_size

Lines = dict[str, tuple[str, int]]  # symbol to file and line

_T = TypeVar("_T")

_CORRUPT = "its debug information is corrupt"
_LINKAGE_NAMES = ("DW_AT_linkage_name", "DW_AT_MIPS_linkage_name", "DW_AT_name")
_DEFINITIONS = ("DW_TAG_subprogram", "DW_TAG_variable")
_SCOPES = ("DW_TAG_namespace", "DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_module")
_COMPRESSION_HEADER = struct.Struct("<8xQ")  # the size after decompression

# A UTF-8 letter of two, three or four bytes. PTX spells each byte as a backslash and an octal number. ptxas takes the
# last backslash of a path for the end of its folder, so that one may have become a slash.
_OCTAL_LETTER = rb"\\3[0-3][0-7][\\/]2[0-7]{2}|\\3[45][0-7](?:[\\/]2[0-7]{2}){2}|\\36[0-7](?:[\\/]2[0-7]{2}){3}"


def cubin_lines(region: Region) -> Lines:
    cubin = elf.Elf(region)
    with _blaming_the_file_for_parser_errors():
        if cubin.named(".debug_info"):
            return _declared_lines(_dwarf(cubin, relocate=False))
        if cubin.named(".debug_line"):
            return dict(zip(_functions_with_lines(cubin), _first_lines(_dwarf(cubin, relocate=False))))
    return {}


def host_lines(region: Region) -> Lines:
    if region.head(len(elf.MAGIC)) != elf.MAGIC:
        return {}
    host = elf.Elf(region)
    if not host.named(".debug_info"):
        return {}
    with _blaming_the_file_for_parser_errors():
        return _declared_lines(_dwarf(host, relocate=True))


@contextmanager
def _blaming_the_file_for_parser_errors() -> Iterator[None]:
    """pyelftools trusts its input, so damage makes it raise almost anything. An error in our own code stays a bug."""
    try:
        yield
    except (MemoryError, OSError, ImportError):
        raise
    except Exception as error:
        from traceback import walk_tb

        if any(frame.f_globals["__name__"].startswith("elftools.") for frame, _ in walk_tb(error.__traceback__)):
            raise FormatError(_CORRUPT) from error
        raise


def _expect(value: object, kind: type[_T]) -> _T:
    """The file chooses the type of each value, so a damaged one may have a number in place of a name."""
    if not isinstance(value, kind):
        raise FormatError(_CORRUPT)
    return value


def _dwarf(file: elf.Elf, relocate: bool) -> Any:
    from elftools.elf.elffile import ELFFile

    # pyelftools allocates whatever size a section claims.
    for index in file.starting_with(".debug") + file.starting_with(".eh_frame"):
        section = file.section(index)
        if file.section_flags[index] & elf.SHF_COMPRESSED:
            check_size(*section.unpack(_COMPRESSION_HEADER))
    parsed: Any = ELFFile(io.BytesIO(file.region.whole()))
    return parsed.get_dwarf_info(relocate_dwarf_sections=relocate, follow_links=False)


def _declared_lines(dwarf: Any) -> Lines:
    lines = {}
    for unit in dwarf.iter_CUs():
        top, program = unit.get_top_DIE(), dwarf.line_program_for_CU(unit)
        if program is None:
            continue
        folder = top.attributes.get("DW_AT_comp_dir")
        paths = _source_paths(program, _expect(folder.value, bytes) if folder else b"")
        for entry in _definitions(top):
            attributes = _attributes(entry)
            name = next((attributes[key].value for key in _LINKAGE_NAMES if key in attributes), None)
            file, line = attributes.get("DW_AT_decl_file"), attributes.get("DW_AT_decl_line")
            if name and file and line and _expect(file.value, int) in paths:
                lines[os.fsdecode(_expect(name, bytes))] = paths[file.value], _expect(line.value, int)
    return lines


def _definitions(top: Any) -> Iterator[Any]:
    """The functions and variables that are defined outside any function."""
    scopes = [top]
    for scope in scopes:
        previous_offset = scope.offset
        for child in scope.iter_children():
            if child.offset <= previous_offset:  # a DW_AT_sibling that points back would never let this end
                raise FormatError(_CORRUPT)
            previous_offset = child.offset
            if child.tag in _SCOPES:
                scopes.append(child)
            elif child.tag in _DEFINITIONS and "DW_AT_declaration" not in child.attributes:
                yield child


def _attributes(definition: Any) -> Any:
    """A definition states only what differs from its declaration."""
    if "DW_AT_specification" not in definition.attributes:
        return definition.attributes
    declaration = definition.get_DIE_from_attribute("DW_AT_specification")
    return {**declaration.attributes, **definition.attributes}


def _source_paths(program: Any, compilation_folder: bytes = b"") -> dict[int, str]:
    """The files of a line program, by their numbers."""
    first = 0 if program["version"] >= 5 else 1
    folders = dict(enumerate(program.header.get("include_directory") or (), first))
    paths = {}
    for number, file in enumerate(program.header.get("file_entry") or (), first):
        folder = _expect(folders.get(_expect(file.dir_index or 0, int), b""), bytes)
        paths[number] = _unescaped(os.path.join(compilation_folder, folder, _expect(file.name, bytes)))
    return paths


def _unescaped(path: bytes) -> str:
    def letter(found: re.Match[bytes]) -> bytes:
        return bytes(int(octal, 8) for octal in re.findall(rb"\d+", found[0]))

    return os.fsdecode(re.sub(_OCTAL_LETTER, letter, path))


def _functions_with_lines(cubin: elf.Elf) -> list[str]:
    """The line program has one sequence for each function, and its relocations name them."""
    table = cubin.symbols()
    if table is None:
        return []
    line_section = cubin.named(".debug_line")[0]
    row_at: dict[int, int] = {}
    for index in cubin.of_type(elf.SHT_REL) + cubin.of_type(elf.SHT_RELA):
        if cubin.infos[index] == line_section:
            relocations = cubin.relocations(index)
            row_at.update(zip(relocations.offsets, relocations.symbols))
    rows = [row_at[offset] for offset in sorted(row_at)]
    table.check_rows(rows)
    return table.names([row for row in rows if table.types[row] == elf.STT_FUNC])


def _first_lines(dwarf: Any) -> Iterator[tuple[str, int]]:
    """The file and line at which each sequence of the line program starts."""
    # Without .debug_info there is no compilation unit to ask for its program.
    program = dwarf._parse_line_program_at_offset(0, dwarf.structs)
    paths = _source_paths(program)
    starts_sequence = True
    for entry in program.get_entries():
        if entry.state is None:
            continue
        if starts_sequence:
            yield paths.get(entry.state.file, ""), entry.state.line
        starts_sequence = entry.state.end_sequence
