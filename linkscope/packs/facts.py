"""Libraries that a pack describes instead of holding: the toolkit's, the system's and shared ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

from linkscope.errors import FormatError
from linkscope.formats.facts import DeviceCode, DeviceDetail, HostSymbols, HostUses, Image, Outline, Symbol
from linkscope.packs.json_fields import listed, number, optional, pair, record, table, target, text
from linkscope.store.store import NO_STAMP, File, FileKind, Stamp, Unit


class ImageFacts(NamedTuple):
    image: Image
    code: DeviceCode
    uses: Mapping[str, Sequence[str]] = {}
    literals: Mapping[str, Sequence[int]] = {}


class UnitFacts(NamedTuple):
    outline: Outline
    member: str = ""
    error: str = ""
    host: HostSymbols = HostSymbols()
    images: Sequence[ImageFacts] = ()


class FileFacts(NamedTuple):
    kind: FileKind
    units: Sequence[UnitFacts] = ()
    error: str = ""


class StandIn(Unit):
    """Answers from facts. What the pack lacks counts as unreadable, so that the verdict turns UNKNOWN, not wrong."""

    def __init__(self, path: str, position: int, known: UnitFacts) -> None:
        super().__init__(path, NO_STAMP, known.member, (position, 0), known.outline)
        self.error = known.error
        self._host = known.host
        self._images = {facts.image: facts for facts in known.images}

    def code(self, image: Image) -> DeviceCode:
        return self._facts_of(image).code

    def detail(self, image: Image) -> DeviceDetail:
        facts = self._facts_of(image)
        return DeviceDetail(uses=facts.uses, literals=facts.literals)

    def host_symbols(self) -> HostSymbols:
        return self._host

    def read(self, reader: Callable[..., object]) -> NoReturn:
        raise FormatError("the pack holds only a summary of it")

    def _facts_of(self, image: Image) -> ImageFacts:
        if image not in self._images:
            raise FormatError(f"the pack holds no summary of its code for {image.target}")
        return self._images[image]


def stand_in(path: str, stamp: Stamp, facts: FileFacts) -> File:
    units = tuple(StandIn(path, position, unit) for position, unit in enumerate(facts.units))
    return File(path, facts.kind, units, stamp, facts.error)


_names, _numbers = table(listed(text)), table(number)
_image = record(Image, target=target, offset=number, size=number, window=optional(pair), version=pair)
_code = record(
    DeviceCode,
    symbols=table(record(Symbol)),
    **dict.fromkeys(("calls", "indirect_calls", "shared_uses"), _names),
    **dict.fromkeys(("address_taken", "shared_owners"), table(text)),
    **dict.fromkeys(("registers", "register_caps", "literals", "alignments", "weak_bodies"), _numbers),
)
_outline = record(
    Outline,
    modules=listed(listed(_image)),
    finished=listed(_image),
    offloaded=listed(_image),
    host_uses=optional(record(HostUses)),
)
_image_facts = record(ImageFacts, image=_image, code=_code, uses=_names, literals=table(listed(number)))
read_facts = record(FileFacts, units=listed(record(UnitFacts, outline=_outline, images=listed(_image_facts))))
