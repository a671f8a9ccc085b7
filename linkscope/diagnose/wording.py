"""Small pieces of wording that all explanations share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from linkscope.formats import names
from linkscope.model.causes import Cause
from linkscope.model.findings import Explanation, Finding, SourceLocation
from linkscope.model.wording import listed, sentences

MOST_NAMED = 12


def as_text(lines: Iterable[str]) -> str:
    """Lines for a terminal. No name from a build can steer it."""
    return "".join(f"{names.printable(line)}\n" for line in lines)


def short_name(symbol: str, width: int = 100) -> str:
    return names.folded(names.readable(symbol), width)


def user_symbols(finding: Finding) -> list[str]:
    """Without the ones that nvcc makes for registration."""
    return [symbol for symbol in finding.symbols if not names.is_registration(symbol)]


def symbol_lines(symbols: Sequence[str]) -> list[str]:
    lines = [f"  {short_name(symbol)}" for symbol in symbols[:MOST_NAMED]]
    if len(symbols) > MOST_NAMED:
        lines.append("  …")
    return lines


def explanation(
    finding: Finding,
    cause: Cause,
    /,
    *,
    locations: Sequence[SourceLocation] = (),
    details: Sequence[str] = (),
    more: str = "",
    **words: object,
) -> Explanation:
    """In the catalogue's words for the cause, or else for the kind. `more` follows the reason."""
    words = {"remark": finding.remark, "targets": listed(finding.targets), **words}
    why = (cause.why or finding.kind.why).format_map(words)
    advice = (cause.advice or finding.kind.advice).format_map(words)
    return Explanation(cause, sentences(why, more), advice, locations, details)
