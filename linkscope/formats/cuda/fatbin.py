"""The containers that hold device code inside a host object.

A fatbin is a 16-byte header and a run of entries, each a header and a payload: a cubin, PTX or LTO code for one
target, often compressed. A group entry compresses several images as one stream and lists them in its header.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Literal

from linkscope.errors import FormatError
from linkscope.formats.cuda.compression import Scratch, decompress
from linkscope.formats.facts import Image, ImageKind
from linkscope.formats.region import Region
from linkscope.model.targets import Target

MAGIC = b"\x50\xed\x55\xba"
MAX_ENTRIES = 100_000

_CONTAINER = struct.Struct("<4s2xHQ")
_ENTRY = struct.Struct("<H2xIQIIHHIIIQ8xQ")
_PAIR = struct.Struct("<II")
_KINDS: dict[int, ImageKind] = {1: "ptx", 2: "cubin", 8: "lto"}
_GROUP = 0x100
_DEBUG, _LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x100000, 0x200000


def containers(section: Region, base: int) -> list[tuple[Image, ...]]:
    """The images of each container in a section, with offsets that count from `base`."""
    found = []
    offset = 0
    while offset < section.size:
        ahead = section.read(offset, min(4096, section.size - offset))
        if padding := len(ahead) - len(ahead.lstrip(b"\0")):
            offset += padding
            continue
        magic, header_size, size = section.unpack(_CONTAINER, offset)
        if magic != MAGIC or header_size < _CONTAINER.size:
            raise FormatError(f"the fatbin header at offset {section.start - base + offset} is corrupt")
        found.append(tuple(_images(section.part(offset + header_size, size), base)))
        offset += header_size + size
    return found


def _images(entries: Region, base: int) -> Iterator[Image]:
    offset = 0
    for _ in range(MAX_ENTRIES):
        if offset == entries.size:
            return
        kind, header_size, size, packed_size, extra, *_, flags, unpacked_size = entries.unpack(_ENTRY, offset)
        if header_size < _ENTRY.size or packed_size > size:
            raise FormatError(f"the fatbin entry at offset {entries.start - base + offset} is corrupt")
        header, payload = entries.part(offset, header_size), entries.part(offset + header_size, size)
        codec: Literal["", "lz4", "zstd"] = "lz4" if flags & _LZ4 else "zstd" if flags & _ZSTD else ""
        stream = Image("cubin", Target(0), payload.start - base, (codec and packed_size) or size, codec, unpacked_size)
        if kind == _GROUP:
            yield from _grouped(header.part(extra, header_size - extra), stream)
        elif kind in _KINDS:
            yield _described(stream, header)
        offset += header_size + size
    raise FormatError(f"a fatbin has more entries than the limit of {MAX_ENTRIES}")


def _described(stream: Image, header: Region) -> Image:
    kind, _, _, _, _, minor, major, number, _, _, flags, _ = header.unpack(_ENTRY)
    target = Target(number, "a" if flags & _SUFFIX_A else "f" if flags & _SUFFIX_F else "")
    return stream._replace(kind=_KINDS[kind], target=target, version=(major, minor), debug=bool(flags & _DEBUG))


def _grouped(table: Region, stream: Image) -> Iterator[Image]:
    count, _ = table.unpack(_PAIR)
    offset = _PAIR.size
    for _ in range(count):
        header = table.part(offset, table.size - offset)
        kind, position, size, _, options, _, _, _, name, name_length, _, _ = header.unpack(_ENTRY)
        if kind in _KINDS:
            yield _described(stream._replace(window=(position, size)), header)
        ends = [_ENTRY.size, name and name + name_length + 1]
        if options:
            ends += [options + _PAIR.size, sum(header.unpack(_PAIR, options)) + 1]
        offset += (max(ends) + 7) // 8 * 8


def payload(region: Region, image: Image) -> bytes:
    return unpacked(region, image).whole()


def unpacked(region: Region, image: Image, scratch: Scratch | None = None) -> Region:
    """With a scratch, the result holds only until that is used again."""
    stored = region.read(image.offset, image.size)
    data = Region.of(decompress(stored, image, scratch or Scratch()) if image.codec else stored)
    return (data.part(*image.window) if image.window else data).rationed()
