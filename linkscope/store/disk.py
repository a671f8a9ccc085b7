"""Reading and writing files that may be replaced, cut or rewritten at any moment."""

from __future__ import annotations

import os
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import BinaryIO, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.region import Region

SETTLING_NANOSECONDS = 2 * 10**9  # the coarsest clock of any file system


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


class _Descriptor:
    """Reads with `pread`: a mapped file that shrinks would kill the process."""

    def __init__(self, number: int) -> None:
        self.number = number

    def read_at(self, offset: int, size: int) -> bytes:
        return os.pread(self.number, size, offset)

    def __del__(self, close: Callable[[int], None] = os.close) -> None:
        close(self.number)


@lru_cache(maxsize=128)
def _open(path: str, stamp: Stamp) -> _Descriptor:
    return _Descriptor(os.open(path, os.O_RDONLY | os.O_NONBLOCK))


@contextmanager
def reading(path: str, stamp: Stamp) -> Iterator[Region]:
    """The one place where whatever bad bytes provoke in a reader becomes a FormatError."""
    try:
        descriptor = _open(path, stamp)
        try:
            yield Region(descriptor.read_at, 0, stamp.size)
        finally:
            if Stamp.of(os.fstat(descriptor.number)) != stamp:
                raise FormatError("it changed while it was being read")
    except OSError as error:
        raise FormatError(f"it cannot be read: {error.strerror}") from error
    except MemoryError as error:
        raise FormatError("it claims more memory than there is") from error
    except (LookupError, ValueError, TypeError, OverflowError, struct.error) as error:
        raise FormatError("one of its tables is corrupt") from error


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
