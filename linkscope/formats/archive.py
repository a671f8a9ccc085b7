"""Static libraries.

An `ar` file is a magic line, then members, each behind a 60-byte text header and padded to an even length. The member
`/` is the symbol index and `//` holds the names that do not fit a header. A thin archive has the headers alone: its
members stay in their own files. A Windows `.lib` is the same, with two indexes and NUL-terminated long names.
"""

from __future__ import annotations

import os
from collections.abc import Iterator

from linkscope.errors import FormatError
from linkscope.formats.region import Region, aligned
from linkscope.regex import regex

MAGIC = b"!<arch>\n"
THIN_MAGIC = b"!<thin>\n"
MAX_MEMBERS = 1_000_000
NAME_WIDTH = 16
LONG_NAMES = b"//"

_HEADER_SIZE = 60
_SIZE_FIELD = slice(48, 58)
_HEADER_END = b"`\n"
_INDEX = b"/"
_INDEXES = (_INDEX, b"/SYM64/", b"/<ECSYMBOLS>/", b"__.SYMDEF")
_INDEX_NUMBER_SIZE = 4
_LONG_NAME = regex(rb"([^\n\0]{0,4096}?)/?[\n\0]")


def members(archive: Region) -> Iterator[tuple[str, Region | None]]:
    """Each member's name and bytes. A thin archive has no bytes to give."""
    is_thin = archive.head(len(THIN_MAGIC)) == THIN_MAGIC
    offset, long_names = len(MAGIC), b""
    for _ in range(MAX_MEMBERS):
        if offset >= archive.size:
            if _last_indexed_offset(archive) >= archive.size:
                raise FormatError("it is cut short: its index names members that are not there")
            return
        field, size = _header(archive, offset)
        offset += _HEADER_SIZE
        if field == LONG_NAMES:
            long_names = archive.read(offset, size)
        elif field in _INDEXES:
            archive.part(offset, size)  # only to check that it is whole
        elif is_thin:
            yield _member_name(field, long_names), None
            continue
        elif offset + size > archive.size:
            raise FormatError(f"it is cut short in its member {_member_name(field, long_names)}")
        else:
            yield _member_name(field, long_names), archive.part(offset, size)
        offset += aligned(size, 2)
    raise FormatError(f"it has more members than the limit of {MAX_MEMBERS}")


def has_index(archive: Region) -> bool:
    return _first_name(archive) in _INDEXES


def _header(archive: Region, offset: int) -> tuple[bytes, int]:
    """A member's name field and its size."""
    header = archive.read(offset, _HEADER_SIZE)
    size = header[_SIZE_FIELD].strip()
    if not header.endswith(_HEADER_END) or not size.isdigit():
        raise FormatError(f"the member header at offset {offset} is corrupt")
    return header[:NAME_WIDTH].rstrip(), int(size)


def _first_name(archive: Region) -> bytes:
    return archive.rest(len(MAGIC)).head(NAME_WIDTH).rstrip()


def _last_indexed_offset(archive: Region) -> int:
    """Only the index shows a cut that fell between two members. It is a count, then that many members' offsets."""
    if _first_name(archive) != _INDEX:
        return 0
    index = archive.rest(len(MAGIC) + _HEADER_SIZE)
    count = int.from_bytes(index.head(_INDEX_NUMBER_SIZE), "big")
    if not count:
        return 0
    return int.from_bytes(index.read(count * _INDEX_NUMBER_SIZE, _INDEX_NUMBER_SIZE), "big")


def _member_name(field: bytes, long_names: bytes) -> str:
    """The field is `name/`, or `/123` for an offset into the table of long names.

    `/123:456` is a member of another archive that a thin one has taken in. It gets the name of that archive.
    """
    position = field[1:].partition(b" ")[0].partition(b":")[0]
    if not (field.startswith(b"/") and position.isdigit()):
        return os.fsdecode(field.removesuffix(b"/"))
    found = _LONG_NAME.match(long_names, int(position))
    if not found:
        raise FormatError("a member's name lies outside the table of long names")
    return os.fsdecode(found[1])
