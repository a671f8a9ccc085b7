"""Faults of the command line and of whole files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from linkscope.model.faults.base import Fault, FindingKind, NvlinkLine, ObjectFault, Stage
from linkscope.model.objects import ObjectRef
from linkscope.model.releases import Release
from linkscope.model.wording import listed

if TYPE_CHECKING:
    from typing_extensions import Self


class Refused(Fault):
    kind = FindingKind(
        "refused",
        headline="nvcc would refuse this line: {reason}",
        why="nvcc stops before it runs nvlink.",
        advice="Correct the command.",
    )

    reason: str
    stage: Stage = "nvcc"


class StubFails(Fault):
    kind = FindingKind(
        "stub-fails",
        title="The registration stub does not compile",
        headline="nvcc cannot compile its registration stub: {reason}",
        why="After nvlink, nvcc runs the host compiler on a small file, with every word of -Xcompiler.",
        advice="Correct the command. Pass the linker's options with -Xlinker, and write any other comma as `\\,`.",
    )

    reason: str
    stage: Stage = "stub"


class MissingInput(Fault):
    kind = FindingKind(
        "missing-input",
        title="Missing or unreadable input",
        headline="{spelling} does not exist",
        why="The linker stops at a file that it cannot open.",
        advice="Build it first, or correct its path.",
    )
    level = "fatal"
    message = "Could not open input file '{spelling}'"

    spelling: str

    @property
    def topic(self) -> str:
        return self.spelling


class WrongFile(ObjectFault):
    kind = FindingKind(
        "wrong-file",
        headline="{culprit.label} is neither an object nor an archive",
        why="nvlink stops at a file that it cannot read.",
        advice="Rebuild it, or take it off the line.",
    )
    level = "fatal"
    message = "Could not open input file '{culprit.label}'"


class ThinArchive(ObjectFault):
    kind = FindingKind(
        "thin-archive",
        headline="nvlink cannot find the members of the thin archive {file}",
        why="nvlink looks for a thin archive's members in the current folder only, and only by bare file names.",
        advice="Make it an ordinary archive: leave `T` or `--thin` out of the options of ar. "
        "In Meson, link its objects instead, with `objects: lib.extract_all_objects(recursive: true)`.",
    )
    level = "fatal"
    message = "Could not open input file '{culprit.member}'"

    def nvlink_lines(self) -> list[NvlinkLine]:
        message = "Memory allocation failure" if "/" in self.culprit.member else self.message
        return [NvlinkLine("fatal", message), NvlinkLine("fatal", "elfLink internal error")]


class NoArchiveIndex(ObjectFault):
    kind = FindingKind(
        "no-archive-index",
        headline="the archive {file} has no index",
        why="GNU ld finds an archive's members through its index.",
        advice="Run ranlib on it.",
    )

    stage: Stage = "host"


class EmptyLibrary(Fault):
    kind = FindingKind(
        "empty-library",
        title="Skipped library",
        headline="nvlink skips {libraries}, with a harmless warning",
        why="These archives are empty, as several of glibc's are. Nothing is lost.",
        advice="",
    )
    level = "warning"
    message = "Skipping incompatible '{path}' when searching for -l{library}"

    path: str
    library: str

    @classmethod
    def headline_fields(cls, faults: Sequence[Self]) -> dict[str, Any]:
        return {"libraries": listed(f"-l{fault.library}" for fault in faults)}


class OtherProcessor(Fault):
    kind = FindingKind(
        "other-processor",
        title="Library for another processor",
        headline="nvlink skips {path}, which was built for another processor",
        why="In its search for -l libraries, nvlink skips an archive that has no object for the host's processor.",
        advice="Give -L the folder of the right build.",
    )
    level = "warning"
    message = EmptyLibrary.message

    path: str
    library: str

    @property
    def topic(self) -> str:
        return self.path


class MissingTarget(ObjectFault):
    kind = FindingKind(
        "missing-target",
        title="No code for the target",
        headline="no code for {targets} in {objects}",
        why="nvlink leaves their device code out for that target, and launches of their kernels fail on such a GPU.",
        advice="These would need recompiling for {targets}.",
    )
    level = "warning"
    message = "SM Arch ('{target}') not found in '{culprit.label}'"


class WrongTarget(ObjectFault):
    kind = FindingKind(
        "wrong-target",
        headline="{objects} is a cubin for another target",
        why="A bare cubin must fit the target of the link.",
        advice="Compile it for this target.",
    )
    level = "fatal"
    message = "Input file '{culprit.label}' arch does not match target '{target}'"


class WrongPtx(ObjectFault):
    kind = FindingKind(
        "wrong-ptx",
        headline="the PTX in {objects} is for one architecture alone",
        why="nvlink picks PTX with the suffix `a` for the plain target, and then cannot compile it.",
        advice="Link for the target with that suffix, or compile these for the plain one too.",
    )
    level = "fatal"
    message = "elfLink fatbinary error"


class PtxRefused(ObjectFault):
    kind = FindingKind(
        "ptx-refused",
        title="PTX that ptxas refuses",
        headline="ptxas cannot compile {objects} for {targets}",
        why="nvcc compiles a .ptx file for each target of the link. This one names another target or a newer release.",
        advice="Generate the PTX for the oldest target of the link, with the toolkit that links.",
    )


class NewerToolkit(ObjectFault):
    kind = FindingKind(
        "newer-toolkit",
        title="Input from a newer toolkit",
        headline="{objects} came from a newer toolkit than the linker's",
        why="nvlink takes objects from its own release and older ones only.",
        advice="Link with the newer toolkit, or recompile these with the older one.",
    )
    level = "fatal"

    compiler: Release
    linker: Release
    is_ptx: bool
    is_zstd: bool

    def nvlink_lines(self) -> list[NvlinkLine]:
        """An older nvlink complains of the first thing that it does not understand."""
        (compiler_major, compiler_minor), (linker_major, linker_minor) = self.compiler, self.linker
        if self.is_ptx:
            return [NvlinkLine("fatal", "elfLink fatbinary error")]
        if compiler_major == linker_major:
            complaint = f"newer than toolkit ({compiler_major}{compiler_minor} vs {linker_major}{linker_minor})"
        elif self.linker >= (12, 8):
            complaint = "ABI version '8' is incompatible with target ABI version '7'"
        elif self.linker >= (12, 4) and self.is_zstd:
            return [NvlinkLine("error", "Uncompress failed"), NvlinkLine("fatal", "elfLink fatbinary error")]
        else:
            complaint = "size does not match target '-m64'"
        return [NvlinkLine("fatal", "Input file '{culprit.label}' " + complaint)]


class AfterDeviceRuntime(ObjectFault):
    kind = FindingKind(
        "after-device-runtime",
        title="Object after the device runtime",
        headline="device code follows libcudadevrt.a",
        why="No function was unresolved when nvlink reached the device runtime, "
        "and then it accepts no more device code.",
        advice="Put -lcudadevrt last, or leave it out: nvcc adds it by itself.",
    )
    level = "fatal"
    message = "unexpected object after cudadevrt"

    runtime: ObjectRef

    @property
    def objects(self) -> tuple[ObjectRef, ...]:
        return self.culprit, self.runtime
