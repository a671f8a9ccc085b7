"""What earlier runs have read, kept between runs.

There is one cache file for each folder of inputs, so a warm run opens few files. It holds a record for each input, then
an index of the records, then a footer that says where the index is. It is replaced whole by a rename, so runs need no
locks. Records are `marshal` data, of which nothing is ever executed.
"""

from __future__ import annotations

import marshal
import os
import stat
import struct
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple
from zlib import crc32

from linkscope.errors import FormatError
from linkscope.formats.region import Region
from linkscope.store.disk import NO_STAMP, Stamp, reading, replacing

MAX_BYTES = 1 << 30

_READER_PACKAGES = ("formats", "store", "model")  # all the code that decides what a record holds
_FOOTER = struct.Struct("<QQI")  # the offset, size and checksum of the index
_PRIVATE = 0o700


def cache_path(name: str) -> str:
    # Importing platformdirs for this would slow the start of every command by several milliseconds.
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "linkscope", name)


def reader_version() -> int:
    """Changes with any reader, and with Python's `marshal`. Cache files of another version are not used."""
    home = os.path.dirname(os.path.dirname(__file__))
    folders = [os.path.join(home, package) for package in _READER_PACKAGES]
    sources = []
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    sources.append((entry.path, entry.stat().st_size, entry.stat().st_mtime_ns))
                elif entry.is_dir() and entry.name != "__pycache__":
                    folders.append(entry.path)
    return crc32(repr((sys.version, sorted(sources))).encode())


class _IndexRow(NamedTuple):
    stamp: tuple[int, ...]  # of the input, when it was read
    offset: int
    size: int
    checksum: int


class _CacheFile(NamedTuple):
    path: str
    stamp: Stamp = NO_STAMP
    rows: Mapping[str, _IndexRow] = {}  # by the path of the input

    def record(self, row: _IndexRow) -> bytes | None:
        with suppress(OSError, FormatError), reading(self.path, self.stamp) as region:
            return _read_checked(region, row.offset, row.size, row.checksum)
        return None


class Cache:
    """No failure here is an error: it only costs the time to read the input again."""

    def __init__(self) -> None:
        self._folder = cache_path("facts")
        self._version = reader_version()
        self._files: dict[str, _CacheFile] = {}  # by the folder of inputs

    def get(self, path: str, stamp: Stamp) -> Any:
        """None if this very state of the file was never recorded."""
        folder = os.path.dirname(path)
        if folder not in self._files:
            self._files[folder] = self._load(folder)
        row = self._files[folder].rows.get(path)
        if row is None or row.stamp != stamp:
            return None
        record = self._files[folder].record(row)
        return marshal.loads(record) if record else None

    def put(self, folder: str, records: Iterable[tuple[str, Stamp, Any]]) -> None:
        """Each record comes with the path and the stamp of its input."""
        self._files.pop(folder, None)
        old = self._load(folder)  # afresh, as another run may have added to it
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._folder), _PRIVATE, exist_ok=True)
            os.makedirs(self._folder, _PRIVATE, exist_ok=True)
            with replacing(old.path) as output:
                rows = {path: _append(output, stamp, marshal.dumps(record)) for path, stamp, record in records}
                for path in _inputs_still_there(old, folder):
                    if path not in rows and (record := old.record(old.rows[path])):
                        rows[path] = _append(output, old.rows[path].stamp, record)
                _append_index(output, rows)

    def trim(self) -> None:
        """Keep the cache files that were used most recently, up to `MAX_BYTES`."""
        with suppress(OSError), os.scandir(self._folder) as entries:
            room = MAX_BYTES
            for entry in sorted(entries, key=_last_use, reverse=True):
                if entry.stat().st_size <= room:
                    room -= entry.stat().st_size
                else:
                    os.unlink(entry)

    def _load(self, folder: str) -> _CacheFile:
        """One that is missing, damaged or not our own counts as empty."""
        path = os.path.join(self._folder, f"{self._version:08x}-{crc32(os.fsencode(folder)):08x}")
        with suppress(OSError, FormatError, EOFError):
            status = os.stat(path)
            if _only_we_can_write(status):
                return _CacheFile(path, Stamp.of(status), _read_index(path, Stamp.of(status)))
        return _CacheFile(path)


def _only_we_can_write(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _last_use(entry: os.DirEntry[str]) -> float:
    return max(entry.stat().st_atime, entry.stat().st_mtime)


def _inputs_still_there(file: _CacheFile, folder: str) -> Iterator[str]:
    paths = (os.path.join(folder, name) for name in os.listdir(folder or "."))
    return filter(file.rows.__contains__, paths)


def _read_index(path: str, stamp: Stamp) -> dict[str, _IndexRow]:
    with reading(path, stamp) as region:
        offset, size, checksum = region.unpack(_FOOTER, region.size - _FOOTER.size)
        index = marshal.loads(_read_checked(region, offset, size, checksum))
    return dict(zip(index, map(_IndexRow._make, index.values())))


def _read_checked(region: Region, offset: int, size: int, checksum: int) -> bytes:
    data = region.read(offset, size)
    if crc32(data) != checksum:
        raise FormatError("its checksum is wrong")
    return data


def _append(output: BinaryIO, stamp: tuple[int, ...], record: bytes) -> _IndexRow:
    row = _IndexRow(tuple(stamp), output.tell(), len(record), crc32(record))
    output.write(record)
    return row


def _append_index(output: BinaryIO, rows: Mapping[str, _IndexRow]) -> None:
    index = marshal.dumps({path: tuple(row) for path, row in rows.items()})
    output.write(index + _FOOTER.pack(output.tell(), len(index), crc32(index)))
