"""The file and line where an object's copy of a symbol is defined."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from linkscope.diagnose import declarations
from linkscope.diagnose.model import Place, Spot
from linkscope.diagnose.sources import Sources
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.model import Entry
from linkscope.model.links import Link
from linkscope.store.store import Unit

# pyelftools takes seconds on more, and then a search of the sources is tried first.
_QUICK_DEBUG_INFO = 1 << 20
_MOST_ASKED = 12
_LONGEST_HEAD = 5  # lines


class Places:
    def __init__(self, link: Link) -> None:
        self.sources = Sources(link)
        self._records = link.records
        self._unreadable: set[object] = set()
        self._found: dict[tuple[str, Unit, bool], Place | None] = {}

    def of_copies(self, symbol: str, entries: Sequence[Entry], everyone: bool = False) -> list[Place]:
        """The distinct places. Objects that include a header which has the definition are not searched again."""
        places: dict[tuple[str, int], Place] = {}
        for entry in entries if everyone else entries[:_MOST_ASKED]:
            if not any(path in self.sources.headers(entry) for path, _ in places) and (place := self.of(symbol, entry)):
                places.setdefault((place.path, place.line), place)
        found = list(places.values())
        if len(found) == 1 and not found[0].is_certain and len(entries) > 1 and self.is_shared(found[0], entries):
            how = "the dependency records" if self.sources.has_records(entries[0]) else "their #include lines"
            others = "".join(found[0].basis.partition(";")[1:])
            return [found[0]._replace(basis=f"likely: by {how}, each of these objects includes it{others}")]
        return found

    def takes_static(self, symbol: str, entry: Entry) -> bool:
        """Whether writing `static` on the definition is all it needs: no declaration says otherwise."""
        place = self.of(symbol, entry)
        is_extern = bool(place and place.spots and "extern" in place.spots[0].specifiers)
        return self.can_be_static(symbol, entry) and not is_extern and not self.of(symbol, entry, defined=False)

    def can_be_static(self, symbol: str, entry: Entry) -> bool:
        place = self.of(symbol, entry)
        return not names.is_member(symbol) and (not place or place.can_be_static)

    def is_shared(self, place: Place, entries: Sequence[Entry]) -> bool:
        return all(
            place.path in (self.sources.source(entry), *self.sources.headers(entry)) for entry in entries[:_MOST_ASKED]
        )

    def of(self, symbol: str, entry: Entry, defined: bool = True) -> Place | None:
        key = (symbol, entry.unit, defined)
        if key not in self._found:
            symbol = names.numbered_owner(symbol) or symbol
            ways = [self._from_search]
            if defined:
                ways.insert(entry.unit.span[1] > _QUICK_DEBUG_INFO, self._from_debug_info)
            self._found[key] = next(filter(None, (way(symbol, entry, defined) for way in ways)), None)
        return self._found[key]

    def _from_debug_info(self, symbol: str, entry: Entry, defined: bool) -> Place | None:
        recorded, line = self._debug_line(symbol, entry.unit)
        path = os.path.normpath(self._records.local_path(recorded))
        if not recorded or "tmpxft_" in recorded:
            return None
        text = self.sources.text(path)
        matches = declarations.find(text, names.readable(symbol))
        nearest = min(matches, key=lambda match: abs(_line_at(text, match.offset) - line), default=None)
        if nearest and abs(_line_at(text, nearest.offset) - line) < _LONGEST_HEAD:
            return self._place(path, symbol, nearest, matches)._replace(basis="from debug information", is_certain=True)
        return Place(path, line, _line(text, line), "from debug information", is_certain=True)

    def _debug_line(self, symbol: str, unit: Unit) -> tuple[str, int]:
        """The host's debug information is read only if the device's has no answer."""
        for read in filterfalse(self._unreadable.__contains__, (unit.device_lines, unit.host_lines)):
            try:
                if found := read().get(symbol):
                    return found
            except FormatError:  # the sources are searched instead
                self._unreadable.add(read)
        return "", 0

    def _from_search(self, symbol: str, entry: Entry, defined: bool) -> Place | None:
        name = names.readable(symbol)
        for paths in self._search_order(entry):
            found = {path: declarations.find(self.sources.text(path), name, defined) for path in paths}
            if holders := [path for path in found if found[path]]:
                path = max(holders, key=lambda path: found[path][0].score)
                place = self._place(path, symbol, found[path][0], found[path])
                others = "".join(f"; line {spot.line} fits too" for spot in place.spots[1:3])
                return place._replace(basis=f"likely: found by name in the object's sources{others}")
        return None

    def _search_order(self, entry: Entry) -> Iterator[list[str]]:
        """The project's own files first; a third party's headers may lie among the toolkit's hundreds."""
        paths = list(filter(None, (self.sources.source(entry), *self.sources.headers(entry))))
        yield [path for path in paths if not self.sources.is_foreign(path)]
        yield [path for path in paths if self.sources.is_foreign(path)]

    def _place(self, path: str, symbol: str, match: declarations.Match, matches: list[declarations.Match]) -> Place:
        text, name = self.sources.text(path), names.readable(symbol)
        line = _line_at(text, match.offset)
        alike = [match, *(other for other in matches if other != match and other.score == match.score)]
        spots = (
            Spot(_line_at(text, one.insertion), one.insertion - text.rfind("\n", 0, one.insertion) - 1, one.specifiers)
            for one in alike
        )
        return Place(
            path,
            line,
            _line(text, line),
            spots=tuple(spots),
            can_be_static=match.can_be_static,
            has_extern_branch=declarations.has_extern_branch(text, name, match.offset),
        )


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line(text: str, number: int) -> str:
    lines = text.split("\n", number)
    return lines[number - 1].rstrip().lstrip("\ufeff").expandtabs(4) if 0 < number <= len(lines) else ""
