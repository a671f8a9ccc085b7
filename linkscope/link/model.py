"""The things that a simulated link is made of, and the faults that it finds."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import Literal, NamedTuple

from linkscope.formats.counts import pairs
from linkscope.formats.facts import NO_REGISTER_CAP, DeviceCode, DeviceDetail, Image
from linkscope.model.links import Input
from linkscope.model.targets import Target
from linkscope.store.store import Unit

_FUNCTION_VARIABLE = re.compile(r"(_ZZ\w+?)(?:__\d+)?$")

Stage = Literal["nvcc", "nvlink", "stub", "host"]
# `inline` on a kernel is "weak", and on a variable it is "comdat": weak on the device, a COMDAT on the host.
Rewrite = Literal["inline", "weak", "comdat", "static"]


class Verdict(Enum):
    LINKS = 0
    FAILS = 1
    UNKNOWN = 3

    @property
    def urgency(self) -> int:
        return (Verdict.LINKS, Verdict.UNKNOWN, Verdict.FAILS).index(self)


class Entry:
    """One object at one place on a link line. An object that enters twice is two entries of one unit."""

    def __init__(self, input: Input, mention: int, file_label: str, unit: Unit) -> None:
        self.input = input
        self.mention = mention  # from 1, among the inputs that name this file
        self.file_label = file_label  # as the linker spells it
        self.unit = unit
        self.label = f"{file_label}:{unit.member}" if unit.member else file_label

    @property
    def name(self) -> str:
        return os.path.basename((self.unit.member or self.file_label).replace("\\", "/"))

    def __repr__(self) -> str:
        return f"Entry({self.label})"


class Module:
    """An entry's device code for one target, as the what-if has rewritten it."""

    def __init__(self, entry: Entry, image: Image, code: DeviceCode) -> None:
        self.entry, self.image, self.code = entry, image, code
        self.original = self
        self.rewritten: frozenset[str] = frozenset()  # the symbols that differ from the original's
        self.private: frozenset[str] = frozenset()  # those of them that were made static
        self.optional: frozenset[str] = frozenset()  # those that the optimiser may or may not keep

    @property
    def detail(self) -> DeviceDetail:
        return self.entry.unit.detail(self.image)

    @cached_property
    def callers(self) -> Mapping[str, Sequence[str]]:
        callers: dict[str, list[str]] = {}
        for caller, callees in self.code.calls.items():
            for callee in callees:
                callers.setdefault(callee, []).append(caller)
        return callers

    @cached_property
    def most_registers(self) -> int:
        """Of any function that a kernel could call. PTX may come to need any number."""
        if self.image.kind == "ptx":
            return NO_REGISTER_CAP
        symbols = self.original.code.symbols
        return max((count for name, count in pairs(self.code.registers) if symbols[name].kind == "function"), default=0)

    @cached_property
    def weak_registers(self) -> Mapping[str, int]:
        """These alone are asked of every module, when a winner is chosen."""
        weak = {name for name, symbol in self.code.symbols.items() if symbol[1] == "weak"}
        return {name: count for name, count in pairs(self.code.registers) if name in weak}

    @cached_property
    def function_variables(self) -> Mapping[str, int]:
        """The sizes of the static and shared variables inside functions, by the names that they have once shared."""
        found = (
            (_FUNCTION_VARIABLE.search(name), symbol.size)
            for name, symbol in self.code.symbols.items()
            if "_ZZ" in name
        )
        return {name[1]: size for name, size in found if name}

    @cached_property
    def literal_bytes(self) -> int:
        return sum(self.code.literals.values())

    @cached_property
    def shared_bounds(self) -> tuple[int, int]:
        """At most how much shared memory any kernel can reach here, and how much one of its kernels owns."""
        totals = {"": 0}
        for name, alignment in self.code.alignments.items():
            owner = self.code.shared_owners.get(name, "")
            totals[owner] = totals.get(owner, 0) + self.original.code.symbols[name].size + alignment
        return totals.pop(""), max(totals.values(), default=0)

    @cached_property
    def shared_uses(self) -> Mapping[str, Sequence[str]]:
        symbols = self.code.symbols
        uses = {function: list(used) for function, used in self.code.shared_uses.items() if function in symbols}
        for name, kernel in self.code.shared_owners.items():
            uses.setdefault(kernel, []).append(name)
        return uses

    def __repr__(self) -> str:
        return f"Module({self.entry.label})"


