"""The `.llvm.offloading` section, where clang's new driver keeps device code: one record for each target."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from linkscope.errors import FormatError
from linkscope.formats.facts import Image
from linkscope.formats.region import Region, text_of
from linkscope.model.targets import Target

_MAGIC = b"\x10\xff\x10\xad"
_HEADER = struct.Struct("<4sIQQQ")
_ENTRY = struct.Struct("<H6xQQQQ")
_STRING_PAIR = struct.Struct("<QQ")
_CUBIN_KINDS = (1, 3)  # an object, or a cubin by name


def images(section: Region, base: int) -> Iterator[Image]:
    offset = 0
    while offset + _HEADER.size <= section.size:
        magic, version, size, entry, _ = section.unpack(_HEADER, offset)
        if magic != _MAGIC or version != 1 or size < _HEADER.size:
            raise FormatError("its .llvm.offloading section is corrupt, or from a clang that is too new")
        record = section.part(offset, size)
        kind, strings, count, start, length = record.unpack(_ENTRY, entry)
        pairs = _STRING_PAIR.iter_unpack(record.read(strings, count * _STRING_PAIR.size))
        settings = {_string(record, key): _string(record, value) for key, value in pairs}
        if target := Target.parse(settings.get("arch", "")):
            image = record.part(start, length)
            yield Image("cubin" if kind in _CUBIN_KINDS else "lto", target, image.start - base, length)
        offset += (size + 7) // 8 * 8


def _string(record: Region, offset: int) -> str:
    return text_of(record.part(offset, record.size - offset).head(64)).partition("\0")[0]
