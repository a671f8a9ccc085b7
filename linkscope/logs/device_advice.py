"""Causes and fixes for what nvlink says about symbols and limits."""

from __future__ import annotations

import re
from collections.abc import Callable

from linkscope.formats import names
from linkscope.logs.problems import Advice, Subject, Surroundings, hides_inputs
from linkscope.toolchain.installations import judged_by_path

Adviser = Callable[[Subject, Surroundings], Advice]

_DEVICE_RUNTIME = re.compile(r"_*cuda(?:CDP|GetParameterBuffer|LaunchDevice|CG|[A-Z])")
_HOST_ONLY = re.compile(r"_ZN?K?St|_ZSt|__cxa_|_Z(?:nw|dl)|(?:cublas|cufft|cusolver|cusparse|MPI_)\w")
_RUNTIME_LIBRARIES = re.compile(r"(?:-l)?(?:cuda\w*|rt|pthread|dl|m)(?:\.lib)?")
_LIBRARY = re.compile(r"-l(?!ineinfo|to$|ink$|ib$).+|[^-].*\.(?:a|lib|so[.\d]*)")


def fixed(title: str, cause: str, fix: str, *, is_proven: bool = False) -> Adviser:
    """For messages that always mean the same."""
    return lambda _subject, _around: Advice(title, cause, fix, is_proven)


def user_libraries(subject: Subject) -> list[str]:
    return [word for word in subject.command if _LIBRARY.fullmatch(word) and not _RUNTIME_LIBRARIES.fullmatch(word)]


def defined_in_header(subject: Subject, title: str, *, is_on_device: bool = True) -> Advice:
    """One name in objects from different sources."""
    advice = _header_advice(subject, title, is_on_device)
    if len({place.path for place in subject.places if place.member}) < max(len(subject.places), 2):
        return advice
    return advice._replace(
        cause=f"{advice.cause} Or each library has a definition of its own.",
        fix=f"{advice.fix} If the libraries are two versions of one, link only one.",
    )


def _header_advice(subject: Subject, title: str, is_on_device: bool) -> Advice:
    archives = dict.fromkeys(place.name for place in subject.places[:8] if place.member)
    rebuild = f" Rebuild {' and '.join(archives)} too." if archives else ""
    for_variable = "`static` if it is read-only; otherwise declare it `extern` there and define it in one source file."
    if subject.name.rpartition(")")[1] and "::" not in subject.name.rpartition(")")[2]:
        qualifier = "`__device__` " if is_on_device else ""
        return Advice(
            title,
            f"A {qualifier}function is defined in a header without `inline`, so each file that includes it has a copy.",
            f"Mark it `inline` (a kernel: `static`), or move its body to one source file.{rebuild}",
        )
    if subject.name != subject.message.symbol:
        kind = "`__constant__` or `__device__` " if is_on_device else ""
        return Advice(title, f"A {kind}variable is defined in a header.", f"Make it {for_variable}{rebuild}")
    return Advice(
        title,
        'A variable or an `extern "C"` function is defined in a header, or in two source files.',
        f"Mark a function `inline`. Make a variable {for_variable}{rebuild}",
    )


def linked_twice(subject: Subject, title: str) -> Advice | None:
    """One object that enters the link twice, which its names give away."""
    if len(subject.places) == 1 and subject.clashes_with_itself:
        return _same_file_twice(subject, title)
    if len(subject.places) != 2 or subject.places[0].object_name != subject.places[1].object_name:
        return None
    loose, member = sorted(subject.places, key=lambda place: bool(place.member))
    if loose.member:
        cause = f"{loose.path} and {member.path} both hold {member.object_name}: one is a copy or a part of the other."
        return Advice(title, cause, "Link only one of the two libraries, or build the source into only one.")
    if member.member:
        cause = f"{loose.name} is linked by itself and again as a member of {member.name}."
        return Advice(
            title, cause, "Keep one copy: take the object off the link line, or its source out of one target."
        )
    return Advice(title, "One source file is compiled into two objects.", "Keep the source in only one target.")


