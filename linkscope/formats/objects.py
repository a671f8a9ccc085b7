"""What a file or an archive member is, judged by its content, and where its device code lies."""

from __future__ import annotations

from linkscope.errors import FormatError
from linkscope.formats import coff, elf, gcc_lto
from linkscope.formats.cuda import cubin, fatbin, offload, ptx_syntax
from linkscope.formats.facts import Format, HostSymbols, HostUses, Image, Outline
from linkscope.formats.region import Region, text_of

HEAD_SIZE = 1024

_LLVM_BITCODE = b"BC\xc0\xde"
_LINKED = "def "
_NOT_RELOCATABLE = "__NV_MODULE_ID"
_HOST_USE_SECTIONS = (".nvHRKE", ".nvHRKI", ".nvHRDE", ".nvHRDI", ".nvHRCE", ".nvHRCI")


def format_of(head: bytes) -> Format:
    """Judge a file by its first `HEAD_SIZE` bytes."""
    if head.startswith(elf.MAGIC):
        if int.from_bytes(head[18:20], "little") == elf.EM_CUDA:
            return "cubin"
        return "shared" if int.from_bytes(head[16:18], "little") == elf.ET_DYN else "elf"
    if head.startswith(fatbin.MAGIC):
        return "fatbin"
    if coff.is_object(head):
        return "coff"
    if coff.is_import_stub(head):
        return "import"
    if head.startswith(_LLVM_BITCODE) or coff.is_intermediate_code(head):
        return "intermediate"
    if ptx_syntax.header(head):
        return "ptx"
    return "other" if head else "empty"


def outline(region: Region) -> Outline:
    head = region.head(HEAD_SIZE)
    found = format_of(head)
    if found in ("elf", "coff"):
        return _host_outline(found, elf.Elf(region) if found == "elf" else coff.Coff(region))
    if found == "cubin":
        return Outline(found, [(Image("cubin", cubin.target_of(elf.Elf(region)), 0, region.size),)])
    if found == "fatbin":
        return Outline(found, fatbin.containers(region, region.start))
    if found == "ptx" and (header := ptx_syntax.header(head)):
        return Outline(found, [(Image("ptx", header[0], 0, region.size, version=header[1]),)])
    return Outline(found)


def _host_outline(found: Format, host: elf.Elf | coff.Coff) -> Outline:
    base = host.region.start

    def sections(name: str) -> list[Region]:
        return [host.section(index) for index in host.named(name)]

    def strings(*names: str) -> list[str]:
        texts = (text_of(section.whole()) for name in names for section in sections(name))
        return [string for text in texts for string in text.split("\0") if string]

    def containers(name: str) -> list[tuple[Image, ...]]:
        return [images for section in sections(name) for images in fatbin.containers(section, base)]

    offloaded = [image for section in sections(".llvm.offloading") for image in offload.images(section, base)]
    if not (host.named(".nvFatBinSegment") or host.named("__nv_module_id")):
        return Outline(found, offloaded=offloaded)
    ids, modules = strings("__nv_module_id"), containers("__nv_relfatbin")
    module_ids = [text for text in ids if not text.startswith(_LINKED) and text != _NOT_RELOCATABLE]
    if module_ids and not modules:
        raise FormatError("it has a module id, but its relocatable device code is missing")
    uses = HostUses(*(strings(*_HOST_USE_SECTIONS[first : first + 2]) for first in (0, 2, 4)))
    return Outline(
        found,
        modules=modules if host.named(".nvFatBinSegment") else (),
        module_ids=module_ids,
        linked_ids=[text.removeprefix(_LINKED) for text in ids if text.startswith(_LINKED)],
        finished=[image for images in containers(".nv_fatbin") for image in images],
        offloaded=offloaded,
        host_uses=uses if any(map(host.named, _HOST_USE_SECTIONS)) else None,
    )


def host_symbols(region: Region) -> HostSymbols:
    found = format_of(region.head(HEAD_SIZE))
    if found == "coff":
        return coff.Coff(region).host_symbols()
    symbols = elf.host_symbols(elf.Elf(region)) if found in ("elf", "shared") else HostSymbols()
    if found == "intermediate":
        raise FormatError("it was compiled for host link-time optimisation, so only the compiler can read it")
    return gcc_lto.host_symbols(elf.Elf(region)) if gcc_lto.MARK in symbols.weak else symbols
