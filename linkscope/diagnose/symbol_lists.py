"""The device symbols of a link, as people browse them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, filterfalse, repeat
from operator import contains
from typing import NamedTuple

from linkscope.formats import names
from linkscope.formats.facts import Symbol
from linkscope.link.device.view import DeviceView, Module
from linkscope.model.objects import ObjectRef
from linkscope.model.targets import Target


class SymbolCopy(NamedTuple):
    holder: ObjectRef
    symbol: Symbol


class TargetSymbols(NamedTuple):
    """One target's symbol tables as the what-if leaves them. Unlike a view, this is frozen, so any thread may ask."""

    target: Target
    holders: tuple[ObjectRef, ...]
    tables: tuple[Mapping[str, Symbol], ...]  # one for each holder
    rewritten: frozenset[str]

    @classmethod
    def of(cls, device: DeviceView) -> TargetSymbols:
        holders = tuple(module.ref for module in device.modules)
        tables = tuple(module.code.symbols for module in device.modules)
        return cls(device.target, holders, tables, device.rewritten)

    def copies(self, name: str) -> list[SymbolCopy]:
        """In link order. There can be thousands of tables, so no Python code runs for those that lack the name."""
        has_name = map(contains, self.tables, repeat(name))
        positions = compress(range(len(self.tables)), has_name)
        return [SymbolCopy(self.holders[position], self.tables[position][name]) for position in positions]


def symbols_in(modules: Iterable[Module]) -> list[str]:
    """As compiled, without those that the compiler made for its own use."""
    symbols: dict[str, Symbol] = {}
    for module in modules:
        symbols.update(module.original.code.symbols)
    specialised_copies = {name for name in symbols if "$" in name and symbols[name].kind == "function"}
    return [name for name in filterfalse(names.is_noise, symbols) if name not in specialised_copies]


def matching(symbols: Sequence[str], query: str) -> list[str]:
    """Those whose mangled or readable name holds the query. The query's words rule out most before any demangling."""
    query = query.lower()
    words = names.spelled_words(query)
    for word in words:
        symbols = [symbol for symbol in symbols if word in symbol.lower()]
    if words == [query]:
        return list(symbols)
    return [symbol for symbol in symbols if query in symbol.lower() or query in names.readable(symbol).lower()]
