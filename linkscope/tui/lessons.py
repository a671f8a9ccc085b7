"""Lessons: the goal on screen, hints on request, and the check that a student's edits reach the goal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from linkscope.errors import LinkScopeError
from linkscope.link.model import Verdict
from linkscope.tui.details import Told
from linkscope.tui.dialogs import Picker
from linkscope.tui.look import stacked, styled
from linkscope.tui.session import Session, View
from linkscope.workspace import Request

if TYPE_CHECKING:
    from linkscope.packs.lesson import Lesson
    from linkscope.tui.app import Explorer


class Course:
    def __init__(self, lesson: Lesson, request: Request) -> None:
        self.lesson, self.request, self.step = lesson, request, lesson.steps[request.step]
        self.hints_shown = 0
        self.is_answered = False

    @classmethod
    def of(cls, session: Session) -> Course | None:
        lesson = session.workspace.lesson
        return cls(lesson, session.workspace.request) if lesson else None

    def obstacle(self, view: View) -> str | None:
        """What keeps a passing link from the goal; empty if it does not pass, and None at the goal."""
        if self.is_answered:
            return None
        dodges = [edit.action for move in view.moves for edit in move.edits if edit.action in self.step.forbidden]
        if view.analysis.result.verdict is not Verdict.LINKS or not view.moves:
            return ""
        if dodges:
            return f"It links, but {dodges[0]} dodges the problem. u undoes it."
        if view.analysis.risks:
            return "It links, but with a risk. See the problem below."
        return "It links, but the question is still open: press c." if self.step.question else None


def show_lesson(app: Explorer, view: View) -> None:
    board, course = app.board, app.course
    board.lesson.display, board.verdict_note = bool(course), None
    board.told = (Told.FACTS if course.step.question else Told.CAUSE) if course else None
    if not course:
        return
    count = len(course.lesson.steps)
    title = course.lesson.title + f" ({course.request.step + 1} of {count})" * (count > 1)
    obstacle = course.obstacle(view)
    if obstacle is None:
        board.lesson.update(styled((f"{title}. ", "bold"), ("✓ Goal reached.", "bold green"), " c goes on."))
        board.verdict_note = styled(course.step.explanation)
        return
    goal = styled((f"{title}. ", "bold"), course.step.goal, " c answers." * bool(course.step.question))
    board.lesson.update(stacked([goal, *[styled((obstacle, "bold yellow"))] * bool(obstacle)]))


def _course(app: Explorer) -> Course:
    if not app.course:
        raise LinkScopeError("No lesson is open. l lists the lessons.")
    return app.course


async def lessons(app: Explorer, session: Session) -> None:
    from linkscope import demo

    choices = [
        ("demo", "tide: the demo build"),
        *((str(number), info.title) for number, info in enumerate(demo.lessons(), 1)),
    ]
    picker = Picker(
        "Lessons",
        choices[1:] + choices[:1],
        lambda choice: styled((f"{choice[0]:>4}  ", "bold bright_blue"), choice[1]),
        verb="open",
    )
    if session.moves and not session.workspace.is_pack:
        raise LinkScopeError(
            "A lesson would replace this link and its edits. Undo them first, or run `linkscope demo`."
        )
    if chosen := await app.push_screen_wait(picker):
        app.options = app.options._replace(prefix=("demo", chosen[0]))
        await app.open(lambda: Request((demo.path_of(chosen[0]),)))


async def hint(app: Explorer, session: Session) -> None:
    course = _course(app)
    hints = course.step.hints
    if not hints:
        raise LinkScopeError("This step has no hints.")
    number = course.hints_shown % len(hints)
    course.hints_shown += 1
    app.board.say(styled((f"Hint {number + 1} of {len(hints)}: ", "bold cyan"), hints[number]))


async def carry_on(app: Explorer, session: Session) -> None:
    course = _course(app)
    if course.obstacle(session.view) is not None:
        await _ask(app, course)
    elif course.request.step + 1 < len(course.lesson.steps):
        await app.open(lambda: course.request._replace(step=course.request.step + 1, edits=()))
    else:
        await lessons(app, session)


async def _ask(app: Explorer, course: Course) -> None:
    if not (question := course.step.question):
        raise LinkScopeError("Reach the goal first. h gives a hint.")
    answer = await app.push_screen_wait(Picker(question.text, question.choices, styled, styled, "answer"))
    if answer and answer != question.answer:
        raise LinkScopeError("That is not the cause here. h gives a hint, and c asks again.")
    if answer and question.mended:
        await app.open(lambda: Request((question.mended,)))
        app.board.say("Right. This is the build after the change to its source.", "green")
    if answer and app.session:
        course.is_answered, app.course = True, course
        app.board.offers = ("carry_on", "lessons")
        app.show(app.session.view)
