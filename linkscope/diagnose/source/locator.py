"""The file and line where an object's copy of a symbol is defined."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence

from linkscope.diagnose.source import declarations
from linkscope.diagnose.source.declarations import DeclarationMatch
from linkscope.diagnose.source.files import SourceFiles
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.inputs import InputFiles
from linkscope.model.findings import InsertionPoint, SourceLocation
from linkscope.model.links import Link
from linkscope.model.objects import ObjectRef, UnitId

_QUICK_DEBUG_INFO_LIMIT = 1 << 20  # bytes of object
_MOST_OBJECTS_ASKED = 12
_LONGEST_DECLARATION = 5  # lines
_BY_DEBUG_INFO = "from debug information"


class SourceLocator:
    def __init__(self, link: Link, inputs: InputFiles) -> None:
        self.files = SourceFiles(link, inputs)
        self._records = link.records
        self._inputs = inputs
        self._unreadable_debug_info: set[Callable[[], object]] = set()
        self._locations: dict[tuple[str, UnitId, bool], SourceLocation | None] = {}

    def locate(self, symbol: str, ref: ObjectRef, defined: bool = True) -> SourceLocation | None:
        """The definition, or with `defined` false a mere declaration."""
        key = (symbol, ref.unit_id, defined)
        if key not in self._locations:
            self._locations[key] = self._locate(names.numbered_owner(symbol) or symbol, ref, defined)
        return self._locations[key]

    def locate_copies(self, symbol: str, refs: Sequence[ObjectRef], ask_all: bool = False) -> list[SourceLocation]:
        """The distinct definitions. An object that includes a header which has one is not searched again."""
        by_line: dict[tuple[str, int], SourceLocation] = {}
        for ref in refs if ask_all else refs[:_MOST_OBJECTS_ASKED]:
            includes_a_known_one = any(path in self.files.headers(ref) for path, _ in by_line)
            if not includes_a_known_one and (location := self.locate(symbol, ref)):
                by_line.setdefault((location.path, location.line), location)
        locations = list(by_line.values())

        if len(locations) == 1 and len(refs) > 1:
            (location,) = locations
            if not location.is_certain and self.is_included_by_all(location, refs):
                evidence = (
                    "the dependency records" if self.files.has_recorded_headers(refs[0]) else "their #include lines"
                )
                found_by = f"likely: by {evidence}, each of these objects includes it{_other_lines(location)}"
                return [location._replace(found_by=found_by)]
        return locations

    def is_included_by_all(self, location: SourceLocation, refs: Sequence[ObjectRef]) -> bool:
        return all(location.path in self.files.source_and_headers(ref) for ref in refs[:_MOST_OBJECTS_ASKED])

    def can_be_static(self, symbol: str, ref: ObjectRef) -> bool:
        location = self.locate(symbol, ref)
        return not names.is_member(symbol) and (not location or location.can_be_static)

    def needs_only_static(self, symbol: str, ref: ObjectRef) -> bool:
        """Whether writing `static` on the definition is enough, as no declaration says otherwise."""
        location = self.locate(symbol, ref)
        points = location.insertion_points if location else ()
        is_extern = bool(points) and "extern" in points[0].specifiers
        return self.can_be_static(symbol, ref) and not is_extern and not self.locate(symbol, ref, defined=False)

    def _locate(self, symbol: str, ref: ObjectRef, defined: bool) -> SourceLocation | None:
        if not defined:
            return self._search_sources(symbol, ref, defined=False)
        _, object_size = self._inputs.object_of(ref).unit.span
        if object_size > _QUICK_DEBUG_INFO_LIMIT:  # parsing DWARF would be slower than searching the sources
            return self._search_sources(symbol, ref) or self._read_debug_info(symbol, ref)
        return self._read_debug_info(symbol, ref) or self._search_sources(symbol, ref)

    def _read_debug_info(self, symbol: str, ref: ObjectRef) -> SourceLocation | None:
        recorded_path, line = self._debug_line(symbol, ref)
        if not recorded_path or "tmpxft_" in recorded_path:  # one of nvcc's temporary files
            return None
        path = os.path.normpath(self._records.local_path(recorded_path))
        text = self.files.text(path)

        def distance(match: DeclarationMatch) -> int:
            return abs(_line_number(text, match.offset) - line)

        matches = declarations.find(text, names.readable(symbol))
        nearest = min(matches, key=distance, default=None)
        location = SourceLocation(path, line, _line_text(text, line))
        if nearest and distance(nearest) < _LONGEST_DECLARATION:
            location = self._location_of(path, symbol, nearest, matches)
        return location._replace(found_by=_BY_DEBUG_INFO, is_certain=True)

    def _debug_line(self, symbol: str, ref: ObjectRef) -> tuple[str, int]:
        """The host's debug information is read only if the device's has no answer."""
        unit = self._inputs.object_of(ref).unit
        for read_lines in (unit.device_lines, unit.host_lines):
            if read_lines in self._unreadable_debug_info:
                continue
            try:
                if found := read_lines().get(symbol):
                    return found
            except FormatError:  # the sources are searched instead
                self._unreadable_debug_info.add(read_lines)
        return "", 0

    def _search_sources(self, symbol: str, ref: ObjectRef, defined: bool = True) -> SourceLocation | None:
        """The project's own files first. A third party's headers may lie among the toolkit's hundreds."""
        name = names.readable(symbol)
        paths = self.files.source_and_headers(ref)
        own_paths = [path for path in paths if self.files.is_in_project(path)]
        other_paths = [path for path in paths if not self.files.is_in_project(path)]
        for group in (own_paths, other_paths):
            matches = {path: declarations.find(self.files.text(path), name, defined) for path in group}
            best_scores = {path: found[0].score for path, found in matches.items() if found}
            if best_scores:
                path = max(best_scores, key=best_scores.__getitem__)
                location = self._location_of(path, symbol, matches[path][0], matches[path])
                found_by = f"likely: found by name in the object's sources{_other_lines(location)}"
                return location._replace(found_by=found_by)
        return None

    def _location_of(
        self, path: str, symbol: str, match: DeclarationMatch, all_matches: list[DeclarationMatch]
    ) -> SourceLocation:
        text = self.files.text(path)
        line = _line_number(text, match.offset)
        as_good = [other for other in all_matches if other != match and other.score == match.score]
        return SourceLocation(
            path,
            line,
            _line_text(text, line),
            insertion_points=tuple(_insertion_point(text, one) for one in (match, *as_good)),
            can_be_static=match.can_be_static,
            has_extern_branch=declarations.has_extern_branch(text, names.readable(symbol), match.offset),
        )


def _other_lines(location: SourceLocation) -> str:
    return "".join(f"; line {point.line} fits too" for point in location.insertion_points[1:3])


def _insertion_point(text: str, match: DeclarationMatch) -> InsertionPoint:
    line_start = text.rfind("\n", 0, match.insertion) + 1
    return InsertionPoint(_line_number(text, match.insertion), match.insertion - line_start, match.specifiers)


def _line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line_text(text: str, number: int) -> str:
    lines = text.split("\n", number)
    if not 0 < number <= len(lines):
        return ""
    return lines[number - 1].rstrip().lstrip("\ufeff").expandtabs(4)
