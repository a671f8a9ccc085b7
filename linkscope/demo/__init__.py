"""The bundled builds: `demo.zip`, and the lessons as `NUMBER-NAME.zip`. `make bundle` writes them."""

from __future__ import annotations

import os
import zipfile
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.packs.lesson import read_lesson
from linkscope.packs.reader import LESSON

FOLDER = os.path.dirname(os.path.abspath(__file__))
DEFAULT = "demo"


class LessonInfo(NamedTuple):
    name: str
    title: str
    path: str


def lessons() -> list[LessonInfo]:
    """In the order in which they are taught and numbered, from 1."""
    files = [file.partition("-") for file in os.listdir(FOLDER) if file[0].isdigit()]
    found = []
    for number, dash, name in sorted(files, key=lambda parts: int(parts[0])):
        with zipfile.ZipFile(path := os.path.join(FOLDER, number + dash + name)) as archive:
            found.append(LessonInfo(name.removesuffix(".zip"), read_lesson(archive.read(LESSON), path).title, path))
    return found


def path_of(name_or_number: str | int | None = DEFAULT) -> str:
    if name_or_number in (DEFAULT, None):
        return os.path.join(FOLDER, f"{DEFAULT}.zip")
    numbered = list(enumerate(lessons(), 1))
    for number, lesson in numbered:
        if str(name_or_number) in (lesson.name, str(number)):
            return lesson.path
    listing = "".join(f"\n  {number}  {lesson.name:<18}{lesson.title}" for number, lesson in numbered)
    raise LinkScopeError(f"there is no lesson '{name_or_number}'; the lessons are:{listing}")
