"""The patterns, with `*` in them, by which an object lists the device symbols that its host code uses."""

from __future__ import annotations

from collections.abc import Iterable


class NamePatterns:
    """There can be thousands, so they are looked up by the text before the first star, and never compiled."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._by_prefix: dict[str, list[list[str]]] = {}
        for pattern in set(patterns):
            prefix, *later_parts = pattern.split("*")
            self._by_prefix.setdefault(prefix, []).append(later_parts)
        self._prefix_lengths = sorted(set(map(len, self._by_prefix)))

    def match(self, name: str) -> bool:
        return any(
            _continues_with(name, length, later_parts)
            for length in self._prefix_lengths
            for later_parts in self._by_prefix.get(name[:length], ())
        )


def _continues_with(name: str, position: int, parts: list[str]) -> bool:
    """Whether the rest of the name is these parts, with anything before each."""
    if not parts:
        return position == len(name)
    for part in parts[:-1]:
        position = name.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return name.endswith(parts[-1], position)