def _same_file_twice(subject: Subject, title: str) -> Advice:
    (place,) = subject.places
    mentions = subject.command.count(place.path)
    facts = [f"The command names {place.path} {mentions} times."] if mentions > 1 else []
    if not place.member:
        return Advice(title, f"{place.name} is on the link line twice.", "List it once.", True, facts)
    release = judged_by_path(subject.command[0]).release if subject.command else None
    if release and release < (11, 8) and mentions > 1:
        cause = f"The archive {place.name} is on the line twice, which CUDA {release[0]} does not accept."
        fix = "List it once. Newer CMake does so, and nvlink accepts the repeat from 11.8 on."
        return Advice(title, cause, fix, True, facts)
    return Advice(
        title,
        f"{place.name} has two members called {place.object_name}, or is on the line twice with a CUDA before 11.8.",
        "Look at `ar t` of the archive. Delete it and build it again, and list it once.",
        facts=facts,
    )


def _multiple_definition(subject: Subject, around: Surroundings) -> Advice:
    title = "Multiple definition"
    advice = linked_twice(subject, title) or defined_in_header(subject, title)
    if any("Internal error" in message.text for message in around.by_kind.get("sequel", ())[:100]):
        return advice._replace(
            facts=[*advice.facts, 'nvlink\'s "Internal error" comes after this and follows from it.']
        )
    return advice


def _undefined(subject: Subject, around: Surroundings) -> Advice:
    title, symbol = "Undefined reference", subject.message.symbol
    if re.search(r"cuda(?:CDP\d)?DeviceSynchronize", symbol):
        cause = "Device code calls `cudaDeviceSynchronize`, which CUDA 12 removed from the device runtime."
        return Advice(title, cause, "Launch the work that depends on it into `cudaStreamTailLaunch`.")
    if _DEVICE_RUNTIME.match(symbol):
        cause = "Device code launches a kernel or calls the CUDA runtime, and the device runtime is not linked."
        return Advice(title, cause, "Add `-lcudadevrt`, after the objects, to the device link and the host link.")
    if "nvshmem" in symbol:
        cause = "NVSHMEM's device library is not on the device link, or has no code for this target."
        return Advice(title, cause, "Give the device link the static `libnvshmem_device.a`, by path or with -l.")
    if _HOST_ONLY.match(symbol):
        cause = "Device code calls a library function that exists only on the host."
        return Advice(title, cause, "Move the call to host code, or use a device version such as `cuda::std::`.")
    if lacking := around.by_kind.get("missing target"):
        files = ", ".join(dict.fromkeys(message.files[0] for message in lacking[:5]))
        cause = f"The definition is in a file that has no code for the link's target: {files}."
        return Advice(title, cause, "Compile and link with the same `-arch` or `-gencode` flags.")
    if around.is_from_hpc_compiler:
        return Advice(
            title,
            "A routine or a module variable is used in device code, but was not compiled for the device.",
            "Give a routine `acc routine`, `omp declare target` or `attributes(device)`, and a variable "
            "`acc declare create`. Compile its file with the same GPU flags, and link its object or static library.",
        )
    return _missing_definition(subject, title)


def _missing_definition(subject: Subject, title: str) -> Advice:
    pairs = zip(("", *subject.command), subject.command)
    for_host = [word for before, word in pairs if before == "-Xlinker" or word.startswith(("-Xlinker", "-Wl,"))]
    if archives := re.findall(r"[^\s,=]{1,400}\.a\b", " ".join(for_host[:100])):
        cause = f"The definition is in an archive that only the host linker is given: {', '.join(archives)}."
        return Advice(title, cause, "Name the archive to nvcc directly, without `-Xlinker` or `-Wl,`.")
    scope, inside, _ = names.without_parameters(subject.name).partition("::")
    library = f"library `{scope}`" if inside and scope.isidentifier() and scope != "std" else "library"
    fix = (
        f"Link a static {library}, or the object, built for the same targets with `-rdc=true` "
        "(CMake: CUDA_SEPARABLE_COMPILATION)."
    )
    libraries = user_libraries(subject)
    lacks_archives = subject.command and not hides_inputs(subject.command) and all(".so" in name for name in libraries)
    facts = ["No static library that could define it is on the device-link line."] if lacks_archives else []
    if "<" in names.without_parameters(subject.name):
        cause = "A template is declared in a header, and defined in a file that does not instantiate it like this."
        return Advice(title, cause, f"Move the definition to the header, or instantiate it explicitly. Else: {fix}")
    if lacks_archives and (libraries or library != "library"):
        cause = (
            f"The {library} that defines it is a shared library, which CMake leaves out and nvlink could not use. "
            "Or its object is missing from the line, was compiled without `-rdc=true`, or defines it `inline`."
        )
    else:
        cause = (
            "The definition does not reach nvlink. Its file is missing from the device link, is in a shared library, "
            "lacks `-rdc=true` or this target, or defines it `inline`, `static` or without `__device__`."
        )
    return Advice(title, cause, fix, facts=facts)


