"""What is known and what is concluded about the failures in a log."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from linkscope.builds.paths import file_name
from linkscope.logs.messages import Message

_GNU_MEMBER = re.compile(r"(.+\.(?:a|lib))\((.+)\)")
_NVLINK_MEMBER = re.compile(r"(.+?\.(?:a|lib)):(.+)")


class Place(NamedTuple):
    """An object, as a log names it."""

    path: str
    member: str = ""

    @classmethod
    def of(cls, spelled: str) -> Place:
        found = _GNU_MEMBER.fullmatch(spelled[:4096]) or _NVLINK_MEMBER.fullmatch(spelled[:4096])
        return cls(found[1], found[2]) if found else cls(spelled)

    @property
    def name(self) -> str:
        return file_name(self.path)

    @property
    def object_name(self) -> str:
        return file_name(self.member or self.path)


class Subject(NamedTuple):
    """One symbol, or one file, with all that the messages of one kind say about it."""

    message: Message  # the first of them
    name: str  # readable
    places: tuple[Place, ...]  # the first definition leads
    targets: tuple[str, ...]
    clashes_with_itself: bool
    is_hidden: bool
    command: tuple[str, ...]  # the one that seems to have failed, if the log shows it


class Surroundings(NamedTuple):
    """What the rest of the log adds to a subject."""

    by_kind: dict[str, list[Message]]
    registered: dict[str, str]  # missing registrations, by module id without its changing end
    wrapped: dict[str, str]  # missing fatbins, likewise
    architectures: str  # as the build was configured
    names_device_sections: bool
    is_from_hpc_compiler: bool


class Advice(NamedTuple):
    title: str
    cause: str
    fix: str
    is_proven: bool = False  # otherwise the cause is only likely
    facts: Sequence[str] = ()


class Problem(NamedTuple):
    """The subjects that share a cause and a fix."""

    stage: str
    advice: Advice
    subjects: Sequence[Subject]
    is_error: bool


class Explanation(NamedTuple):
    problems: Sequence[Problem]
    is_complete: bool = True

    @property
    def has_failure(self) -> bool:
        return any(problem.is_error for problem in self.problems)


def hides_inputs(command: Sequence[str]) -> bool:
    """Whether some of a command's inputs are in a response file, which a log does not show."""
    return any(word.startswith(("@", "--options-file", "-optf")) for word in command)