class Kind(Enum):
    """What a tool would complain of. The values are the `kind` of the JSON report."""

    REFUSED = "refused"
    MISSING_INPUT = "missing-input"
    THIN_ARCHIVE = "thin-archive"
    NO_INDEX = "no-archive-index"
    WRONG_FILE = "wrong-file"
    WRONG_TARGET = "wrong-target"
    WRONG_PTX = "wrong-ptx"
    NEWER_TOOLKIT = "newer-toolkit"
    NEEDS_LTO = "needs-lto"
    NO_LTO_LIBRARY = "no-lto-library"
    AFTER_RUNTIME = "after-device-runtime"
    KERNEL_MISMATCH = "kernel-mismatch"
    SPACE_MISMATCH = "space-mismatch"
    MANAGED_MISMATCH = "managed-mismatch"
    SIZE_MISMATCH = "size-mismatch"
    MULTIPLE_DEFINITION = "multiple-definition"
    PROTOTYPE_MISMATCH = "prototype-mismatch"
    PARAMETER_MISMATCH = "parameter-mismatch"
    COMMON_TOO_LARGE = "common-too-large"
    UNDEFINED = "undefined-reference"
    CONSTANT_LIMIT = "constant-limit"
    CONSTANT_CRASH = "constant-crash"
    SHARED_LIMIT = "shared-limit"
    DEBUG_SHARED_LIMIT = "debug-shared-limit"
    REGISTER_LIMIT = "register-limit"
    LITERAL_LIMIT = "compiler-constant-limit"
    REGISTERED_TWICE = "registered-twice"
    MISSING_TARGET = "missing-target"
    EMPTY_LIBRARY = "empty-library"
    LTO_IGNORED = "lto-ignored"
    STACK_UNKNOWN = "stack-unknown"
    UNRESOLVED_AT_LOAD = "unresolved-at-load"


WARNINGS = (Kind.MISSING_TARGET, Kind.EMPTY_LIBRARY, Kind.LTO_IGNORED, Kind.STACK_UNKNOWN, Kind.UNRESOLVED_AT_LOAD)


class Fault(NamedTuple):
    """One complaint of one tool, on one target."""

    kind: Kind
    symbol: str = ""
    entries: tuple[Entry, ...] = ()  # the one at fault, then the one that it is held against
    values: tuple[str | int, ...] = ()  # whatever else the tool's message names
    stage: Stage = "nvlink"
    target: Target | None = None
    promoted: bool = False  # a warning that -Werror makes an error

    @property
    def is_error(self) -> bool:
        return self.promoted or self.kind not in WARNINGS


class Doubt(NamedTuple):
    """Something that the files cannot tell."""

    reason: str
    remedy: str = ""
    symbol: str = ""
    label: str = ""
    stage: Stage = "nvlink"
    target: Target | None = None
    kind: Literal["not-built", "inlined-away", "other"] = "other"


class Skip(Enum):
    """Why nvlink passes over something without a word."""

    NO_TARGET = "has no code for this target"
    NOT_RELOCATABLE = "was compiled without -rdc=true"
    ALREADY_LINKED = "is already part of an earlier device link"
    AFTER_FOREIGN_MEMBER = "follows an archive member that is not an object, where nvlink stops reading"
    MERGED_OBJECT = "was merged with `ld -r`, and nvlink reads only its first part"
    HIDDEN = "is hidden by a shared library of the same name"
    SHARED = "is a shared library, and device code never crosses into one"
    HOST_ONLY = "is on the host link only"
    OFFLOADED = "was compiled by clang's new offload driver, whose device code nvlink cannot see"


class Skipped(NamedTuple):
    why: Skip
    entry: Entry
    target: Target | None = None
