"""Findings, their explanations, and fixes."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Literal, NamedTuple

from linkscope.link.edits import Edit
from linkscope.link.model import Doubt, Entry, Fault, Stage, Verdict
from linkscope.model.targets import Target

Severity = Literal["error", "risk", "note"]


class Cause(Enum):
    """Why a finding arose, as far as the objects alone tell. The values are the `cause` of the JSON report."""

    OTHER = "other"
    # Definitions that collide.
    SEPARATE_FILES = "separate-files"  # the sources tell which of the next three it is
    HEADER = "header-definition"
    CONFIGURED_HEADER = "header-configured-without-rdc"
    UNRELATED = "unrelated-definitions"
    ENTERS_TWICE = "enters-twice"
    BUILT_TWICE = "source-built-twice"
    OVERLAPPING_LINKS = "overlapping-device-links"
    # Mentions that disagree.
    DECLARATION = "declaration-disagrees"
    STALE_OBJECT = "stale-object"
    NUMBERED_INITIALIZER = "numbered-initializer"
    # Definitions that are out of reach.
    NOWHERE = "not-defined"
    NEAR_NAME = "near-name"
    DROPPED = "dropped"
    EDITED_AWAY = "edited-away"
    NOT_ON_LINE = "library-not-on-line"
    HOST_LINK_ONLY = "host-link-only"
    NOT_RELOCATABLE = "built-without-rdc"
    OTHER_TARGET = "built-for-other-target"
    SHARED_LIBRARY = "in-shared-library"
    HIDDEN_ARCHIVE = "hidden-by-shared-library"
    ALREADY_LINKED = "already-device-linked"
    UNREAD = "passed-over"
    HOST_FUNCTION = "host-function-only"
    LIBRARY_ORDER = "library-order"
    LOCAL_KERNEL_STUB = "local-kernel-stub"
    NO_DEVICE_LINK = "missing-device-link"
    STALE_DEVICE_LINK = "stale-device-link"
    NO_DEVICE_RUNTIME = "missing-device-runtime"
    # It links, but.
    BODIES_DIFFER = "weak-copies-differ"
    OPTIONS_DIFFER = "weak-copies-compiled-differently"
    SPLIT_STATE = "split-state"
    NO_KERNELS = "no-kernels"


class Finding(NamedTuple):
    """One cause, with every symbol, object and target that it touches."""

    kind: str
    severity: Severity
    stage: Stage
    cause: Cause = Cause.OTHER
    symbols: Sequence[str] = ()
    targets: Sequence[Target] = ()
    entries: Sequence[Entry] = ()  # the parties, in link order
    elsewhere: Sequence[Entry] = ()  # where a missing definition is
    faults: Sequence[Fault] = ()
    doubt: Doubt | None = None
    remark: str = ""

    @property
    def symbol(self) -> str:
        return self.symbols[0] if self.symbols else ""

    @property
    def label(self) -> str:
        return "unknown" if self.doubt else self.severity

    @property
    def is_problem(self) -> bool:
        return self.label != "note"

    @property
    def stages(self) -> set[Stage]:
        return {fault.stage for fault in self.faults} or {self.stage}


class Spot(NamedTuple):
    """Where a specifier such as `inline` can be written."""

    line: int
    column: int
    specifiers: frozenset[str]  # the words that stand before the name already


class Place(NamedTuple):
    path: str
    line: int = 0  # 0 if only the file is known
    text: str = ""  # of that line
    basis: str = ""  # how it was found, and so how sure it is
    is_certain: bool = False
    spots: tuple[Spot, ...] = ()  # its own, then those of definitions that fit as well, as in other #if branches
    can_be_static: bool = True  # not so a member, a specialisation, or a definition outside its namespace
    has_extern_branch: bool = False  # another branch of the same #if only declares it


class Explanation(NamedTuple):
    cause: Cause
    why: str
    places: Sequence[Place] = ()
    facts: Sequence[str] = ()  # lines that keep their layout: parties, call paths, contributions, graphs
    advice: str = ""


class Fix(NamedTuple):
    edits: tuple[Edit, ...]
    title: str
    caveats: tuple[str, ...] = ()  # risks that it brings, and what else it changes
    rebuilds: int = 0  # objects
    seconds: float | None = None
    assurance: str = ""
    verdict: Verdict = Verdict.LINKS  # UNKNOWN if the errors are gone but a part of the link cannot be read