def _size_mismatch(subject: Subject, _around: Surroundings) -> Advice:
    if names.numbered_owner(subject.message.symbol):
        return Advice(
            "Size mismatch",
            "The compiler numbered the weak initializer data of this function differently in two files, so one name "
            "stands for two arrays. It is not a stale object, and not a struct of two sizes.",
            "Replace the array member initializers with assignments, or change the include order in one file.",
            is_proven=True,
        )
    return Advice(
        "Size mismatch",
        "The files disagree on the variable's type or array bound: a declaration differs, a macro changes the type, "
        "or one object is stale.",
        "Declare it once, in a header that both include, and rebuild both with the same -D flags.",
    )


def _amounts(subject: Subject) -> str:
    size, limit = (int(subject.message.detail[name], 16) for name in ("size", "limit"))
    return f"{size:,} bytes are used and {limit:,} allowed, which is {size - limit:,} too many."


def _constant_overflow(subject: Subject, _around: Surroundings) -> Advice:
    return Advice(
        "Too much constant data",
        "The `__constant__` data of all objects in a device link shares one bank, and together it does not fit.",
        "Make large tables `__device__ const`. Define a table from a header once, since `static` copies add up.",
        True,
        [_amounts(subject)],
    )


def _shared_overflow(subject: Subject, _around: Surroundings) -> Advice:
    return Advice(
        "Too much shared memory",
        "The static `__shared__` data of the kernel and of every function that it can call adds up past the limit.",
        "Shrink the arrays, or use `extern __shared__` memory and raise its limit with `cudaFuncSetAttribute`.",
        True,
        [_amounts(subject)],
    )


def _register_limit(subject: Subject, _around: Surroundings) -> Advice:
    detail = subject.message.detail
    callee = names.readable(detail["callee"])
    return Advice(
        "Too many registers",
        "`__launch_bounds__` or `-maxrregcount` caps the kernel, and a function that it calls was compiled without it.",
        f"Compile the callee's file with `-maxrregcount={detail['limit']}`, inline the callee, or relax the cap.",
        True,
        [f"It may use {detail['limit']} registers, and calls {callee}, which uses {detail['size']}."],
    )


_ONE_DECLARATION = "Declare it once, in a header that all of these files include, and rebuild them."

ADVISERS: dict[str, Adviser] = {
    "multiple definition": _multiple_definition,
    "undefined reference": _undefined,
    "size mismatch": _size_mismatch,
    "constant overflow": _constant_overflow,
    "shared overflow": _shared_overflow,
    "register limit": _register_limit,
    "space mismatch": fixed(
        "Memory space mismatch",
        "The files disagree on whether it is `__device__`, `__constant__`, `__shared__` or a function.",
        _ONE_DECLARATION,
        is_proven=True,
    ),
    "managed mismatch": fixed(
        "Managed attribute mismatch", "It is `__managed__` in only one of the files.", _ONE_DECLARATION, is_proven=True
    ),
    "prototype mismatch": fixed(
        "Prototype mismatch",
        "The files disagree on its return type, on the size of a parameter or, if it has C linkage, on its parameters.",
        _ONE_DECLARATION,
    ),
    "kernel mismatch": fixed(
        "Kernel mismatch",
        "It is `__global__` in one file and `__device__` in another.",
        _ONE_DECLARATION,
        is_proven=True,
    ),
    "parameter mismatch": fixed(
        "Kernel parameter mismatch",
        "A type that the kernel takes by value has two sizes: a macro changes it, or one object is stale.",
        "Rebuild all of its users with the same headers and -D flags.",
    ),
    "literal overflow": fixed(
        "Too many compiler-generated constants",
        "The literals of the kernel and of every function that it can call do not fit their constant bank.",
        "Compile those files with `-Xptxas --disable-optimizer-constants`, or split the kernel.",
        is_proven=True,
    ),
    "unknown stack size": fixed(
        "Unknown stack size",
        "The kernel reaches a recursive call, so it runs with the default stack.",
        "Set `cudaLimitStackSize` if the recursion is deep. `-Xnvlink --suppress-stack-size-warning` hides this.",
    ),
    "not relocatable": fixed(
        "Unresolved extern function",
        "Device code calls a function from another file, and this file was compiled without relocatable device code.",
        "Compile both files with `-rdc=true` (CMake: CUDA_SEPARABLE_COMPILATION), or define the function in a header.",
    ),
}
