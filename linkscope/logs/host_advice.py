"""Causes and fixes for failures after nvlink: in the registration stub, the host link and the loader."""

from __future__ import annotations

import re

from linkscope.formats import names
from linkscope.logs.device_advice import Adviser, defined_in_header, fixed, linked_twice, user_libraries
from linkscope.logs.problems import Advice, Subject, Surroundings

_LIBRARIES = (
    (r"_*cuda[A-Z]\w+", "the CUDA runtime", "-lcudart"),
    (r"cu[A-Z]\w+", "the CUDA driver", "-lcuda"),
    *((rf"{name}[A-Z]\w+", f"the {name} library", f"-l{name}") for name in ("cublas", "cufft", "curand", "cusparse")),
    *((rf"{name}[A-Z]\w+", f"the {name} library", f"-l{name}") for name in ("cusolver", "cudnn", "nvrtc", "nccl")),
    (
        r"dl(?:open|sym|close|error|mopen|vsym)|shm_\w+|clock_gettime|(?:pthread|sem)_\w+",
        "glibc",
        "-lrt -lpthread -ldl",
    ),
)


def _undefined(subject: Subject, around: Surroundings) -> Advice:
    symbol, title = subject.message.symbol, "Undefined reference"
    if names.is_registration(symbol):
        return _undefined_module(subject, around)
    for pattern, library, flags in _LIBRARIES:
        if re.fullmatch(pattern, symbol):
            cause = f"The host link lacks {library}, has it too early, or has an older one than the headers."
            return Advice(title, cause, f"Add `{flags}` after the objects and archives that use it.")
    if "__device_stub__" in symbol or (subject.is_hidden and "<" in subject.name):
        return Advice(
            title,
            "A kernel template is launched in one file and instantiated in another. Since CUDA 13 its stub is private.",
            "Define the kernel where it is launched, use `-rdc=true`, or add `-static-global-template-stub=false`.",
        )
    return Advice(
        title,
        "The object or library that defines it is missing from the host link, or comes before its user.",
        'Add that library after the files named here. If it is there, compare the signatures and `extern "C"`.',
    )


def _undefined_module(subject: Subject, around: Surroundings) -> Advice:
    symbol = subject.message.symbol
    module = symbol.removeprefix(names.REGISTRATION).removeprefix(names.FATBIN_WRAPPER)
    origin = names.module_origin(module)
    new, old = around.registered.get(origin), around.wrapped.get(origin)
    if new and old and new != old:
        source = names.module_source(module) or "The source"
        return Advice(
            "Stale device link",
            f"{source} was recompiled and the device link was not run again.",
            "Redo the device link, and make it depend on the objects and archives that it takes.",
            True,
            [f"The device link knows the module as {old} (old), and the object has {new} (new)."],
        )
    if "cuda_device_runtime" in module and symbol.startswith(names.FATBIN_WRAPPER):
        cause = "The device link took in the device runtime, and the host link lacks it or has it too early."
        return Advice("Missing device runtime", cause, "Add `-lcudadevrt` after the device link's output.", True)
    if symbol.startswith(names.FATBIN_WRAPPER):
        return Advice(
            "Device-linked object is missing",
            "The device link took in an object that the host link lacks, has too early, or has in a newer build.",
            "Give both links the same objects and archives, put the device link's output first, and redo it.",
        )
    owners = " and ".join(dict.fromkeys(place.name for place in subject.places[:5] if place.member))
    if subject.message.tool == "loader" and subject.places:
        owners = subject.places[0].name
    return Advice(
        "Undefined registration symbol",
        f"{owners or 'An object'} has relocatable device code that no device link took in, or none since it changed.",
        f"Add `nvcc -dlink` over {owners or 'the objects'} and link its output (CMake: CUDA_SEPARABLE_COMPILATION on "
        "the program; Visual Studio: Perform Device Link in its project), or build that code without `-rdc`.",
        is_proven=True,
    )


def _duplicate(subject: Subject, _around: Surroundings) -> Advice:
    title = "Multiple definition"
    if subject.message.symbol.startswith(names.REGISTRATION):
        return Advice(
            "Overlapping device links",
            "Two device links took in the same object, and both of their outputs are in this host link.",
            "Device-link each object once, best at the final program (CMake: turn CUDA_RESOLVE_DEVICE_SYMBOLS off "
            "on the static libraries).",
            is_proven=not subject.clashes_with_itself,
        )
    if subject.message.symbol == "main":
        return Advice(title, "Two programs' objects are in one link.", "Link only one of these files.")
    if advice := linked_twice(subject, title):
        return advice
    is_cuda = any(".cu." in place.object_name for place in subject.places)
    advice = defined_in_header(subject, title, is_on_device=is_cuda)
    return advice._replace(cause=f"{advice.cause} nvcc emits host symbols for `__device__` definitions too.")


def _registered_twice(subject: Subject, _around: Surroundings) -> Advice:
    source = names.module_source(subject.message.symbol.removeprefix(names.REGISTRATION)) or ""
    stem = re.escape(source.rpartition(".")[0])
    objects = [word for word in subject.command if re.fullmatch(rf"(?:.*[/\\])?{stem}(?:\.\w+)?\.(?:o|obj)", word)]
    libraries = " or ".join(dict.fromkeys(user_libraries(subject)[:8]))
    where = f" It is likely also in {libraries}." if len(objects) == 1 and libraries else ""
    return Advice(
        "Registration redefined",
        f"One object enters the device link twice, loose or in an archive.{where}",
        "Keep one copy: look for its name on the link line and in `ar t` of each archive.",
        True,
        [f"The command names {' and '.join(objects[:5])}."] if objects else [],
    )


def _relocation_overflow(subject: Subject, around: Surroundings) -> Advice:
    facts = []
    if around.names_device_sections:
        facts.append("The symbols in these messages are not at fault: they only lie beyond the device code.")
    if around.architectures:
        facts.append(f"The build asks for the architectures `{around.architectures}`.")
    return Advice(
        "Relocation overflow",
        "Embedded device code pushes the output past 2 GiB."
        if around.names_device_sections
        else "Embedded device code, or static arrays, push the output past 2 GiB.",
        "Build fewer architectures, compress the fatbins (`-Xfatbin -compress-all`), or split the library.",
        facts=facts,
    )


ADVISERS: dict[str, Adviser] = {
    "undefined reference": _undefined,
    "multiple definition": _duplicate,
    "registered twice": _registered_twice,
    "relocation overflow": _relocation_overflow,
    "position-dependent code": fixed(
        "Code is not position-independent",
        "An object was built without `-fPIC`. The output of a device link is an object too.",
        "Add `-Xcompiler -fPIC` to the compile lines and to the `nvcc -dlink` line.",
        is_proven=True,
    ),
    "missing input": fixed(
        "File not found",
        "The library is in none of the link's folders, or an earlier step failed to make the file.",
        "Mend any earlier failure first. For a CUDA library, add the toolkit's `lib64` with -L.",
    ),
}
