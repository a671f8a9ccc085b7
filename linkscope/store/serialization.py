"""Facts as the built-in types that `marshal` carries, to the cache and from other processes."""

from __future__ import annotations

import marshal
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from linkscope.formats.counts import Counts
from linkscope.formats.facts import DeviceCode, DeviceDetail, HostSymbols, HostUses, Image, Outline, Symbol
from linkscope.model.targets import Target

_RECORDS = {"detail": DeviceDetail, "host": HostSymbols}
_symbol = lru_cache(maxsize=1 << 14)(Symbol._make)


def pack(facts: Mapping[str, Any]) -> bytes:
    """Mangled names shrink to a fraction, which spares home folders and their network."""
    import cramjam

    return bytes(cramjam.lz4.compress_block(marshal.dumps(_from_facts(facts))))


def unpack(packed: bytes) -> dict[str, Any]:
    import cramjam

    return _to_facts(marshal.loads(cramjam.lz4.decompress_block(packed)))


def _from_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    """A table that several targets share stays one object, which `marshal` then keeps so."""
    plain: dict[str, Any] = dict(facts)
    tables = {id(fact.symbols): fact.symbols for fact in plain.values() if isinstance(fact, DeviceCode)}
    columns = {key: _from_symbols(table) for key, table in tables.items()}
    same: dict[Sequence[str], Sequence[str]] = {}
    for key, fact in plain.items():
        if isinstance(fact, DeviceCode):
            plain[key] = _from_code(fact, columns[id(fact.symbols)], same)
        elif isinstance(fact, tuple):
            plain[key] = tuple(fact)
    return plain


def _to_facts(plain: Mapping[str, Any]) -> dict[str, Any]:
    columns = {id(fields[0]): fields[0] for key, fields in plain.items() if key.startswith("code")}
    tables = {key: _to_symbols(*table) for key, table in columns.items()}
    facts: dict[str, Any] = {}
    for key, fields in plain.items():
        word = key.partition(" ")[0]
        if word == "code":
            facts[key] = _to_code(DeviceCode(*fields), tables[id(fields[0])])
        else:
            facts[key] = _RECORDS[word](*fields) if word in _RECORDS else fields
    return facts


def _from_code(code: Any, symbols: tuple[Any, ...], same: dict[Sequence[str], Sequence[str]]) -> tuple[Any, ...]:
    registers = Counts.of(code.registers)
    functions = same.setdefault(registers.names, registers.names)
    return tuple(code._replace(symbols=symbols, registers=(functions, registers.numbers)))


def _to_code(plain: Any, symbols: Mapping[str, Symbol]) -> Any:
    return plain._replace(symbols=symbols, registers=Counts(*plain.registers))


def _from_symbols(symbols: Mapping[str, Symbol]) -> tuple[Any, ...]:
    numbers = {symbol: number for number, symbol in enumerate(set(symbols.values()))}
    return list(symbols), list(map(numbers.__getitem__, symbols.values())), list(map(tuple, numbers))


def _to_symbols(names: list[str], numbers: list[int], distinct: list[Any]) -> dict[str, Symbol]:
    return dict(zip(names, map(list(map(_symbol, distinct)).__getitem__, numbers)))


def from_image(image: Image) -> tuple[Any, ...]:
    return image.kind, tuple(image.target), *image[2:]


def to_image(fields: Sequence[Any]) -> Image:
    return Image(fields[0], Target(*fields[1]), *fields[2:])


def from_outline(outline: Outline) -> tuple[Any, ...]:
    images = [list(map(from_image, images)) for images in (outline.finished, outline.offloaded, *outline.modules)]
    uses = outline.host_uses and tuple(outline.host_uses)
    return outline.format, outline.module_ids, outline.linked_ids, uses, images


def to_outline(fields: Iterable[Any]) -> Outline:
    found, module_ids, linked_ids, uses, images = fields
    finished, offloaded, *modules = (tuple(map(to_image, some)) for some in images)
    return Outline(found, modules, module_ids, linked_ids, finished, offloaded, uses and HostUses(*uses))
