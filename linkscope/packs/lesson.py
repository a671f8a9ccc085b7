"""A lesson: what a student is asked to do with a packed build. docs/teaching.md describes `lesson.json`."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.packs.json_fields import listed, plain, record, text

Edits = tuple[tuple[str, str], ...]  # actions with their arguments


class Question(NamedTuple):
    text: str
    choices: tuple[str, ...]
    answer: str  # the right choice, word for word
    mended: str = ""  # the pack of the build after the change to its source


class Step(NamedTuple):
    goal: str
    explanation: str
    hints: tuple[str, ...] = ()
    pack: str = ""  # the step's build, unless that is the pack which holds the lesson
    edits: Edits = ()  # in place from the start
    solution: Edits = ()  # to follow `edits`
    forbidden: tuple[str, ...] = ()  # actions by which the student would dodge the problem
    question: Question | None = None


class Lesson(NamedTuple):
    title: str
    steps: tuple[Step, ...]

    @property
    def packs(self) -> list[str]:
        named = (name for step in self.steps for name in (step.pack, step.question and step.question.mended))
        return list(dict.fromkeys(filter(None, named)))


def read_edit(data: Any) -> tuple[str, str]:
    action, _, argument = text(data).partition(" ")
    return action, argument


def read_lesson(content: bytes, name: str, locate: Callable[[str], str] = str) -> Lesson:
    """`locate` gives the path of a pack that the lesson names."""

    def pack(data: Any) -> str:
        if "/" in text(data) or not data.endswith(".zip"):
            raise ValueError(f"'{data}' is not the name of a .zip file in the lesson's folder")
        return locate(data)

    edits, question = listed(read_edit), record(Question, choices=listed(text), mended=pack)
    step = record(Step, pack=pack, edits=edits, solution=edits, question=question)
    try:
        data = plain(dict)(json.loads(content))
        if "steps" not in data:
            data = {key: data.pop(key) for key in data.keys() & {"title"}} | {"steps": [data]}
        lesson = record(Lesson, steps=listed(step))(data)
        _check(lesson)
    except (ValueError, TypeError, RecursionError) as error:
        raise LinkScopeError(f"{name}: not a valid lesson: {error}") from error
    return lesson


def _check(lesson: Lesson) -> None:
    if not lesson.steps:
        raise ValueError("it has no steps")
    for step in lesson.steps:
        if not step.solution and not step.question:
            raise ValueError("a step needs a 'solution' or a 'question'")
        if step.question and step.question.answer not in step.question.choices:
            raise ValueError("the 'answer' must repeat one of the 'choices'")
