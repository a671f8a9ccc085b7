"""The source and the headers behind each object: from the build's records, and failing those by looking around."""

from __future__ import annotations

import os
import re
from functools import cached_property
from itertools import islice

from linkscope.errors import LinkScopeError
from linkscope.formats import names
from linkscope.link.model import Entry
from linkscope.model.links import Link
from linkscope.store import scan
from linkscope.store.small_files import MEBIBYTE, read_text

_LARGEST_SOURCE = 16 * MEBIBYTE
_MOST_FOLDERS = 2000
_MOST_INCLUDES = 2000
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)', re.MULTILINE)
_SOURCE_NAME = re.compile(r"\.(?:cuh?|c|cc|[ch]pp|[ch]xx|hh?|inl|inc|ipp|tcc)$")


class Sources:
    def __init__(self, link: Link) -> None:
        self._link, self._records = link, link.records
        self._texts: dict[str, str] = {}
        self._included: dict[str, tuple[str, ...]] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = read_text(path, _LARGEST_SOURCE)
            except LinkScopeError:
                self._texts[path] = ""
        return self._texts[path]

    def object_path(self, entry: Entry) -> str:
        """The file that the compiler wrote, which for a member is not the archive."""
        unit = entry.unit
        if not unit.member or unit.span[0] == 0:
            return unit.path
        candidates = [path for path in self._records.objects_in(unit.path) if os.path.basename(path) == entry.name]
        if len(candidates) > 1:
            hinted = [path for path in candidates if _size(path) == unit.span[1]]
            candidates = hinted or candidates
        return candidates[0] if candidates else os.path.join(os.path.dirname(unit.path), entry.name)

    def source(self, entry: Entry) -> str | None:
        if recorded := self._records.source_of(self.object_path(entry)):
            return recorded
        ids = entry.unit.outline.module_ids
        stem = os.path.splitext(entry.name)[0]
        spellings = (
            [names.module_source(ids[0]) or ""] if ids else [stem, *(stem + end for end in (".cpp", ".cc", ".cu"))]
        )
        candidates = [path for spelling in spellings for path in self._by_name.get(_as_in_ids(spelling), ())]
        return _nearest(candidates, entry.unit.path)

    def has_records(self, entry: Entry) -> bool:
        return bool(self._records.headers_of(self.object_path(entry)))

    def headers(self, entry: Entry) -> tuple[str, ...]:
        recorded = self._records.headers_of(self.object_path(entry))
        source = None if recorded else self.source(entry)
        return self._includes_of(source) if source else recorded

    def seconds(self, entry: Entry) -> float | None:
        return self._records.seconds_to_build(self.object_path(entry))

    def newer_than(self, entry: Entry) -> str | None:
        """A source or header that has changed since the object was compiled."""
        built = _modified(self.object_path(entry)) or _modified(entry.unit.path)
        paths = filter(None, (self.source(entry), *self.headers(entry)))
        return next((path for path in paths if _modified(path) > built), None)

    def is_foreign(self, path: str) -> bool:
        """Whether it is outside the project, as the toolkit's and the system's headers are."""
        roots = (self._records.source_root, self._records.root, self._link.folder)
        return not any(path.startswith(root.rstrip("/") + "/") for root in roots if root)

    def shown(self, path: str) -> str:
        for root in filter(None, (self._records.source_root, self._link.folder)):
            if path.startswith(root.rstrip("/") + "/"):
                return os.path.relpath(path, root)
        return path

    def _includes_of(self, source: str) -> tuple[str, ...]:
        if source not in self._included:
            found = [source]
            for path in islice(found, _MOST_INCLUDES):
                for spelled in _INCLUDE.findall(self.text(path)):
                    beside = os.path.normpath(os.path.join(os.path.dirname(path), spelled))
                    known = self._by_name.get(_as_in_ids(os.path.basename(spelled)), ())
                    header = (
                        beside
                        if os.path.isfile(beside)
                        else _nearest([one for one in known if one.endswith("/" + spelled)], path)
                    )
                    found += [header] if header and header not in found else []
            self._included[source] = tuple(found[1:])
        return self._included[source]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files: dict[str, list[str]] = {}
        root = self._records.source_root or self._records.root or self._link.folder
        if not self._records.source_root and re.match(r"(?i)build|obj|out", os.path.basename(root)):
            root = os.path.dirname(root)
        for listing in islice(scan.walk(root), _MOST_FOLDERS):
            for name in filter(_SOURCE_NAME.search, listing.files):
                files.setdefault(_as_in_ids(name), []).append(os.path.join(listing.path, name))
        return files


def _as_in_ids(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _nearest(paths: list[str], to: str) -> str | None:
    """The path that has most folder names in common with another."""
    parts = set(to.split("/"))
    return max(paths, key=lambda path: len(parts.intersection(path.split("/"))), default=None)


def _modified(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except (OSError, ValueError):
        return 0.0


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return -1
