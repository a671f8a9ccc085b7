"""What a pack keeps of a library that it leaves out: the symbols and call graphs that the verdict depends on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from linkscope.builds.paths import file_name
from linkscope.errors import FormatError
from linkscope.formats.facts import Image
from linkscope.link.host.view import SYSTEM_LIBRARIES
from linkscope.model.results import Result
from linkscope.packs.contents import CUDA_SYMBOL_PREFIXES, PackContents, images_for, linked_images, units_of
from linkscope.packs.fact_fields import pack_host_symbols, pack_image_facts, pack_outline
from linkscope.packs.schema import PackedFileFacts, PackedUnitFacts
from linkscope.store.store import File, Unit


class LibrarySummaries:
    def __init__(self, contents: PackContents, results: Sequence[Result]) -> None:
        self._results = results
        self._host_names = _host_names_that_matter(contents, results)
        held_images = (image for unit in units_of(contents.held.values()) for image in unit.outline.images)
        self._built_targets = sorted({image.target for image in held_images})

    def of(self, file: File) -> PackedFileFacts:
        kind = "archive" if file.is_archive else file.kind
        return PackedFileFacts(kind, tuple(map(self._of_unit, file.units)), file.error)

    def _of_unit(self, unit: Unit) -> PackedUnitFacts:
        outline = pack_outline(unit.outline)
        member = file_name(unit.member)  # thin archives and Windows libraries name their members by path
        try:
            host = pack_host_symbols(unit.host_symbols(), self._matters)
            images = [pack_image_facts(image, unit.code(image), unit.detail(image)) for image in self._images_of(unit)]
        except FormatError as error:
            return PackedUnitFacts(outline, member, unit.error or str(error))
        return PackedUnitFacts(outline, member, unit.error, host, tuple(images))

    def _matters(self, name: str) -> bool:
        return name in self._host_names or name.startswith(CUDA_SYMBOL_PREFIXES)

    def _images_of(self, unit: Unit) -> list[Image]:
        """Those for the link's targets, and for the other targets that its own objects could be linked for."""
        others = images_for(unit, self._built_targets, self._results[0])
        return list(dict.fromkeys((*linked_images(unit, self._results), *others)))


def _host_names_that_matter(contents: PackContents, results: Sequence[Result]) -> set[str]:
    """A host symbol of a library matters only if the line or another object mentions it too."""
    names = {"main"}
    for result in results:
        if result.link.host:
            names.update(result.link.host.wanted)
    for unit in units_of(contents.held.values()):
        names |= _host_names_in(unit)
    # What the system's libraries need of each other is never judged.
    libraries = [file for file in contents.described.values() if file_name(file.path) not in SYSTEM_LIBRARIES]
    mentions = Counter(name for unit in units_of(libraries) for name in _host_names_in(unit))
    return names | {name for name, count in mentions.items() if count > 1}


def _host_names_in(unit: Unit) -> set[str]:
    try:
        host = unit.host_symbols()
    except FormatError:
        return set()
    return {*host.strong, *host.weak, *host.comdat, *host.undefined}
