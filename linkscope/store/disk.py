"""Reading and writing files that may be replaced, cut or rewritten at any moment."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.region import Region

SETTLING_NANOSECONDS = 2 * 10**9  # the coarsest clock of any file system

_CHANGED = "it changed while it was being read"
_ERRORS_OF_THE_FILE = {
    *(errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.ESTALE),  # the path leads nowhere
    *(errno.EACCES, errno.EPERM),  # we may not read it
    *(errno.EISDIR, errno.ESPIPE, errno.ENXIO),  # a folder, pipe or socket has taken its place
}

# Files are kept open, because opening one is slow on a network file system. Most of the limit is left for other uses:
# threads, the pipes to workers, imports and the screen.
_MOST_OPEN_FILES = min(128, os.sysconf("SC_OPEN_MAX") // 8)


class Stamp(NamedTuple):
    """Changes whenever a file does: no tool can put the change time back."""

    device: int
    inode: int
    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls(status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def is_settled(self) -> bool:
        """Until the clock has moved on, a further write could leave the stamp as it is."""
        return time.time_ns() - max(self.modified, self.changed) > SETTLING_NANOSECONDS


NO_STAMP = Stamp(0, 0, 0, 0, 0)


def is_about_the_file(error: OSError) -> bool:
    """Any other error, such as too many open files, is trouble on the machine. It says nothing about the build."""
    return error.errno in _ERRORS_OF_THE_FILE


@contextmanager
def reading(path: str, stamp: Stamp) -> Iterator[Region]:
    """A file's bytes. Raises FormatError if it cannot be read, or no longer has this stamp."""
    file = _open(path, stamp)
    try:
        yield Region(file.read_at, 0, stamp.size)
    except FormatError:
        file.check_unchanged(stamp)  # a change is the better explanation
        raise
    file.check_unchanged(stamp)


@contextmanager
def replacing(path: str, mode: int = 0o600) -> Iterator[BinaryIO]:
    """Writes a draft and then renames it, so that nobody ever sees half a file."""
    draft = os.path.join(os.path.dirname(path), f".{os.urandom(8).hex()}")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            yield file
        os.replace(draft, path)
    except BaseException:
        os.unlink(draft)
        raise


class _OpenFile:
    """Reads with `pread`: a mapped file that shrinks would kill the process."""

    def __init__(self, path: str, descriptor: int) -> None:
        self._path, self._descriptor = path, descriptor

    def read_at(self, offset: int, size: int) -> bytes:
        try:
            data = os.pread(self._descriptor, size, offset)
        except OSError as error:
            raise _explained(error, self._path) from error
        if len(data) < size:
            raise FormatError(_CHANGED)
        return data

    def check_unchanged(self, stamp: Stamp) -> None:
        try:
            status = os.fstat(self._descriptor)
        except OSError as error:
            raise _explained(error, self._path) from error
        if Stamp.of(status) != stamp:
            raise FormatError(_CHANGED)

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        """A thread may still be reading when `_open` forgets the file. `os` may be gone when Python exits."""
        close(self._descriptor)


@lru_cache(maxsize=_MOST_OPEN_FILES)
def _open(path: str, stamp: Stamp) -> _OpenFile:
    """The stamp is only a key, so that a replaced file is opened again."""
    try:
        return _OpenFile(path, os.open(path, os.O_RDONLY | os.O_NONBLOCK))  # a pipe in its place must not block
    except OSError as error:
        raise _explained(error, path) from error
    except ValueError as error:  # a NUL, from a damaged thin archive
        raise FormatError("its name is not a possible file name") from error


def _explained(error: OSError, path: str) -> Exception:
    if is_about_the_file(error):
        return FormatError(f"it cannot be read: {error.strerror}")
    return OSError(error.errno, error.strerror, path)
