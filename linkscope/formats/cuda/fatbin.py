"""The containers that hold device code inside a host object.

A fatbin is a 16-byte header and a run of entries, each a header and a payload: a cubin, PTX or LTO code for one
target, often compressed. A group entry compresses several images as one stream and lists them in its header.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.cuda.compression import ScratchBuffer, decompress
from linkscope.formats.facts import Codec, Image, ImageKind
from linkscope.formats.region import Region, aligned
from linkscope.model.targets import Target

MAGIC = b"\x50\xed\x55\xba"
MAX_ENTRIES = 100_000

_CONTAINER = struct.Struct("<4s2xHQ")
_ENTRY = struct.Struct("<H2xIQIIHHIIIQ8xQ")
_PAIR = struct.Struct("<II")
_KINDS: dict[int, ImageKind] = {1: "ptx", 2: "cubin", 8: "lto"}
_GROUP_KIND = 0x100
_DEBUG, _LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x100000, 0x200000  # an entry's flags
_PADDING_STEP = 4096


class _EntryHeader(NamedTuple):
    kind: int
    header_size: int  # within a group: where the image starts in the decompressed stream
    size: int  # of the payload, with its padding
    packed_size: int
    extra_offset: int  # of a group's table, or of the offset and length of the compiler's options
    minor_version: int
    major_version: int
    sm_number: int
    name_offset: int
    name_length: int
    flags: int
    unpacked_size: int

    @property
    def codec(self) -> Codec:
        if self.flags & _LZ4:
            return "lz4"
        return "zstd" if self.flags & _ZSTD else ""

    @property
    def target(self) -> Target:
        if self.flags & _SUFFIX_A:
            return Target(self.sm_number, "a")
        return Target(self.sm_number, "f" if self.flags & _SUFFIX_F else "")


def containers(section: Region, base: int) -> list[tuple[Image, ...]]:
    """The images of each container in a section, with offsets that count from `base`."""
    found = []
    offset = 0
    while offset < section.size:
        ahead = section.rest(offset).head(_PADDING_STEP)
        if padding := len(ahead) - len(ahead.lstrip(b"\0")):
            offset += padding
            continue
        magic, header_size, size = section.unpack(_CONTAINER, offset)
        if magic != MAGIC or header_size < _CONTAINER.size:
            raise FormatError(f"the fatbin header at offset {section.start - base + offset} is corrupt")
        found.append(tuple(_images(section.part(offset + header_size, size), base)))
        offset += header_size + size
    return found


def payload(region: Region, image: Image) -> bytes:
    return unpacked(region, image).whole()


def unpacked(region: Region, image: Image, scratch: ScratchBuffer | None = None) -> Region:
    """With a scratch buffer, the result is valid only until that is used again."""
    data: bytes | memoryview
    data = region.read(image.offset, image.size)
    if image.codec:
        data = decompress(data, image, scratch or ScratchBuffer())
    contents = Region.of(data)
    if image.window:
        contents = contents.part(*image.window)
    return contents.with_read_limit()


def _images(entries: Region, base: int) -> Iterator[Image]:
    offset = 0
    for _ in range(MAX_ENTRIES):
        if offset == entries.size:
            return
        entry = _EntryHeader._make(entries.unpack(_ENTRY, offset))
        if entry.header_size < _ENTRY.size or entry.packed_size > entry.size:
            raise FormatError(f"the fatbin entry at offset {entries.start - base + offset} is corrupt")
        payload_offset = entries.part(offset + entry.header_size, entry.size).start - base
        if entry.kind in _KINDS:
            yield _image(entry, entry, payload_offset)
        elif entry.kind == _GROUP_KIND:
            for member in _group_members(entries.part(offset, entry.header_size).rest(entry.extra_offset)):
                yield _image(member, entry, payload_offset)._replace(window=(member.header_size, member.size))
        offset += entry.header_size + entry.size
    raise FormatError(f"a fatbin has more entries than the limit of {MAX_ENTRIES}")


def _image(described: _EntryHeader, stored: _EntryHeader, offset: int) -> Image:
    """One header says what the image is and one how it is stored. Outside a group they are the same."""
    return Image(
        kind=_KINDS[described.kind],
        target=described.target,
        offset=offset,
        size=stored.packed_size if stored.codec and stored.packed_size else stored.size,
        codec=stored.codec,
        unpacked_size=stored.unpacked_size,
        version=(described.major_version, described.minor_version),
        debug=bool(described.flags & _DEBUG),
    )


def _group_members(table: Region) -> Iterator[_EntryHeader]:
    count, _ = table.unpack(_PAIR)
    offset = _PAIR.size
    for _ in range(count):
        member = _EntryHeader._make(table.unpack(_ENTRY, offset))
        if member.kind in _KINDS:
            yield member
        offset += _member_header_size(member, table.rest(offset))


def _member_header_size(member: _EntryHeader, header: Region) -> int:
    """No field holds it: the header ends after the NUL of its last string, padded to eight bytes."""
    end = _ENTRY.size
    if member.name_offset:
        end = max(end, member.name_offset + member.name_length + 1)
    if member.extra_offset:
        options_offset, options_length = header.unpack(_PAIR, member.extra_offset)
        end = max(end, member.extra_offset + _PAIR.size, options_offset + options_length + 1)
    return aligned(end, 8)
