"""Counts and lists in English."""

from __future__ import annotations

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """`1 library`, `2 libraries`."""
    if count == 1:
        return f"1 {noun}"
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {plural}"


def listed(items: Iterable[object], most: int = 4) -> str:
    """`a, b and c`, without repeats. A longer list ends in `and 7 more`."""
    texts = list(dict.fromkeys(map(str, items)))
    if len(texts) > most:
        left_out = len(texts) - (most - 1)
        texts = [*texts[: most - 1], f"{left_out:,} more"]
    if len(texts) < 2:
        return "".join(texts)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def sentences(*parts: str) -> str:
    """Joins those that are not empty."""
    return " ".join(part for part in parts if part)
