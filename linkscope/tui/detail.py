"""What the Why pane shows."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from linkscope.tui.styled_text import stacked, styled

if TYPE_CHECKING:
    from linkscope.model.findings import SourceLocation

MOST_LINES = 200


class DetailLevel(IntEnum):
    """How much is said of a finding. A lesson leaves the rest for the student to find."""

    FACTS = 0
    CAUSE = 1
    ADVICE = 2
    FIX = 3  # which costs a simulation


class Detail(NamedTuple):
    title: str
    lines: Sequence[Text]
    location: SourceLocation | None = None

    @property
    def text(self) -> Text:
        lines = list(self.lines[:MOST_LINES])
        if len(self.lines) > MOST_LINES:
            lines.append(styled((f"and {len(self.lines) - MOST_LINES:,} more lines; y has them all", "dim")))
        return stacked(lines)
