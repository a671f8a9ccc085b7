"""Tables of fixed-size rows, and string tables.

A build has millions of rows. So a table is read as columns, and rows are picked out of a column by functions that are
written in C. That runs no Python code for each row.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, count
from sys import intern
from typing import Literal

from linkscope.errors import FormatError
from linkscope.formats.region import overlap_limit

CORRUPT_TABLE = "one of its tables is corrupt"

_STRINGS_PER_CHECK = 64


def column(table: bytes, row_size: int, offset: int, code: Literal["H", "i", "I", "q", "Q"]) -> memoryview:
    """The field at `offset` of every row. `code` gives its type, as in `struct`."""
    if len(table) % row_size:
        raise FormatError(CORRUPT_TABLE)
    numbers = memoryview(table).cast(code)
    return numbers[offset // numbers.itemsize :: row_size // numbers.itemsize]


def byte_test(test: Callable[[int], object]) -> bytes:
    """The answer of `test` for each of the 256 bytes. `bytes.translate` then applies it to a whole column."""
    return bytes(map(bool, map(test, range(256))))


def rows_where(answers: Iterable[object]) -> Iterator[int]:
    """The numbers of the rows whose answer is true."""
    return compress(count(), answers)


def strings_at(table: str, offsets: Sequence[int]) -> list[str]:
    """The NUL-terminated strings of a string table, interned so that all files share one copy of each."""
    return list(map(intern, uninterned_strings_at(table, offsets)))


def uninterned_strings_at(table: str, offsets: Sequence[int]) -> list[str]:
    remaining = overlap_limit(len(table))
    end_of = table.index
    strings: list[str] = []
    for first in range(0, len(offsets), _STRINGS_PER_CHECK):
        try:
            batch = [table[offset : end_of("\0", offset)] for offset in offsets[first : first + _STRINGS_PER_CHECK]]
        except ValueError:
            raise FormatError("a name lies outside its string table") from None
        remaining -= sum(map(len, batch))
        if remaining < 0:
            raise FormatError("its names add up to far more than their string table holds")
        strings += batch
    return strings


def reused(strings: Sequence[str], known: Collection[str]) -> Iterator[str]:
    """Replace each string by the equal one in `known`, if there is one, so that it takes no further memory."""
    return map(dict(zip(known, known)).get, strings, strings)
