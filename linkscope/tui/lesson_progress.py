"""How far a student has come in a lesson."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from linkscope.tui.detail import DetailLevel
from linkscope.tui.snapshot import Snapshot
from linkscope.tui.styled_text import stacked, styled
from linkscope.workspace import Request

if TYPE_CHECKING:
    from linkscope.packs.lesson import Lesson


class LessonPanel(NamedTuple):
    text: Text
    detail_level: DetailLevel
    explanation: Text | None = None  # once the goal is reached, in place of the link's own detail


class LessonProgress:
    def __init__(self, lesson: Lesson, request: Request) -> None:
        self.lesson = lesson
        self.request = request
        self.step = lesson.steps[request.lesson_step]
        self.hints_shown = 0
        self.is_answered = False

    @property
    def has_next_step(self) -> bool:
        return self.request.lesson_step + 1 < len(self.lesson.steps)

    def is_goal_reached(self, snapshot: Snapshot) -> bool:
        return self.is_answered or (_is_mended(snapshot) and not self._objection(snapshot))

    def panel(self, snapshot: Snapshot) -> LessonPanel:
        level = DetailLevel.FACTS if self.step.question else DetailLevel.CAUSE
        title = self.lesson.title
        if len(self.lesson.steps) > 1:
            title += f" ({self.request.lesson_step + 1} of {len(self.lesson.steps)})"
        heading = styled((f"{title}. ", "bold"))
        if self.is_goal_reached(snapshot):
            text = styled(heading, ("✓ Goal reached.", "bold green"), " c goes on.")
            return LessonPanel(text, level, styled(self.step.explanation))
        lines = [styled(heading, self.step.goal, " c answers." if self.step.question else "")]
        if _is_mended(snapshot):
            lines.append(styled((self._objection(snapshot), "bold yellow")))
        return LessonPanel(stacked(lines), level)

    def _objection(self, snapshot: Snapshot) -> str:
        """Why a link that passes is still not the goal; empty if it is."""
        edits = (edit for step in snapshot.history for edit in step.edits)
        if forbidden := [edit for edit in edits if type(edit) in self.step.forbidden]:
            return f"It links, but {forbidden[0].action} dodges the problem. u undoes it."
        if any(finding.severity == "risk" for finding in snapshot.findings):
            return "It links, but with a risk. See the problem below."
        if self.step.question:
            return "It links, but the question is still open: press c."
        return ""


def _is_mended(snapshot: Snapshot) -> bool:
    return bool(snapshot.history) and snapshot.result.is_mended
