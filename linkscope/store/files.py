"""An input file and the objects in it, from the disk or from a record of the cache."""

from __future__ import annotations

import os
import stat
from typing import Any, Literal, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats import archive, objects
from linkscope.formats.facts import Outline
from linkscope.formats.region import Region
from linkscope.store import serialization
from linkscope.store.disk import Stamp, is_about_the_file, reading
from linkscope.store.unit import Span, Unit

FileKind = Literal["single", "archive", "thin", "missing"]

_ARCHIVE_KINDS: dict[bytes, FileKind] = {archive.MAGIC: "archive", archive.THIN_MAGIC: "thin"}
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


def stat_file(path: str) -> File:
    """A file as far as `stat` tells. Only one that can be read has a stamp."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError, ValueError):  # ValueError is for a NUL in the path
        return File(path, "missing")
    except OSError as error:
        if not is_about_the_file(error):
            raise
        return File(path, "single", error=f"it cannot be read: {error.strerror}")
    if not stat.S_ISREG(status.st_mode):
        return File(path, "single", error="it is a folder, pipe or device, not a regular file")
    return File(path, "single", stamp=Stamp.of(status))


def read_file(path: str, stamp: Stamp) -> File:
    """Reads the outline of each object. The rest is read on demand."""
    kind: FileKind = "single"
    units = []
    try:
        with reading(path, stamp) as region:
            kind = _ARCHIVE_KINDS.get(region.head(len(archive.MAGIC)), "single")
            if kind == "single":
                units.append(_read_unit(path, stamp, "", region))
            else:
                for member, contents in archive.members(region):
                    units.append(_read_unit(path, stamp, member, contents))
            has_index = kind != "archive" or archive.has_index(region)
    except FormatError as error:
        return File(path, kind, tuple(units), stamp, str(error))
    return File(path, kind, tuple(units), stamp, has_index=has_index)


def _read_unit(path: str, stamp: Stamp, member: str, contents: Region | None) -> Unit:
    if contents is None:  # in a thin archive
        return Unit(path, stamp, member, Span(0, 0), _UNREAD)
    unit = Unit(path, stamp, member, Span(contents.start, contents.size), _UNREAD)
    try:
        unit.outline = unit.read(objects.outline)
    except FormatError as error:
        unit.error = str(error)
    return unit


def encode_file(file: File) -> Any:
    units = [
        (unit.member, tuple(unit.span), serialization.encode_outline(unit.outline), unit.packed_facts())
        for unit in file.units
    ]
    return file.kind, units, file.has_index


def decode_file(path: str, stamp: Stamp, record: Any) -> File:
    kind, encoded_units, has_index = record
    units = []
    for member, span, outline, facts in encoded_units:
        unit = Unit(path, stamp, member, span, serialization.decode_outline(outline))
        unit.facts = serialization.unpack(facts)
        units.append(unit)
    return File(path, kind, tuple(units), stamp, has_index=has_index)
