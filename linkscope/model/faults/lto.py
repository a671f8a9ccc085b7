"""Faults of link-time optimisation."""

from __future__ import annotations

from linkscope.model.faults.base import Fault, FindingKind, NvlinkLine, ObjectFault
from linkscope.model.faults.limits import ConstantLimit
from linkscope.model.faults.symbols import MultipleDefinition, SizeMismatch, UndefinedReference
from linkscope.model.objects import ObjectRef

_OPTIMISER_FAILED = NvlinkLine("fatal", "elfLink JIT compile failed")


class NeedsLto(ObjectFault):
    kind = FindingKind(
        "needs-lto",
        title="Link-time optimisation is off",
        headline="the link needs -dlto for {objects}",
        why="These hold only LTO code, which nvlink compiles only when asked.",
        advice="Add -dlto to the link (in CMake, INTERPROCEDURAL_OPTIMIZATION on the linked target).",
    )
    level = "fatal"
    message = "LTO objects found, use -dlto"


class NoLtoLibrary(Fault):
    kind = FindingKind(
        "no-lto-library",
        title="Link-time optimiser not found",
        headline="this toolkit lacks libnvvm.so, which -dlto needs",
        why="nvlink loads its optimiser from nvvm/lib64/libnvvm.so, which this toolkit does not have.",
        advice="Install the whole toolkit, or link libnvvm.so.4 to that name.",
    )
    level = "fatal"
    message = "elfLink linker library load error"


class LtoIgnored(Fault):
    kind = FindingKind(
        "lto-ignored",
        title="Nothing to optimise",
        headline="-dlto does nothing, since no object has LTO code",
        why="The objects were compiled without -dlto.",
        advice="Compile them with -dlto too, or leave it off the link.",
    )
    level = "warning"
    message = "Ignoring -dlto option because no LTO objects found"


class LtoTarget(Fault):
    kind = FindingKind(
        "lto-target",
        title="Link for an LTO target",
        headline="the link is for {word}, which is no GPU",
        why="`code=lto_NN` is for compiling. A link has to name the machine code that it makes.",
        advice="Link with -dlto and `code=sm_NN`, or with -dlto -arch=sm_NN.",
    )
    level = "fatal"
    message = "Link target of '{word}' is virtual target that is not JIT-able; use 'sm_' target instead"

    word: str


class LtoOptionsDiffer(ObjectFault):
    kind = FindingKind(
        "lto-options-differ",
        title="LTO objects with different options",
        headline="{culprit.short_label} was compiled with {option}={value}, but {first.short_label} with {first_value}",
        why="All LTO code is compiled as one, so its objects have to agree on -ftz, -prec-div, -prec-sqrt, -fmad, "
        "-maxrregcount and -split-compile. --use_fast_math sets the first four.",
        advice="Compile them all with the same options, or compile the odd ones without -dlto.",
    )
    level = "fatal"
    message = "Cicc option values for '{option}' do not match"

    option: str
    value: int
    first: ObjectRef
    first_value: int

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return self.culprit, self.first


class LtoVersionRefused(ObjectFault):
    kind = FindingKind(
        "lto-version",
        title="LTO code of another release",
        headline="this nvlink cannot read the LTO code of {objects}",
        why="nvlink reads LTO code from CUDA 12.0 up to its own release, and CUDA 11's only in CUDA 11.",
        advice="Recompile these with the toolkit that links.",
    )
    level = "fatal"

    is_too_old: bool

    def nvlink_lines(self) -> list[NvlinkLine]:
        return [_OPTIMISER_FAILED if self.is_too_old else NvlinkLine("fatal", "elfLink nvvm error")]


class LtoNeedsRuntime(Fault):
    kind = FindingKind(
        "lto-needs-runtime",
        title="LTO link without the device runtime",
        headline="a link of LTO code alone needs libcudadevrt.a",
        why="nvlink expects the device runtime after the LTO code, even if nothing calls it.",
        advice="Add -lcudadevrt, or leave out --cudadevrt none.",
    )
    level = "fatal"
    message = "expected libcudadevrt object"


class LtoMultipleDefinition(MultipleDefinition):
    """Between two objects that go through link-time optimisation. The optimiser finds it, and stops there."""

    def nvlink_lines(self) -> list[NvlinkLine]:
        detail = "{culprit.label}: link error: error: Linking globals named '{symbol}': symbol multiply defined!"
        return [NvlinkLine("info", detail), _OPTIMISER_FAILED]


class LtoSizeMismatch(SizeMismatch):
    """Likewise found by the optimiser."""

    def nvlink_lines(self) -> list[NvlinkLine]:
        return [_OPTIMISER_FAILED]


class LtoConstantLimit(ConstantLimit):
    """ptxas reports it, as it compiles the whole program."""

    def nvlink_lines(self) -> list[NvlinkLine]:
        return [_OPTIMISER_FAILED]


class LtoUndefinedReference(UndefinedReference):
    """From an object that goes through link-time optimisation, whose output nvlink calls `lto.cubin`."""

    message = "Undefined reference to '{symbol}' in 'lto.cubin'"


class UncheckedSizeMismatch(ObjectFault):
    kind = FindingKind(
        "unchecked-size-mismatch",
        title="Different sizes under LTO",
        headline="{name} has different sizes, which link-time optimisation does not check",
        why="One definition serves all files, so some of them may read or write past its end.",
        advice=SizeMismatch.kind.advice,
    )
    level = "warning"
    is_risk = True

    first: ObjectRef

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return self.culprit, self.first


class VariableMadeUp(ObjectFault):
    kind = FindingKind(
        "variable-made-up",
        title="Undefined variable under LTO",
        headline="{name} is not defined, and link-time optimisation makes up a variable for it",
        why="Without -dlto the link would fail. With it ptxas only warns, and the code gets a variable with no value.",
        advice=UndefinedReference.kind.advice,
    )
    level = "warning"
    is_risk = True
