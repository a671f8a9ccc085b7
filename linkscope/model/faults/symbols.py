"""Faults of one symbol: it is defined twice, declared in two ways, or not defined."""

from __future__ import annotations

from linkscope.model.faults.base import Fault, FindingKind, NvlinkLine, ObjectFault, Stage
from linkscope.model.objects import ObjectRef

_ONE_DECLARATION = (
    "Declare it once, in a header that every user and the defining file include, and rebuild them with the same macros."
)


class Conflict(ObjectFault):
    """The culprit's symbol does not go with that of an earlier object."""

    first: ObjectRef
    is_in_constant_memory: bool = False
    optimised: ObjectRef | None = None  # the one of the two that nvlink knows only as a part of `lto.cubin`

    def nvlink_lines(self) -> list[NvlinkLine]:
        message = self.message
        if self.optimised:
            message = message.replace(
                "{culprit.label}" if self.optimised == self.culprit else "{first.label}", "lto.cubin"
            )
        return [NvlinkLine("error", message)] if message else []

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return self.culprit, self.first


class Collision(Conflict):
    """Two definitions, where there may be one."""


class MultipleDefinition(Collision):
    kind = FindingKind(
        "multiple-definition",
        headline="{name} {is} defined in {count} objects",
        why="A symbol may have only one strong definition in a link.",
        advice="Keep one definition, or mark it `inline`.",
    )
    message = "Multiple definition of '{symbol}' in '{culprit.label}', first defined in '{first.label}'"


class RegisteredTwice(Collision):
    kind = FindingKind(
        "registered-twice",
        headline="{objects} hold the same module, which would be registered twice",
        why="nvcc's registration stub defines one function for each module, so a module may enter only once.",
        advice="Keep one copy.",
    )

    stage: Stage = "stub"


class Mismatch(Conflict):
    """Two declarations or definitions that disagree."""


class KernelMismatch(Mismatch):
    kind = FindingKind(
        "kernel-mismatch",
        headline="{name} is a kernel in one file and a function in another",
        why="It is `__global__` in one file and `__device__` in another.",
        advice=_ONE_DECLARATION,
    )
    message = "Function '{demangled}' not declared __global__ in all source files"


class SpaceMismatch(Mismatch):
    kind = FindingKind(
        "space-mismatch",
        headline="{name} is in different memory spaces",
        why="The files disagree on whether it is `__device__`, `__constant__`, `__shared__` or a function.",
        advice=_ONE_DECLARATION,
    )
    message = "Memory space doesn't match for '{symbol}' in '{culprit.label}', first specified in '{first.label}'"


class ManagedMismatch(Mismatch):
    kind = FindingKind(
        "managed-mismatch",
        headline="{name} is __managed__ in some files only",
        why="It is `__managed__` in one file and plain `__device__` in another.",
        advice=_ONE_DECLARATION,
    )
    message = "Managed attribute doesn't match for '{symbol}' in '{culprit.label}', first specified in '{first.label}'"


class SizeMismatch(Mismatch):
    kind = FindingKind(
        "size-mismatch",
        headline="{name} has different sizes",
        why="The files disagree on the variable's type or array bound.",
        advice=_ONE_DECLARATION,
    )
    message = "Size doesn't match for '{symbol}' in '{culprit.label}', first specified in '{first.label}'"


class PrototypeMismatch(Mismatch):
    kind = FindingKind(
        "prototype-mismatch",
        headline="{name} has different prototypes",
        why="The files disagree on its return type, on the size of a parameter or, with C linkage, on its parameters.",
        advice=_ONE_DECLARATION,
    )
    message = "Prototype doesn't match for '{symbol}' in '{culprit.label}', first defined in '{first.label}'"


class ParameterMismatch(Mismatch):
    kind = FindingKind(
        "parameter-mismatch",
        headline="the parameters of {name} have different sizes",
        why="A type that the kernel takes by value has two sizes.",
        advice=_ONE_DECLARATION,
    )
    message = "Duplicate weak parameter bank for '{symbol}' is not the same size"


class CommonTooLarge(Mismatch):
    kind = FindingKind(
        "common-too-large",
        headline="the common symbol {name} is larger than its definition",
        why="One file reserves more room for it than the file that gives it a value.",
        advice=_ONE_DECLARATION,
    )
    message = "Common symbol '{symbol}' in file '{culprit.label}' has larger size than initialization"


class ReplacedWeakCopy(ObjectFault):
    kind = FindingKind(
        "replaced-weak-copy",
        title="Internal error on a weak copy",
        headline="nvlink stops with an internal error when a later copy of {name} replaces the first",
        why="From CUDA 12.8 to 13.4, nvlink has this bug on sm_100 and later. A later weak copy wins if it needs fewer "
        "registers, or was compiled for a newer virtual architecture.",
        advice="Compile these files with the same -gencode and register options, put the later one first, "
        "or link with -Xnvlink --ignore-host-info. CUDA 13.5 does not have the bug.",
    )
    level = "fatal"
    message = "Internal error: unexpected reloc"

    replaced: ObjectRef

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return self.culprit, self.replaced

    @property
    def topic(self) -> str:
        return ""


class Unresolved(Fault):
    """A reference that no definition in the link satisfies."""

    user: ObjectRef | None = None  # None for `main`, which the start files need
    definer: ObjectRef | None = None  # in the host link: an input that defines it and was not taken

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return tuple(ref for ref in (self.user, self.definer) if ref)


class UndefinedReference(Unresolved):
    kind = FindingKind(
        "undefined-reference",
        headline="{name} {is} not defined",
        why="The link needs a definition that none of its inputs offers.",
        advice="Add the object or library that defines it.",
    )
    message = "Undefined reference to '{symbol}' in '{user.label}'"


class UnresolvedAtLoad(Unresolved):
    kind = FindingKind(
        "unresolved-at-load",
        headline="{name} {is} not defined when the library is loaded",
        why="A shared library links all the same, and the failure comes when a program links or loads it.",
        advice="Add the object or library that defines it.",
    )
    level = "warning"

    stage: Stage = "host"
