"""A copy of an object in which some device symbols are bound differently, for the real nvlink to judge.

The patched image goes back into its fatbin uncompressed. The fatbin grows, so it moves to the end of the host object,
and its section header follows it. The host code, and what it says that it uses, stay as they were.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from typing import Literal, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats import elf
from linkscope.formats.cuda import fatbin
from linkscope.formats.facts import Image
from linkscope.formats.region import Region, text_of
from linkscope.regex import regex

Bindings = Mapping[str, Literal["weak", "local"]]


class _HeaderField(NamedTuple):
    """A number in a header."""

    offset: int
    format: str

    def read(self, data: bytes | bytearray, header: int = 0) -> int:
        return int(struct.unpack_from(self.format, data, header + self.offset)[0])

    def write(self, data: bytearray, value: int, header: int = 0) -> None:
        struct.pack_into(self.format, data, header + self.offset, value)


_ALIGNMENT = 8

# ELF64
_E_SHOFF = _HeaderField(40, "<Q")
_SH_OFFSET = _HeaderField(24, "<Q")
_SH_SIZE = _HeaderField(32, "<Q")
_ST_INFO = _HeaderField(4, "B")  # the binding in its upper half, and the type in its lower
_SECTION_HEADER_SIZE = 64
_SYMBOL_SIZE = 24
_SHT_SECOND_SYMTAB = 0x70000085  # sm_100 and later describe everything twice
_ELF_BINDINGS = {"weak": elf.STB_WEAK, "local": elf.STB_LOCAL}

# A fatbin's header, and that of each of its entries
_FATBIN_HEADER_SIZE = _HeaderField(6, "<H")
_FATBIN_SIZE = _HeaderField(8, "<Q")
_ENTRY_HEADER_SIZE = _HeaderField(4, "<I")
_PAYLOAD_SIZE = _HeaderField(8, "<Q")
_COMPRESSED_SIZE = _HeaderField(16, "<I")
_FLAGS = _HeaderField(40, "<Q")
_UNCOMPRESSED_SIZE = _HeaderField(56, "<Q")
_LZ4_FLAG, _ZSTD_FLAG = 0x2000, 0x8000

# The kernels, variables and constants that host code uses: those with external linkage, and those with internal.
_HOST_USE_SECTIONS = {".nvHRKE": ".nvHRKI", ".nvHRDE": ".nvHRDI", ".nvHRCE": ".nvHRCI"}

_PTX_DECLARATION = regex(
    r"\.(?P<linkage>visible|weak|extern(?!\s+\.(?:func|entry)))\s+"
    r"(?P<rest>\.(?:entry|func|global|const|shared)\b[^;{=]*)"
)
_PTX_NAME = regex(r"(?<![.\w$])[A-Za-z_$][\w$]*")


def rebound(original: Region, image: Image, bindings: Bindings) -> bytes:
    patch = _patched_cubin if image.kind == "cubin" else _patched_ptx
    code = patch(fatbin.unpacked(original, image), bindings)
    if image.size == original.size:  # a bare cubin or PTX file
        return code
    if image.window:
        raise FormatError("its code is compressed as a group, by nvcc --concat")
    if original.head(len(fatbin.MAGIC)) == fatbin.MAGIC:
        return _with_payload(original.whole(), image.offset, code)
    host = elf.Elf(original)
    if not (indexes := host.named("__nv_relfatbin")):
        raise FormatError("its device code is not laid out as nvcc's is")
    index = indexes[0]
    section = _with_payload(host.data(index), image.offset - host.offsets[index], code)
    data = _with_section(original.whole(), index, section)
    if "local" in bindings.values():
        data = _with_host_uses_internal(data, host)
    return data


def _with_host_uses_internal(data: bytes, host: elf.Elf) -> bytes:
    """nvlink looks for a local symbol only in the lists of what has internal linkage."""
    for external_name, internal_name in _HOST_USE_SECTIONS.items():
        for external, internal in zip(host.named(external_name), host.named(internal_name)):
            used = host.data(external)
            if used.strip(b"\0"):
                data = _with_section(data, internal, host.data(internal).lstrip(b"\0") + used)
    return data


def _patched_cubin(region: Region, bindings: Bindings) -> bytes:
    cubin, data = elf.Elf(region), bytearray(region.whole())
    for section_type in (elf.SHT_SYMTAB, _SHT_SECOND_SYMTAB):
        if not (table := cubin.symbols(section_type)):
            continue
        start = cubin.offsets[cubin.of_type(section_type)[0]]
        all_rows = list(range(len(table.infos)))
        for row, name in enumerate(table.names(all_rows)):
            if name in bindings:
                binding, symbol_type = _ELF_BINDINGS[bindings[name]], table.infos[row] & 0xF
                _ST_INFO.write(data, binding << 4 | symbol_type, start + row * _SYMBOL_SIZE)
    return bytes(data)


def _patched_ptx(region: Region, bindings: Bindings) -> bytes:
    def with_new_linkage(declaration: re.Match[str]) -> str:
        rest = declaration["rest"]
        names = [name for name in _PTX_NAME.findall(rest) if name in bindings]
        if not names:
            return declaration[0]
        if declaration["linkage"] == "extern":  # a local variable has to be defined, with a size
            return rest.replace("[]", "[1]")
        return f".weak {rest}" if bindings[names[0]] == "weak" else rest

    return _PTX_DECLARATION.sub(with_new_linkage, text_of(region.whole())).encode("ascii", "surrogateescape")


def _with_payload(fatbins: bytes, offset: int, code: bytes) -> bytes:
    """Put `code` in place of the payload at `offset`. That is in the first fatbin, as nvlink reads no other."""
    entry = _FATBIN_HEADER_SIZE.read(fatbins)
    while (payload := entry + _ENTRY_HEADER_SIZE.read(fatbins, entry)) != offset:
        entry = payload + _PAYLOAD_SIZE.read(fatbins, entry)
    old_size = _PAYLOAD_SIZE.read(fatbins, entry)
    code = _padded(code)
    data = bytearray(fatbins[:offset] + code + fatbins[offset + old_size :])
    _FATBIN_SIZE.write(data, _FATBIN_SIZE.read(fatbins) - old_size + len(code))
    _PAYLOAD_SIZE.write(data, len(code), entry)
    _COMPRESSED_SIZE.write(data, 0, entry)
    _UNCOMPRESSED_SIZE.write(data, 0, entry)
    _FLAGS.write(data, _FLAGS.read(fatbins, entry) & ~(_LZ4_FLAG | _ZSTD_FLAG), entry)
    return bytes(data)


def _with_section(host: bytes, index: int, content: bytes) -> bytes:
    """Append the section's new content to the file, and point its header there."""
    data = bytearray(_padded(host))
    header = _E_SHOFF.read(host) + index * _SECTION_HEADER_SIZE
    _SH_OFFSET.write(data, len(data), header)
    _SH_SIZE.write(data, len(content), header)
    return bytes(data + content)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % _ALIGNMENT)
