"""What is known of a link's symbols whatever the what-if, so that each simulation looks at few names.

Leaving modules out or reordering them cannot make two symbols disagree. So only the suspects found here, over every
module that was ever in the link, and the symbols that an edit rewrites, can be at fault.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import compress, count, filterfalse, repeat
from operator import is_not
from typing import Any, NamedTuple

from linkscope.formats.facts import Symbol
from linkscope.link.cycles import Recursion
from linkscope.link.model import Entry, Fault, Module

Symbols = Mapping[str, Symbol]
Placed = tuple[tuple[bool, int], Fault]


def _large_dict() -> dict[str, Any]:
    """A dictionary that has only ever held strings stores no hashes, and so visits every key each time it grows."""
    table: dict[Any, Any] = {None: None}
    del table[None]
    return table


class _Mentions(NamedTuple):
    """The different symbols that share a name."""

    symbols: frozenset[Symbol] = frozenset()
    disagree: bool = False
    are_partly_weak: bool = False


class Survey:
    """All targets at once. An object's targets mostly share one symbol table, which is then gone through once.

    The work goes table by table, not name by name, because waiting for memory is most of its cost.
    """

    def __init__(self) -> None:
        self.first: dict[str, Entry] = _large_dict()
        self.repeated: dict[str, list[Entry]] = _large_dict()
        self.suspects: set[str] = set()
        self.partly_weak: set[str] = set()
        self.declared: set[str] = set()
        self.recursion = Recursion()
        self._tables: dict[Entry, list[Symbols]] = defaultdict(list)
        self._mentions: dict[str, _Mentions] = _large_dict()  # of the repeated names
        self._first_strong: dict[str, Entry] = {}
        self._declared_in: dict[int, list[str]] = {}  # by the identity of the table
        self._supplied_by: dict[int, list[str]] = defaultdict(list)  # its definitions that other objects mention
        self._last_asked: tuple[list[int], set[str]] = [], set()

    def entries(self, name: str) -> Sequence[Entry]:
        return self.repeated.get(name) or ((self.first[name],) if name in self.first else ())

    def symbol(self, name: str) -> Symbol:
        return next(table[name] for table in self._tables[self.first[name]] if name in table)

    def declared_in(self, module: Module) -> list[str]:
        return self._declared_in[id(module.code.symbols)]

    def never_defined(self, modules: Collection[Module]) -> set[str]:
        """The last answer serves the next target too, if that has the same tables."""
        tables = [id(module.code.symbols) for module in modules]
        if tables != self._last_asked[0]:
            names = set[str]().union(*map(self._declared_in.__getitem__, tables))
            names.difference_update(*map(self._supplied_by.__getitem__, tables))
            self._last_asked = tables, names
        return self._last_asked[1]

    def include(self, module: Module) -> None:
        self.recursion.include(module.code)
        entry, table = module.entry, module.code.symbols
        if not any(known is table for known in self._tables[entry]):
            self._declared_in[id(table)] = [name for name, symbol in table.items() if symbol[1] == "declared"]
            self.declared.update(self._declared_in[id(table)])
            self._compare(entry, table, self._enter(entry, table))
            self._tables[entry].append(table)

    def _enter(self, entry: Entry, table: Symbols) -> list[str]:
        """Returns the names that other entries have too."""
        first, repeated, own_tables = self.first, self.repeated, self._tables[entry]
        firsts = map(first.setdefault, table, repeat(entry))
        joined = list(compress(table, map(is_not, firsts, repeat(entry))))
        for own in own_tables:
            joined = list(filterfalse(own.__contains__, joined))
        unique_so_far: dict[Entry, list[str]] = defaultdict(list)
        for name in joined:
            if name in repeated:
                repeated[name].append(entry)
            else:
                repeated[name] = [earlier := first[name], entry]
                unique_so_far[earlier].append(name)
        for earlier, names in unique_so_far.items():
            for theirs in self._tables[earlier]:
                self._compare(earlier, theirs, filter(theirs.__contains__, names))
        return list(filter(repeated.__contains__, table)) if own_tables else joined

    def _compare(self, entry: Entry, table: Symbols, names: Iterable[str]) -> None:
        mentions_of, supplied = self._mentions, self._supplied_by[id(table)]
        for name in names:
            symbol, mentions = table[name], mentions_of.get(name, _UNMENTIONED)
            if (binding := symbol[1]) == "local":
                continue
            if binding != "declared":
                supplied.append(name)
            # Two tables of one entry are for two targets, and so cannot clash.
            if binding == "strong" and self._first_strong.setdefault(name, entry) is not entry:
                self.suspects.add(name)
            if symbol not in mentions.symbols:
                mentions = mentions_of[name] = _joined(mentions.symbols, symbol)
                if mentions.disagree:
                    self.suspects.add(name)
                if mentions.are_partly_weak:
                    self.partly_weak.add(name)


_UNMENTIONED = _Mentions()


@lru_cache(maxsize=1 << 12)
def _joined(earlier: frozenset[Symbol], symbol: Symbol) -> _Mentions:
    symbols = earlier | {symbol}
    bindings = {symbol.binding for symbol in symbols}
    return _Mentions(symbols, _disagree(symbols), len(bindings) > 1 and "weak" in bindings)


def _disagree(symbols: frozenset[Symbol]) -> bool:
    return len(symbols) > 1 and (
        len({(symbol.kind, symbol.managed, symbol.size) for symbol in symbols}) > 1
        or len({symbol.prototype for symbol in symbols} - {""}) > 1
    )


class Dispute:
    """The suspects that the same modules hold. A what-if that leaves those modules as they were reuses the faults."""

    def __init__(self, originals: tuple[Module, ...], names: list[str]) -> None:
        self.originals, self.names = originals, names
        self.parties: list[Module] = []
        self.faults: dict[Module, list[Placed]] = {}


class Index:
    """One target's view. `first`, `suspects`, `declared` and `recursive` may hold names of other targets too."""

    def __init__(self, survey: Survey) -> None:
        self.modules: dict[Module, list[str]] = {}  # with the names that each declares
        self.first, self.suspects, self.declared = survey.first, survey.suspects, survey.declared
        self.never_defined: set[str] = set()
        self._survey = survey
        self._of_entry: dict[Entry, list[Module]] = {}  # releases may choose different images
        self._bodies: dict[str, int] = {}
        self._unequal_bodies: set[str] = set()
        self._disputes: list[Dispute] | None = None
        self._suspect_rows: dict[Module, dict[str, int]] = {}

    def mentions(self, name: str) -> list[Module]:
        of_entry = self._of_entry.get
        entries = self._survey.entries(name)
        return [module for entry in entries for module in of_entry(entry, ()) if name in module.code.symbols]

    def include(self, modules: Iterable[Module]) -> None:
        fresh = list(filterfalse(self.modules.__contains__, modules))
        if not fresh:
            return
        self._disputes, self._suspect_rows = None, {}
        for module in fresh:
            self._survey.include(module)
            self.modules[module] = self._survey.declared_in(module)
            self._of_entry.setdefault(module.entry, []).append(module)
            bodies = module.code.weak_bodies
            if list(map(self._bodies.setdefault, bodies, bodies.values())) != list(bodies.values()):
                self._unequal_bodies.update(name for name, body in bodies.items() if self._bodies[name] != body)
        self.never_defined = self._survey.never_defined(self.modules)

    @property
    def disputes(self) -> list[Dispute]:
        if self._disputes is None:
            groups: dict[tuple[Module, ...], list[str]] = {}
            for name in self.suspects:
                groups.setdefault(tuple(self.mentions(name)), []).append(name)
            self._disputes = [Dispute(*group) for group in groups.items()]
        return self._disputes

    def suspect_rows(self, original: Module) -> dict[str, int]:
        if original not in self._suspect_rows:
            self._suspect_rows[original] = dict(zip(filter(self.suspects.__contains__, original.code.symbols), count()))
        return self._suspect_rows[original]

    @property
    def unequal_bodies(self) -> set[str]:
        """The weak symbols whose copies may differ."""
        return self._unequal_bodies | self._survey.partly_weak

    @property
    def recursive(self) -> set[str]:
        return self._survey.recursion.names
