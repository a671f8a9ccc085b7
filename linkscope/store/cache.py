"""What earlier runs have read, kept between runs.

There is one shelf for each folder of inputs, so a warm run opens few files. A shelf is the records of that folder's
files, then an index of their stamps, places and checksums, then the index's own place and checksum. It is replaced
whole by a rename, so runs need no locks. Records are `marshal` data, of which nothing is ever executed.
"""

from __future__ import annotations

import marshal
import os
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

from linkscope.errors import FormatError
from linkscope.formats.region import Region
from linkscope.store.disk import NO_STAMP, Stamp, reading, replacing

MAX_BYTES = 1 << 30

_FOOTER = struct.Struct("<QQI")


def cache_path(name: str) -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "linkscope", name)


class _Shelf(NamedTuple):
    path: str
    stamp: Stamp = NO_STAMP
    places: Mapping[str, tuple[tuple[int, ...], int, int, int]] = {}  # each input's stamp, offset, size and checksum

    def record(self, path: str) -> bytes | None:
        with suppress(FormatError), reading(self.path, self.stamp) as region:
            return _checked(region, *self.places[path][1:])
        return None


class Cache:
    """No failure here is an error: it only costs the time to read the input again."""

    def __init__(self) -> None:
        self._folder = cache_path("facts")
        self._version = _reader_version()
        self._shelves: dict[str, _Shelf] = {}

    def get(self, path: str, stamp: Stamp) -> Any:
        """None if this very state of the file was never recorded."""
        shelf = self._shelf(os.path.dirname(path))
        record = path in shelf.places and shelf.places[path][0] == stamp and shelf.record(path)
        return marshal.loads(record) if record else None

    def put(self, folder: str, records: Iterable[tuple[str, Stamp, Any]]) -> None:
        self._shelves.pop(folder, None)  # another run may have added to it
        shelf = self._shelf(folder)
        fresh = ((path, tuple(stamp), marshal.dumps(record)) for path, stamp, record in records)
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._folder), 0o700, exist_ok=True)
            os.makedirs(self._folder, 0o700, exist_ok=True)
            _write(shelf, fresh, {os.path.join(folder, name) for name in os.listdir(folder or ".")})
        del self._shelves[folder]

    def trim(self) -> None:
        """The shelves that have lain longest go first."""
        with suppress(OSError), os.scandir(self._folder) as found:
            room = MAX_BYTES
            for shelf in sorted(found, key=lambda shelf: -max(shelf.stat().st_atime, shelf.stat().st_mtime)):
                if shelf.stat().st_size <= room:
                    room -= shelf.stat().st_size
                else:
                    os.unlink(shelf)

    def _shelf(self, folder: str) -> _Shelf:
        if folder not in self._shelves:
            path = os.path.join(self._folder, f"{self._version:08x}-{crc32(os.fsencode(folder)):08x}")
            self._shelves[folder] = _Shelf(path)
            with suppress(OSError, FormatError, EOFError):
                self._shelves[folder] = _opened(path)
        return self._shelves[folder]


def _reader_version() -> int:
    """Any change to a reader, or to Python's `marshal`, starts a new set of shelves."""
    with os.scandir(os.path.dirname(__file__)) as found:
        readers = sorted((file.name, file.stat().st_mtime_ns) for file in found if file.name.endswith(".py"))
    return crc32(repr((sys.version, readers)).encode())


def _opened(path: str) -> _Shelf:
    status = os.stat(path)
    if status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise FormatError("someone else could have written it")
    with reading(path, Stamp.of(status)) as region:
        index = _checked(region, *region.unpack(_FOOTER, region.size - _FOOTER.size))
        return _Shelf(path, Stamp.of(status), marshal.loads(index))


def _checked(region: Region, offset: int, size: int, checksum: int) -> bytes:
    data = region.read(offset, size)
    if crc32(data) != checksum:
        raise FormatError("its checksum is wrong")
    return data


def _write(shelf: _Shelf, fresh: Iterable[tuple[str, tuple[int, ...], bytes]], present: set[str]) -> None:
    places: dict[str, tuple[tuple[int, ...], int, int, int]] = {}

    def kept() -> Iterator[tuple[str, tuple[int, ...], bytes]]:
        for path in present.intersection(shelf.places).difference(places):
            if record := shelf.record(path):
                yield path, shelf.places[path][0], record

    with replacing(shelf.path) as file:
        for path, stamp, record in chain(fresh, kept()):
            places[path] = stamp, file.tell(), len(record), crc32(record)
            file.write(record)
        index = marshal.dumps(places)
        file.write(index + _FOOTER.pack(file.tell(), len(index), crc32(index)))
