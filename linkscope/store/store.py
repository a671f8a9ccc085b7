"""The files of a build, each read once and only as far as it is asked about."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, Literal, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats import archive, objects
from linkscope.formats.facts import Outline
from linkscope.store import serialization
from linkscope.store.cache import Cache
from linkscope.store.disk import NO_STAMP, Stamp, reading
from linkscope.store.unit import Unit, code_key
from linkscope.store.workers import ReadJob, run_all

__all__ = ["NO_STAMP", "File", "FileKind", "Stamp", "Store", "Unit"]

FileKind = Literal["single", "archive", "thin", "missing"]

_UNREAD = Outline("other")


class File(NamedTuple):
    path: str
    kind: FileKind
    units: tuple[Unit, ...] = ()
    stamp: Stamp | None = None
    error: str = ""  # why it could not be read to the end; the units before that point are still there
    has_index: bool = True

    @property
    def is_archive(self) -> bool:
        return self.kind in ("archive", "thin")


class Store:
    def __init__(self, jobs: int = 0, cached: bool = False) -> None:
        """`jobs` caps the cores that read at once; 0 leaves the choice to the store."""
        self.jobs = jobs
        self.on_progress: Callable[[str, int, int], None] | None = None  # label, done, total
        self.stand_ins: dict[str, File] = {}  # files that a pack describes instead of holding
        self._cache = Cache() if cached else None
        self._files: dict[str, File] = {}
        self._thin: dict[str, File] = {}  # with their members found
        self._listings: dict[str, frozenset[str] | None] = {}
        self._unsettled: set[str] = set()  # read so soon after a change that a later one might not show
        self._cached_facts: dict[str, int] = {}

    def file(self, path: str) -> File:
        """Never raises: a file that is missing or damaged says so."""
        file = self.stand_ins.get(path) or self._as_stored(path)
        if file.kind != "thin":
            return file
        if path not in self._thin:
            self._thin[path] = file._replace(units=tuple(map(self._thin_member, file.units)))
        return self._thin[path]

    def listing(self, folder: str) -> frozenset[str] | None:
        """One listing answers for every library that is searched for there. None if there is no such folder."""
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except (OSError, ValueError):
                self._listings[folder] = None
        return self._listings[folder]

    def read_ahead(self, errands: Iterable[ReadJob]) -> None:
        """Read what is about to be asked for, object by object, with progress and on several cores if that pays."""
        unread = [errand for errand in map(_unread_part, errands) if errand.images and errand.unit.stamp != NO_STAMP]
        unread.sort(key=lambda errand: -errand.effort)  # so that no core is left alone with a large one
        with closing(run_all(unread, self.jobs)) as steps:
            for done, (_, errand) in enumerate(zip(steps, unread), 1):
                if self.on_progress:
                    self.on_progress(errand.unit.member or os.path.basename(errand.unit.path), done, len(unread))

    def save(self) -> None:
        """Write what has been newly read to the cache."""
        folders: dict[str, list[File]] = {}
        for path, file in list(self._files.items()):
            is_sound = file.stamp and not file.error and not any(unit.error for unit in file.units)
            if is_sound and path not in self._unsettled and self._cached_facts.get(path) != _count_facts(file):
                self._cached_facts[path] = _count_facts(file)
                folders.setdefault(os.path.dirname(path), []).append(file)
        if self._cache and folders:
            for folder, files in folders.items():
                self._cache.put(folder, ((file.path, file.stamp or NO_STAMP, _record(file)) for file in files))
            self._cache.trim()

    def refresh(self) -> list[str]:
        """Forget the listings and the files that have changed, and return the paths of those files."""
        files = list(self._files.items())
        changed = [path for path, file in files if _status(path).stamp != file.stamp]
        for path in {*changed, *self._unsettled, *(path for path, file in files if file.error or not file.stamp)}:
            del self._files[path]
            self._cached_facts.pop(path, None)
        self._unsettled, self._thin, self._listings = set(), {}, {}
        return changed

    def _as_stored(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = self._load(path)
        return self._files[path]

    def _load(self, path: str) -> File:
        file = _status(path)
        if not (stamp := file.stamp):
            return file
        if not stamp.is_settled():
            self._unsettled.add(path)
        if self._cache and (record := self._cache.get(path, stamp)):
            file = _recorded(path, stamp, record)
            self._cached_facts[path] = _count_facts(file)
            return file
        return _read(path, stamp)

    def _thin_member(self, named: Unit) -> Unit:
        file = self._as_stored(os.path.join(os.path.dirname(named.path), named.member))
        unit = Unit(file.path, file.stamp or NO_STAMP, named.member, named.span, named.outline)
        if file.kind == "single" and file.units:
            own = file.units[0]
            unit.span, unit.outline, unit.error, unit.facts = own.span, own.outline, own.error, own.facts
        else:
            unit.error = file.error or ("it is itself an archive" if file.is_archive else "its file is missing")
        return unit


def _unread_part(errand: ReadJob) -> ReadJob:
    return errand._replace(images=[image for image in errand.images if code_key(image) not in errand.unit.facts])


def _status(path: str) -> File:
    """A file as far as `stat` tells. Only one that can be read has a stamp."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return File(path, "missing")
    except OSError as error:
        return File(path, "single", error=f"it cannot be read: {error.strerror}")
    if not stat.S_ISREG(status.st_mode):
        return File(path, "single", error="it is a folder, pipe or device, not a regular file")
    return File(path, "single", stamp=Stamp.of(status))


def _read(path: str, stamp: Stamp) -> File:
    kind: FileKind = "single"
    units = []
    try:
        with reading(path, stamp) as region:
            magic = region.head(len(archive.MAGIC))
            kind = "archive" if magic == archive.MAGIC else "thin" if magic == archive.THIN_MAGIC else kind
            for name, part in [("", region)] if kind == "single" else archive.members(region):
                units.append(unit := Unit(path, stamp, name, (part.start, part.size) if part else (0, 0), _UNREAD))
                try:
                    unit.outline = unit.read(objects.outline) if part else _UNREAD
                except FormatError as error:
                    unit.error = str(error)
            return File(path, kind, tuple(units), stamp, has_index=kind != "archive" or archive.has_index(region))
    except FormatError as error:
        return File(path, kind, tuple(units), stamp, str(error))


def _count_facts(file: File) -> int:
    return sum(unit.fact_count for unit in file.units)


def _record(file: File) -> tuple[FileKind, list[Any], bool]:
    return (
        file.kind,
        [
            (unit.member, unit.span, serialization.from_outline(unit.outline), unit.packed_facts())
            for unit in file.units
        ],
        file.has_index,
    )


def _recorded(path: str, stamp: Stamp, record: tuple[FileKind, list[Any], bool]) -> File:
    units = []
    for member, span, outline, facts in record[1]:
        units.append(unit := Unit(path, stamp, member, span, serialization.to_outline(outline)))
        unit.facts = serialization.unpack(facts)
    return File(path, record[0], tuple(units), stamp, has_index=record[2])
