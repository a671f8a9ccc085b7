"""The `.llvm.offloading` section, where clang's new driver keeps device code: one record for each target.

A record's header points to an entry, and the entry to the image and to pairs of strings such as `arch` and `sm_80`.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator

from linkscope.errors import FormatError
from linkscope.formats.facts import Image
from linkscope.formats.region import Region, aligned, text_of
from linkscope.model.targets import Target

_MAGIC = b"\x10\xff\x10\xad"
_VERSION = 1
_HEADER = struct.Struct("<4sIQQ8x")
_ENTRY = struct.Struct("<H6xQQQQ")
_STRING_PAIR = struct.Struct("<QQ")
_OBJECT, _CUBIN = 1, 3  # kinds of image; a cubin may be marked as either
_LONGEST_STRING = 64


def images(section: Region, base: int) -> Iterator[Image]:
    """With offsets that count from `base`."""
    offset = 0
    while offset + _HEADER.size <= section.size:
        magic, version, size, entry_offset = section.unpack(_HEADER, offset)
        if magic != _MAGIC or version != _VERSION or size < _HEADER.size:
            raise FormatError("its .llvm.offloading section is corrupt, or from a clang that is too new")
        record = section.part(offset, size)
        kind, pairs_offset, pair_count, image_offset, image_size = record.unpack(_ENTRY, entry_offset)
        pairs = _STRING_PAIR.iter_unpack(record.read(pairs_offset, pair_count * _STRING_PAIR.size))
        settings = {_string(record, key): _string(record, value) for key, value in pairs}
        if target := Target.parse(settings.get("arch", "")):
            image = record.part(image_offset, image_size)
            yield Image("cubin" if kind in (_OBJECT, _CUBIN) else "lto", target, image.start - base, image.size)
        offset += aligned(size, 8)


def _string(record: Region, offset: int) -> str:
    return text_of(record.rest(offset).head(_LONGEST_STRING)).partition("\0")[0]
