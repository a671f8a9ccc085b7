"""One object, and the facts that have been read from it so far."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from threading import Lock
from typing import Any, TypeVar

from linkscope.formats import debug_info, objects, twins
from linkscope.formats.cuda import cubin, fatbin, ptx
from linkscope.formats.cuda.compression import Scratch
from linkscope.formats.facts import DeviceCode, DeviceDetail, HostSymbols, Image, Outline
from linkscope.formats.region import Region, reused
from linkscope.store import serialization
from linkscope.store.disk import Stamp, reading

Fact = TypeVar("Fact")

# Threads that parse side by side only pass the interpreter lock back and forth. Taking turns, one decompresses instead.
_PARSING = Lock()
_SCRATCH = Scratch()
_NO_DELIVERY = 0, b""


def code_key(image: Image) -> str:
    return _key("code", image)


def _key(kind: str, image: Image) -> str:
    return f"{kind} {image.offset} {image.window}"


def _of_image(image: Image, reader: Callable[[Region], Fact]) -> Callable[[Region], Fact]:
    def read(region: Region) -> Fact:
        unpacked = fatbin.unpacked(region, image, _SCRATCH)
        with _PARSING:
            return reader(unpacked)

    return read


def _is_same(one: object, other: object) -> bool:
    return isinstance(one, dict) and isinstance(other, dict) and one == other and list(one) == list(other)


class Unit:
    """A file of its own, or a member of an archive. Its methods raise FormatError if it is damaged."""

    is_stand_in = False  # True where a pack describes the object instead of holding its bytes

    def __init__(self, path: str, stamp: Stamp, member: str, span: tuple[int, int], outline: Outline) -> None:
        self.path, self.stamp, self.member, self.span, self.outline = path, stamp, member, span, outline
        self.error = ""
        self.facts: dict[str, Any] = {}
        self._delivery = _NO_DELIVERY  # packed facts, after their count

    def code(self, image: Image) -> DeviceCode:
        def read(unpacked: Region) -> DeviceCode:
            return self._shared(cubin.read(unpacked, self._names()) if image.kind == "cubin" else ptx.read(unpacked))

        return self._fact(code_key(image), _of_image(image, read))

    def detail(self, image: Image) -> DeviceDetail:
        read = cubin.read_detail if image.kind == "cubin" else ptx.read_detail
        return self._fact(_key("detail", image), _of_image(image, read))

    def body(self, image: Image, name: str, others: Iterable[str] = ()) -> int | None:
        """A definition's checksum. Those of `others` are taken in the same reading, as they will be asked for next."""
        # PTX is mostly a second opinion on a few names, for which reading all of it would cost too much.
        is_read = image.kind == "cubin" or code_key(image) in self.facts
        if is_read and (weak := self.code(image).weak_bodies.get(name)) is not None:
            return weak
        known: dict[str, int | None] = self.facts.get(key := _key("bodies", image), {})
        if name not in known:
            read, wanted = cubin.read_bodies if image.kind == "cubin" else ptx.read_bodies, {name, *others}
            found = self.read(_of_image(image, lambda unpacked: read(unpacked, wanted)))
            known = self.facts[key] = {**known, **dict.fromkeys(wanted), **found}
        return known[name]

    def math_marks(self, image: Image) -> list[bool]:
        return self._fact(_key("math", image), _of_image(image, ptx.read_math_marks))

    def host_symbols(self) -> HostSymbols:
        def read(region: Region) -> HostSymbols:
            symbols = objects.host_symbols(region)
            return symbols._replace(strong=list(reused(symbols.strong, self._names())))

        return self._fact("host", read)

    def host_references(self) -> list[str]:
        return self._fact("references", twins.referenced)

    def device_twins(self) -> list[str]:
        return self._fact("twins", twins.device_functions)

    def device_lines(self) -> debug_info.Lines:
        cubins = [image for module in self.outline.modules[:1] for image in module if image.kind == "cubin"]
        return self._fact("device-lines", _of_image(cubins[0], debug_info.cubin_lines)) if cubins else {}

    def host_lines(self) -> debug_info.Lines:
        return self._fact("host-lines", debug_info.host_lines)

    def read(self, reader: Callable[[Region], Fact]) -> Fact:
        with reading(self.path, self.stamp) as file:
            return reader(file.part(*self.span).rationed())

    @property
    def fact_count(self) -> int:
        """Grows with anything that is learnt."""
        return sum(len(fact) or 1 for fact in list(self.facts.values()))

    def packed_facts(self) -> bytes:
        (count, packed), self._delivery = self._delivery, _NO_DELIVERY
        return packed if packed and count == self.fact_count else serialization.pack(self.facts)

    def receive(self, packed: bytes) -> None:
        """From another process. If that is all there is to know, the cache can take it as it came."""
        knew_nothing = not self.facts
        self.facts.update(serialization.unpack(packed))
        self._delivery = (self.fact_count, packed) if knew_nothing else _NO_DELIVERY

    def _codes(self) -> list[DeviceCode]:
        return [fact for fact in list(self.facts.values()) if isinstance(fact, DeviceCode)]

    def _names(self) -> Collection[str]:
        return next((code.symbols for code in self._codes()), ())

    def _shared(self, code: DeviceCode) -> DeviceCode:
        """Most tables are the same for every target, and one copy then serves them all."""
        columns = zip(code, *self._codes())
        return DeviceCode._make(next((old for old in olds if _is_same(old, new)), new) for new, *olds in columns)

    def _fact(self, key: str, reader: Callable[[Region], Fact]) -> Fact:
        if key not in self.facts:
            self.facts[key] = self.read(reader)
        fact: Fact = self.facts[key]
        return fact
