"""Which tool a command runs, behind launchers such as ccache and `VAR=value` prefixes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.errors import NotALinkError
from linkscope.builds.paths import file_name, is_windows_path
from linkscope.regex import regex


class Tool(Enum):
    """Each value matches the program's file name, without `.exe`."""

    NVCC = r"nvcc(?:-[\d.]+)?"
    NVCC_WRAPPER = r"nvcc_wrapper"
    NVLINK = r"nvlink"
    MSVC = r"(?:lld-)?link(?:-\d+)?|LINK"
    LINKER = r"(?:[\w.]+-){0,4}ld(?:\.(?:bfd|gold|lld|mold))?(?:-\d+)?|mold"
    NVHPC = r"nvc|nvc\+\+|nvfortran|pg(?:cc|c\+\+|f90|f95|fortran)"
    # The wrappers of MPI, Cray and HDF5, behind which any compiler may stand.
    WRAPPED = r"mpi(?:cc|CC|cxx|c\+\+|f77|f90|fort|icpx|icpc|icx|ifort|ifx)(?:\.\w+)?|CC|cc|ftn|h5p?(?:cc|c\+\+|fc)"
    COMPILER = r"(?:[\w.]+-){0,4}(?:g?cc|[gc]\+\+|clang(?:\+\+)?|hipcc|gfortran|flang|icp[xc]|i[cf]x|ifort)(?:-[\d.]+)?"


_TOOL = regex("|".join(f"(?P<{tool.name}>{tool.value})" for tool in Tool))
_ASSIGNMENT = regex(r"(?P<name>[A-Za-z_]\w*)=(?P<value>.*)", re.S)
_LINK_INPUT = regex(r"\.(?:o|a|so(?:\.\d+)*)$|^@")
_UNLINKED_OUTPUTS = (".o", ".a", ".c", ".h", ".cpp", ".txt", ".bc", ".ptx", ".cubin", ".fatbin")
_NVCC_ONLY_OPTION = regex(r"-arch=sm_|--?gencode|--generate-code|--relocatable-device-code|-rdc=")
# These take a program's name as an argument without running it.
_NOT_A_LAUNCHER = regex(
    r"echo|printf|which|type|rm|cp|mv|ln|ar|ranlib|strip|objcopy|touch|mkdir|test|\[|g?make|ninja|cd|cat"
)


class ToolCall(NamedTuple):
    tool: Tool
    words: Sequence[str]  # from the tool's name on
    context: Context  # with the variables that the line sets


def tool_named(word: str) -> Tool | None:
    if word.startswith("-"):
        return None
    found = _TOOL.fullmatch(re.sub(r"(?i)\.exe$", "", file_name(word)))
    if not found or not found.lastgroup:
        return None
    return Tool[found.lastgroup]


def find_tool(words: Sequence[str], context: Context) -> ToolCall:
    call = _behind_launchers(words, context)
    if call.tool is Tool.WRAPPED and _wraps_nvcc_wrapper(call):
        return call._replace(tool=Tool.NVCC_WRAPPER)
    return call


def _behind_launchers(words: Sequence[str], context: Context) -> ToolCall:
    for index, word in enumerate(words):
        if assignment := _ASSIGNMENT.fullmatch(word):
            context = context._replace(environment={**context.environment, assignment["name"]: assignment["value"]})
        elif file_name(word) == "kokkos_launch_compiler" and (command := _launched_by_kokkos(words[index + 1 :])):
            if tool := tool_named(command[0]):
                return ToolCall(tool, command, context)
            raise _not_a_link(command)
        elif file_name(word) == "mold" and {"-run", "--run"}.intersection(words[index + 1 : index + 2]):
            context = context._replace(environment={**context.environment, "MOLD_PATH": word})
        elif word == "-o" or _NOT_A_LAUNCHER.fullmatch(file_name(word)):
            break
        elif tool := tool_named(word):
            if tool is Tool.MSVC or word.lower().endswith(".exe") or any(map(_is_windows_input, words)):
                context = context._replace(windows=True)
            return ToolCall(tool, words[index:], context)
        elif _reads_like_a_link(words[index:]):
            return ToolCall(Tool.WRAPPED, words[index:], context)
    raise _not_a_link(words)


def _reads_like_a_link(words: Sequence[str]) -> bool:
    """For a compiler of any other name: it is given objects, libraries, options and an output, and nothing else."""
    program, *arguments = words
    if program.startswith("-") or _LINK_INPUT.search(program) or "-o" not in arguments[:-1]:
        return False
    output_at = arguments.index("-o") + 1
    output = arguments.pop(output_at)
    if output.endswith(_UNLINKED_OUTPUTS) or any(map(tool_named, arguments)):
        return False
    # The word after an option may be its value.
    operands = [word for before, word in zip(["", *arguments], arguments) if "-" not in (word[:1], before[:1])]
    return any(word.endswith(".o") for word in arguments) and all(map(_LINK_INPUT.search, operands))


def _launched_by_kokkos(arguments: Sequence[str]) -> list[str]:
    """`kokkos_launch_compiler WRAPPER COMPILER COMMAND...` swaps COMPILER for WRAPPER if the target uses Kokkos."""
    try:
        wrapper, compiler, program, *options = arguments
    except ValueError:
        return []
    if program == compiler and "-DKOKKOS_DEPENDENCE" in options:
        return [wrapper, *options]
    return [program, *options]


def _wraps_nvcc_wrapper(call: ToolCall) -> bool:
    if any(map(_NVCC_ONLY_OPTION.match, call.words)):
        return True
    environment = call.context.environment
    cxx_compiler = environment.get("OMPI_CXX") or environment.get("MPICH_CXX") or ""
    is_cxx = bool(re.search(r"cxx|\+\+|CC", file_name(call.words[0])))
    return is_cxx and tool_named(cxx_compiler) is Tool.NVCC_WRAPPER


def _is_windows_input(word: str) -> bool:
    return word.lower().endswith((".obj", ".lib")) and is_windows_path(word)


def _not_a_link(words: Sequence[str]) -> NotALinkError:
    shown = words[0] if words else "an empty command"
    return NotALinkError(f"{shown}: not a link command. Give an nvcc, nvlink, compiler or linker line.")
