"""The `.llvm.offloading` section, where clang's new driver keeps device code: one record for each target.

A record's header points to an entry, and the entry to the image and to pairs of strings such as `arch` and `sm_80`.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.elf import Elf
from linkscope.formats.facts import Image
from linkscope.formats.region import Region, aligned, text_of
from linkscope.model.targets import Target

_MAGIC = b"\x10\xff\x10\xad"
_VERSION = 1
_HEADER = struct.Struct("<4sIQQ8x")
_ENTRY = struct.Struct("<HH4xQQQQ")
_STRING_PAIR = struct.Struct("<QQ")
_OBJECT, _CUBIN = 1, 3  # kinds of image; a cubin may be marked as either
_CUDA, _HIP = 2, (3, 4)  # languages. clang 21 gave HIP a new number
_LONGEST_STRING = 64


class _Entry(NamedTuple):
    kind: int
    language: int
    pairs_offset: int
    pair_count: int
    image_offset: int
    image_size: int


def other_language(host: Elf) -> str:
    """HIP or OpenMP, if the object has device code that only such a link would take in."""
    if host.starting_with("__CLANG_OFFLOAD_BUNDLE__hip"):
        return "HIP"
    if host.named(".gnu.offload_lto_.opts") or host.starting_with("__CLANG_OFFLOAD_BUNDLE__openmp"):
        return "OpenMP"
    for index in host.named(".llvm.offloading"):
        for _, entry in _records(host.section(index)):
            if entry.language != _CUDA:
                return "HIP" if entry.language in _HIP else "OpenMP"
    return ""


def images(section: Region, base: int) -> Iterator[Image]:
    """With offsets that count from `base`."""
    for record, entry in _records(section):
        pairs = _STRING_PAIR.iter_unpack(record.read(entry.pairs_offset, entry.pair_count * _STRING_PAIR.size))
        settings = {_string(record, key): _string(record, value) for key, value in pairs}
        target = Target.parse(settings.get("arch", ""))
        if target and entry.language == _CUDA:
            image = record.part(entry.image_offset, entry.image_size)
            yield Image("cubin" if entry.kind in (_OBJECT, _CUBIN) else "lto", target, image.start - base, image.size)


def _records(section: Region) -> Iterator[tuple[Region, _Entry]]:
    offset = 0
    while offset + _HEADER.size <= section.size:
        magic, version, size, entry_offset = section.unpack(_HEADER, offset)
        if magic != _MAGIC or version != _VERSION or size < _HEADER.size:
            raise FormatError("its .llvm.offloading section is corrupt, or from a clang that is too new")
        record = section.part(offset, size)
        yield record, _Entry._make(record.unpack(_ENTRY, entry_offset))
        offset += aligned(size, 8)


def _string(record: Region, offset: int) -> str:
    return text_of(record.rest(offset).head(_LONGEST_STRING)).partition("\0")[0]
