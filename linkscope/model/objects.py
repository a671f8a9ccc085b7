"""Objects named by value, so that a result holds no open file and two results can be compared."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from linkscope.model.targets import Target


class UnitId(NamedTuple):
    """An object on disk: a file of its own, or a member of an archive."""

    file: str  # absolute; for a member, the archive
    position: int = 0  # among the members, whose names may repeat
    member: str = ""


class ObjectRef(NamedTuple):
    """An object at one place on a link line. One that enters the link twice has two of these."""

    spelling: str  # of the input that brought it in: a path, or -lname
    file_label: str  # that input's file, as the linker prints it
    mention: int  # from 1, among the inputs that name this file
    unit_id: UnitId

    @property
    def member(self) -> str:
        return self.unit_id.member

    @property
    def label(self) -> str:
        """As nvlink prints it: `lib/libflux.a:flux.o`."""
        return f"{self.file_label}:{self.member}" if self.member else self.file_label

    @property
    def name(self) -> str:
        """`flux.o`"""
        return _last_part(self.member or self.file_label)

    @property
    def file_name(self) -> str:
        """`libflux.a`"""
        return _last_part(self.file_label)

    @property
    def short_label(self) -> str:
        """`libflux.a:flux.o`"""
        return f"{self.file_name}:{self.name}" if self.member else self.name

    @property
    def file_mention(self) -> tuple[str, int]:
        """The same for all objects that one word of the link line brings in."""
        return self.file_label, self.mention


def _last_part(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


class SkipReason(Enum):
    """Why nvlink skips an object without saying so. Each value completes "The object ..."."""

    NO_TARGET = "has no code for this target"
    NOT_RELOCATABLE = "was compiled without -rdc=true"
    ALREADY_LINKED = "is already part of an earlier device link"
    AFTER_FOREIGN_MEMBER = "follows an archive member that is not an object, where nvlink stops reading"
    MERGED_OBJECT = "was merged with `ld -r`, and nvlink reads only its first part"
    HIDDEN = "is hidden by a shared library of the same name"
    SHARED = "is a shared library, and device code never crosses into one"
    HOST_ONLY = "is on the host link only"
    OFFLOADED = "was compiled by clang's new offload driver, whose device code nvlink cannot see"


class SkippedObject(NamedTuple):
    reason: SkipReason
    ref: ObjectRef
    target: Target | None = None
