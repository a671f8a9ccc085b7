"""A copy of an object in which some device symbols are bound differently, for the real nvlink to judge.

The patched image goes back into its fatbin uncompressed. The fatbin grows, so it moves to the end of the host object,
and the section table follows it. The host code, and what it says that it uses, stay as they were.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Literal

from linkscope.errors import FormatError
from linkscope.formats import elf
from linkscope.formats.cuda import fatbin
from linkscope.formats.facts import Image
from linkscope.formats.region import Region, text_of

Bindings = Mapping[str, Literal["weak", "local"]]

_SHT_SECOND_SYMTAB = 0x70000085  # sm_100 and later describe everything twice
_ELF_BINDINGS = {"weak": elf.STB_WEAK, "local": elf.STB_LOCAL}
_PTX_LINKAGE = re.compile(
    r"\.(visible|weak|extern(?!\s+\.(?:func|entry)))\s+(\.(?:entry|func|global|const|shared)\b[^;{=]*)"
)
_PTX_NAME = re.compile(r"(?<![.\w$])[A-Za-z_$][\w$]*")
_SIZES, _FLAGS = struct.Struct("<4xIQ"), struct.Struct("<40xQ")
_COMPRESSED = 0x2000 | 0x8000


def rebound(original: Region, image: Image, bindings: Bindings) -> bytes:
    patch = _patched_cubin if image.kind == "cubin" else _patched_ptx
    code = patch(fatbin.unpacked(original, image), bindings)
    if image.size == original.size:
        return code
    if image.window:
        raise FormatError("its code is compressed as a group, by nvcc --concat")
    if original.head(len(fatbin.MAGIC)) == fatbin.MAGIC:
        return _with_payload(original.whole(), image.offset, code)
    host = elf.Elf(original)
    if not (indexes := host.named("__nv_relfatbin")):
        raise FormatError("its device code is not laid out as nvcc's is")
    section = _with_payload(host.data(indexes[0]), image.offset - host.offsets[indexes[0]], code)
    data = _with_section(original.whole(), indexes[0], section)
    # nvlink looks for a local symbol only in the lists of what has internal linkage.
    for kind in "KDC" if "local" in bindings.values() else "":
        for external, internal in zip(host.named(f".nvHR{kind}E"), host.named(f".nvHR{kind}I")):
            if (used := host.data(external)).strip(b"\0"):
                data = _with_section(data, internal, host.data(internal).lstrip(b"\0") + used)
    return data


def _patched_cubin(region: Region, bindings: Bindings) -> bytes:
    cubin, data = elf.Elf(region), bytearray(region.whole())
    for kind in (elf.SHT_SYMTAB, _SHT_SECOND_SYMTAB):
        if table := cubin.symbols(kind):
            start = cubin.offsets[cubin.of_type(kind)[0]]
            for row, name in enumerate(table.names(list(range(len(table.infos))))):
                if name in bindings:
                    data[start + 24 * row + 4] = _ELF_BINDINGS[bindings[name]] << 4 | table.infos[row] & 0xF
    return bytes(data)


def _patched_ptx(region: Region, bindings: Bindings) -> bytes:
    def relinked(found: re.Match[str]) -> str:
        name = next(filter(bindings.__contains__, _PTX_NAME.findall(found[2])), None)
        if name is None:
            return found[0]
        if found[1] == "extern":  # a local variable has to be defined, with a size
            return found[2].replace("[]", "[1]")
        return ".weak " * (bindings[name] == "weak") + found[2]

    return _PTX_LINKAGE.sub(relinked, text_of(region.whole())).encode("ascii", "surrogateescape")


def _with_payload(containers: bytes, offset: int, code: bytes) -> bytes:
    """nvlink reads the first container only."""
    start = int.from_bytes(containers[6:8], "little")
    while start + (sizes := _SIZES.unpack_from(containers, start))[0] != offset:
        start += sum(sizes)
    code += bytes(-len(code) % 8)
    data = bytearray(containers[:offset] + code + containers[offset + sizes[1] :])
    struct.pack_into("<Q", data, 8, int.from_bytes(containers[8:16], "little") + len(code) - sizes[1])
    struct.pack_into("<QI", data, start + 8, len(code), 0)
    struct.pack_into("<Q", data, start + 40, _FLAGS.unpack_from(containers, start)[0] & ~_COMPRESSED)
    struct.pack_into("<Q", data, start + 56, 0)
    return bytes(data)


def _with_section(host: bytes, index: int, section: bytes) -> bytes:
    data = bytearray(host + bytes(-len(host) % 8))
    struct.pack_into("<QQ", data, int.from_bytes(host[40:48], "little") + 64 * index + 24, len(data), len(section))
    return bytes(data + section)
