"""A compact table of small numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property


class Counts(Mapping[str, int]):
    """Names with numbers below 256.

    Every function has a register count for every target, and few are ever looked up. So the dictionary is made only
    at the first lookup.
    """

    def __init__(self, names: Sequence[str], numbers: bytes) -> None:
        self.names, self.numbers = names, numbers

    @classmethod
    def of(cls, table: Mapping[str, int]) -> Counts:
        return table if isinstance(table, cls) else cls(tuple(table), bytes(table.values()))

    @cached_property
    def _table(self) -> dict[str, int]:
        return dict(zip(self.names, self.numbers))

    def __getitem__(self, name: str) -> int:
        return self._table[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


def pairs(table: Mapping[str, int]) -> Iterable[tuple[str, int]]:
    """The items, without making the dictionary."""
    return zip(table.names, table.numbers) if isinstance(table, Counts) else table.items()
