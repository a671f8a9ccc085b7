"""Kinds of problems that only a log can show, since they leave no object to read."""

from __future__ import annotations

from linkscope.model.faults.base import FindingKind

UNRESOLVED_EXTERN = FindingKind(
    "unresolved-extern",
    title="Unresolved extern function",
    headline="{name} is called from a file that was compiled without -rdc=true",
    why="Device code calls a function that its file does not define, which needs relocatable device code.",
    advice="Compile this file and the one that defines it with -rdc=true (in CMake, CUDA_SEPARABLE_COMPILATION ON), "
    "or define the function in a header.",
)
UNRECOGNISED = FindingKind(
    "unrecognised",
    title="Other failure",
    headline="an error that LinkScope does not know",
    why="LinkScope cannot tell from this message.",
    advice="With the build at hand, run `linkscope` on its folder or on its link command.",
)
