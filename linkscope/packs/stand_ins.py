"""Libraries that a pack describes instead of holding: the toolkit's, the system's and shared ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn, TypeVar

from linkscope.errors import FormatError
from linkscope.formats.facts import DeviceCode, DeviceDetail, HostSymbols, Image
from linkscope.formats.host.facts import LinkerScript, Relocations
from linkscope.packs.fact_fields import unpack_code, unpack_detail, unpack_image, unpack_outline
from linkscope.packs.host_fields import unpack_host_symbols, unpack_relocations
from linkscope.packs.link_fields import Locate
from linkscope.packs.schema import PackedFileFacts, PackedUnitFacts
from linkscope.store.store import NO_STAMP, File, Stamp, Unit

_ImageFact = TypeVar("_ImageFact")


class StandIn(Unit):
    """Answers from facts. What the pack lacks counts as unreadable, so that the verdict turns UNKNOWN, not wrong."""

    is_stand_in = True

    def __init__(self, path: str, position: int, packed: PackedUnitFacts, locate: Locate) -> None:
        # It has no bytes. Its position serves as an offset, to tell it from another member of the same name.
        super().__init__(path, NO_STAMP, packed.member, (position, 0), unpack_outline(packed.outline))
        self.error = packed.error
        self._packed_host_symbols = unpack_host_symbols(packed.host)
        self._packed_relocations = unpack_relocations(packed.relocations)
        self._packed_script = LinkerScript(
            inputs=[locate(named.path) if named.path else named.name for named in packed.script],
            groups=[named.group for named in packed.script],
            as_needed=[named.as_needed for named in packed.script],
        )
        self._packed_code = {unpack_image(facts.image): unpack_code(facts.code) for facts in packed.images}
        self._packed_details = {unpack_image(facts.image): unpack_detail(facts) for facts in packed.images}

    def code(self, image: Image) -> DeviceCode:
        return _look_up(self._packed_code, image)

    def detail(self, image: Image) -> DeviceDetail:
        return _look_up(self._packed_details, image)

    def host_symbols(self) -> HostSymbols:
        return self._packed_host_symbols

    def host_relocations(self, left_out: frozenset[int] = frozenset()) -> Relocations:
        return self._packed_relocations

    def linker_script(self) -> LinkerScript:
        return self._packed_script

    def read(self, reader: Callable[..., object]) -> NoReturn:
        raise FormatError("the pack holds only a summary of it")


def _look_up(facts: dict[Image, _ImageFact], image: Image) -> _ImageFact:
    if image not in facts:
        raise FormatError(f"the pack holds no summary of its code for {image.target}")
    return facts[image]


def stand_in_file(path: str, stamp: Stamp, packed: PackedFileFacts, locate: Locate) -> File:
    units = tuple(StandIn(path, position, unit, locate) for position, unit in enumerate(packed.units))
    return File(path, packed.kind, units, stamp, packed.error)
