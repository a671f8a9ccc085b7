"""Faults that only the host linker finds."""

from __future__ import annotations

from linkscope.model.faults.base import FindingKind, ObjectFault, Stage


class PositionDependentCode(ObjectFault):
    kind = FindingKind(
        "position-dependent-code",
        headline="the link needs -fPIC for {objects}",
        why="An object was built without `-fPIC`, which a shared library or a position-independent program needs. "
        "The output of a device link is an object too.",
        advice="Compile it with `-fPIC`. For nvcc that is `-Xcompiler -fPIC`, also on the `nvcc -dlink` line.",
    )

    stage: Stage = "host"


class RelocationOverflow(ObjectFault):
    kind = FindingKind(
        "relocation-overflow",
        headline="the output is too large: a relocation in {objects} cannot reach past 2 GiB",
        why="Embedded device code, or static arrays, push the output past 2 GiB.",
        advice="Build fewer architectures, compress the fatbins (`-Xfatbin -compress-all`), or split the library.",
    )

    stage: Stage = "host"
