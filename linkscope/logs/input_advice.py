"""Causes and fixes for what nvlink and nvcc say about files, targets and options."""

from __future__ import annotations

import re

from linkscope.logs.device_advice import Adviser, fixed
from linkscope.logs.problems import Advice, Subject, Surroundings

_EMPTY_IN_GLIBC = re.compile(r"lib(?:rt|pthread|dl|util|anl)\.a")
_ONE_TOOLKIT = "Link with the newest toolkit that built any input, or rebuild all with one. Check `which -a nvcc`."


def _is_empty_system_archive(subject: Subject) -> bool:
    return bool(_EMPTY_IN_GLIBC.fullmatch(subject.places[0].name))


def _missing_input(subject: Subject, _around: Surroundings) -> Advice:
    title = "Unreadable input"
    if _is_empty_system_archive(subject):
        cause = "Since glibc 2.34 this archive is empty, and an older nvlink cannot read an empty archive."
        return Advice(title, cause, "Use a newer CUDA toolkit, or keep that library off the device link.")
    return Advice(
        title,
        "The file does not exist, is no object or archive, or is a member of a thin archive, which nvlink cannot read.",
        "Check the path from the link's folder, make the link depend on the file, and build archives without `ar T`.",
    )


def _skipped_library(subject: Subject, _around: Surroundings) -> Advice:
    if _is_empty_system_archive(subject):
        return Advice("Skipped library", "Since glibc 2.34 these archives are empty.", "None: this is harmless.", True)
    return Advice(
        "Skipped library",
        "The archive is empty, or was made for another host, another target or by a newer toolkit.",
        "If it holds device code that the link needs, rebuild it with this toolkit and these targets.",
    )


def _missing_target(subject: Subject, _around: Surroundings) -> Advice:
    target = subject.message.detail["arch"]
    return Advice(
        "No code for the target",
        f"The link is for {target}, and these files were compiled for other targets. Their device code is left out.",
        "Give the link the same `-arch` or `-gencode` flags as the compiler. Without any, it uses nvcc's default.",
        is_proven=True,
    )


def _newer_object(subject: Subject, _around: Surroundings) -> Advice:
    releases = [f"{number[:-1]}.{number[-1]}" for number in subject.message.detail.values()]
    facts = [f"The file is from CUDA {releases[0]}, and nvlink from {releases[1]}."] if releases else []
    return Advice("Newer than the toolkit", "A newer toolkit made the file than links it.", _ONE_TOOLKIT, True, facts)


def _unsupported_target(subject: Subject, _around: Surroundings) -> Advice:
    return Advice(
        "Unsupported target",
        f"This toolkit does not know {subject.message.detail['arch']}: it is too new, too old or misspelled.",
        "Choose targets from `nvcc --list-gpu-arch`, or use a toolkit that has this one.",
        is_proven=True,
    )


def _unknown_option(subject: Subject, _around: Surroundings) -> Advice:
    return Advice(
        f"Unknown option {subject.message.detail['option']}",
        "An option for the host compiler, or for another release, was given to this tool.",
        "Put it behind `-Xcompiler` or `-Xlinker`, or give nvcc `-forward-unknown-to-host-compiler`.",
    )


def unrecognised(subject: Subject, _around: Surroundings) -> Advice:
    fix = "With the build at hand, run `linkscope` on its folder or on its link command."
    return Advice("Other failure", "", fix, facts=[f"{subject.message.tool} says: {subject.message.text[:300]}"])


ADVISERS: dict[str, Adviser] = {
    "missing input": _missing_input,
    "skipped library": _skipped_library,
    "missing target": _missing_target,
    "newer object": _newer_object,
    "unsupported target": _unsupported_target,
    "unknown option": _unknown_option,
    "incompatible object": fixed(
        "Incompatible input", "A newer toolkit made the file than links it, or the file is 32-bit.", _ONE_TOOLKIT
    ),
    "foreign object": fixed(
        "Unreadable input",
        "The object is left over from another machine, compiler or toolkit.",
        "Delete the objects and build them again.",
    ),
    "thin archive": fixed(
        "Unreadable input",
        "An input is a thin archive, whose members nvlink cannot find. Otherwise memory really ran out.",
        "Build archives without `ar T` or `--thin`.",
    ),
    "after device runtime": fixed(
        "Object after the device runtime",
        "nvlink dropped libcudadevrt because nothing needed it yet, and more device code followed.",
        "Move `-lcudadevrt` behind all other libraries, or leave it out: nvcc adds it at the end by itself.",
        is_proven=True,
    ),
    "lto without flag": fixed(
        "Link-time optimisation is off",
        "An input was compiled with `-dlto` and has no machine code, and the link was not given `-dlto`.",
        "Add `-dlto` to the device link (CMake: INTERPROCEDURAL_OPTIMIZATION on the linked target).",
        is_proven=True,
    ),
    "lto ignored": fixed(
        "Nothing to optimise",
        "The link has `-dlto`, and no input was compiled with it.",
        "Compile with `-dlto` too, or leave it out.",
        is_proven=True,
    ),
    "lto library": fixed(
        "Link-time optimiser not found",
        "nvlink cannot load `nvvm/lib64/libnvvm.so` from its toolkit.",
        "Install the toolkit's NVVM package, or link without `-dlto`.",
    ),
    "unknown file type": fixed(
        "Unknown file type",
        "nvcc judges files by extension, and takes neither `@file` nor a versioned `.so.1`.",
        "Pass a shared library with `-Xlinker` or `-l`, and a response file with `--options-file`.",
        is_proven=True,
    ),
}
