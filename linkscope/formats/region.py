"""Bounds-checked reading of a part of a file or of a buffer."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from linkscope.errors import FormatError

MAX_PART = 1 << 30  # one table or one image; the largest real ones are tens of megabytes


class Region:
    __slots__ = ("_read_at", "size", "start")

    def __init__(self, read_at: Callable[[int, int], bytes], start: int, size: int) -> None:
        """`read_at` takes an offset and a size. `start` is this region's offset for it."""
        self._read_at = read_at
        self.start = start
        self.size = size

    @classmethod
    def of(cls, data: bytes | memoryview) -> Region:
        view = memoryview(data)
        return cls(lambda offset, size: view[offset : offset + size].tobytes(), 0, len(data))

    def with_read_limit(self) -> Region:
        """The same bytes, but reading far more than there are is an error. See `overlap_limit`."""
        remaining, read_at = overlap_limit(self.size), self._read_at

        def read_counted(offset: int, size: int) -> bytes:
            nonlocal remaining
            remaining -= size
            if remaining < 0:
                raise FormatError("its parts overlap far more than those of any real file")
            return read_at(offset, size)

        return Region(read_counted, self.start, self.size)

    def part(self, offset: int, size: int) -> Region:
        self._check_bounds(offset, size)
        return Region(self._read_at, self.start + offset, size)

    def rest(self, offset: int) -> Region:
        return self.part(offset, self.size - offset)

    def read(self, offset: int, size: int) -> bytes:
        # This runs for every section, so the two checks are called only when one of them will fail.
        if not (0 <= size <= MAX_PART and 0 <= offset <= self.size - size):
            self._check_bounds(offset, size)
            check_size(size)
        return self._read_at(self.start + offset, size)

    def whole(self) -> bytes:
        return self.read(0, self.size)

    def head(self, size: int) -> bytes:
        """The first `size` bytes, or all of them if there are fewer."""
        return self.read(0, min(size, self.size))

    def unpack(self, layout: struct.Struct, offset: int = 0) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size))

    def _check_bounds(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise FormatError(f"cut short or corrupt: {size} bytes at offset {offset} lie outside its {self.size}")


def overlap_limit(size: int) -> int:
    """How many bytes may be taken from `size` bytes.

    Many rows of a table can point at the same bytes, so a small file could keep a reader busy for ever.
    """
    return 16 * size + (1 << 20)


def check_size(size: int) -> None:
    if size > MAX_PART:
        raise FormatError(f"one part claims {size} bytes, past the limit of {MAX_PART >> 30} GiB")


def aligned(offset: int, alignment: int) -> int:
    """Round up to a multiple of `alignment`."""
    return offset + -offset % alignment


def text_of(data: bytes) -> str:
    """One character a byte, so that offsets into the bytes still hold."""
    return data.decode("ascii", "surrogateescape")
