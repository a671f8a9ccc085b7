"""Error messages that list what the user may have meant."""

from __future__ import annotations

from collections.abc import Iterable

from linkscope.formats.names import printable

_MOST_CANDIDATES = 12
_LEAST_SIMILARITY = 0.7


def with_candidates(problem: str, candidates: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(candidates))
    if not distinct:
        return printable(problem)
    lines = [f"{printable(problem)}:", *(f"  {printable(candidate)}" for candidate in distinct[:_MOST_CANDIDATES])]
    if len(distinct) > _MOST_CANDIDATES:
        lines.append(f"  and {len(distinct) - _MOST_CANDIDATES} more")
    return "\n".join(lines)


def closest(text: str, known: Iterable[str]) -> list[str]:
    from difflib import get_close_matches

    return get_close_matches(text, known, _MOST_CANDIDATES, _LEAST_SIMILARITY)
