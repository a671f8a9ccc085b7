"""Bounds-checked reading of a part of a file or of a buffer."""

from __future__ import annotations

import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from sys import intern
from typing import Any

from linkscope.errors import FormatError

MAX_PART = 1 << 30  # one table or one image; the largest real ones are tens of megabytes


class Region:
    __slots__ = ("_read_at", "size", "start")

    def __init__(self, read_at: Callable[[int, int], bytes], start: int, size: int) -> None:
        self._read_at = read_at
        self.start = start
        self.size = size

    @classmethod
    def of(cls, data: bytes | memoryview) -> Region:
        view = memoryview(data)
        return cls(lambda offset, size: view[offset : offset + size].tobytes(), 0, len(data))

    def rationed(self) -> Region:
        """Tables may point at the same bytes again and again, which would let a small file take for ever."""
        ration, read_at = 16 * self.size + (1 << 20), self._read_at

        def read_rationed(offset: int, size: int) -> bytes:
            nonlocal ration
            if (ration := ration - size) < 0:
                raise FormatError("its parts overlap far more than those of any real file")
            return read_at(offset, size)

        return Region(read_rationed, self.start, self.size)

    def part(self, offset: int, size: int) -> Region:
        self._check(offset, size)
        return Region(self._read_at, self.start + offset, size)

    def read(self, offset: int, size: int) -> bytes:
        if not (0 <= size <= MAX_PART and 0 <= offset <= self.size - size):
            self._check(offset, size)
            check_size(size)
        return self._read_at(self.start + offset, size)

    def whole(self) -> bytes:
        return self.read(0, self.size)

    def head(self, size: int) -> bytes:
        return self.read(0, min(size, self.size))

    def unpack(self, layout: struct.Struct, offset: int = 0) -> tuple[Any, ...]:
        return layout.unpack(self.read(offset, layout.size))

    def _check(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise FormatError(f"cut short or corrupt: {size} bytes at offset {offset} lie outside its {self.size}")


def check_size(size: int) -> None:
    if size > MAX_PART:
        raise FormatError(f"one part claims {size} bytes, past the limit of {MAX_PART >> 30} GiB")


def text_of(data: bytes) -> str:
    """One character a byte, so that offsets into the bytes still hold."""
    return data.decode("ascii", "surrogateescape")


def strings_at(table: str, offsets: Sequence[int]) -> list[str]:
    """The NUL-terminated strings of a string table, shared with every other file that has the same ones."""
    return list(map(intern, own_strings_at(table, offsets)))


def own_strings_at(table: str, offsets: Sequence[int]) -> list[str]:
    # Strings may overlap, which lets a small file spell out endless names; real tables overlap far less than this.
    budget = 16 * len(table) + (1 << 20)
    end_of = table.index
    strings: list[str] = []
    for first in range(0, len(offsets), 64):
        batch = [table[offset : end_of("\0", offset)] for offset in offsets[first : first + 64]]
        budget -= sum(map(len, batch))
        if budget < 0:
            raise FormatError("its names add up to far more than their string table holds")
        strings += batch
    return strings


def reused(strings: Sequence[str], known: Collection[str]) -> Iterator[str]:
    """The same strings, but those that are known take no further memory."""
    return map(dict(zip(known, known)).get, strings, strings)
