"""From the words of one command to a link: find the tool behind any launchers, and let its parser read the rest."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from enum import Enum

from linkscope.builds.commands.context import Context, MissingResponseFileError, NotALinkError, RefusedError
from linkscope.builds.paths import file_name, is_windows_path
from linkscope.model.links import DeviceLink, Link, Standing
from linkscope.toolchain import installations
from linkscope.toolchain.installations import Installation


class Tool(Enum):
    """Each value matches the program's file name, without `.exe`."""

    NVCC = r"nvcc(?:-[\d.]+)?"
    NVCC_WRAPPER = r"nvcc_wrapper"
    NVLINK = r"nvlink"
    MSVC = r"(?:lld-)?link(?:-\d+)?|LINK"
    LINKER = r"(?:[\w.]+-){0,4}ld(?:\.(?:bfd|gold|lld|mold))?(?:-\d+)?"
    NVHPC = r"nvc|nvc\+\+|nvfortran|pg(?:cc|c\+\+|f90|f95|fortran)"
    WRAPPED = r"mpi(?:cc|CC|cxx|c\+\+|f77|f90|fort|icpx|icpc|icx|ifort|ifx)(?:\.\w+)?|CC|cc|ftn|h5p?(?:cc|c\+\+|fc)"
    COMPILER = r"(?:[\w.]+-){0,4}(?:g?cc|[gc]\+\+|clang(?:\+\+)?|gfortran|flang|icp[xc]|i[cf]x|ifort)(?:-[\d.]+)?"


_TOOL = re.compile("|".join(f"(?P<{tool.name}>{tool.value})" for tool in Tool))
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.S)
_NVCC_ONLY_OPTION = re.compile(r"-arch=sm_|--?gencode|--generate-code|--relocatable-device-code|-rdc=")
# These take a program's name as an argument without running it.
_NO_LAUNCHER = re.compile(r"echo|printf|which|type|rm|cp|mv|ln|ar|ranlib|strip|touch|mkdir|test|\[|g?make|ninja|cd|cat")


def tool_named(word: str) -> Tool | None:
    found = _TOOL.fullmatch(re.sub(r"(?i)\.exe$", "", file_name(word)))
    return Tool[found.lastgroup] if found and found.lastgroup and not word.startswith("-") else None


def parse_command(words: Sequence[str], folder: str, context: Context | None = None) -> Link:
    """The link that a command does in `folder`. Without a context, the user has pasted it into this environment."""
    context = (context or Context(folder))._replace(folder=os.path.abspath(folder))
    tool, words, context = _unwrap(words, context)
    try:
        link = _parse(tool, words, context)
    except RefusedError as error:
        if isinstance(error, MissingResponseFileError) and context.standing is not Standing.PASTED:
            raise
        link = unreadable_link(output_name(words), context.folder, "")._replace(refusal=str(error), doubts=())
    outputs = [stage.output for stage in (link.host, link.device) if stage and stage.output]
    name = os.path.basename(outputs[0]) if outputs else link.name
    return link._replace(name=name, standing=context.standing, origin=f"{file_name(words[0])} command")


def unreadable_link(name: str, folder: str, cause: str) -> Link:
    """Stands for a link whose description is broken. It has no inputs, since some of them would only mislead."""
    return Link(name, folder, DeviceLink(()), None, standing=Standing.DISCOVERED, doubts=(cause,))


def output_spelling(words: Sequence[str]) -> str:
    """The word after -o, or empty."""
    return words[words.index("-o") + 1] if "-o" in words[:-1] else ""


def output_name(words: Sequence[str]) -> str:
    return file_name(output_spelling(words)) or "link"


def _unwrap(words: Sequence[str], context: Context) -> tuple[Tool, Sequence[str], Context]:
    for index, word in enumerate(words):
        if assignment := _ASSIGNMENT.fullmatch(word):
            context = context._replace(environment={**context.environment, assignment[1]: assignment[2]})
        elif file_name(word) == "kokkos_launch_compiler" and len(words) > index + 3:
            wrapper, replaced, *command = words[index + 1 :]
            words = [wrapper, *command[1:]] if command[0] == replaced and "-DKOKKOS_DEPENDENCE" in command else command
            if tool := tool_named(words[0]):
                return tool, words, context
            break
        elif word == "-o" or _NO_LAUNCHER.fullmatch(file_name(word)):
            break
        elif tool := tool_named(word):
            windows = tool is Tool.MSVC or word.lower().endswith(".exe") or any(map(_is_windows_object, words))
            return tool, words[index:], context._replace(windows=context.windows or windows)
    shown = words[0] if words else "an empty command"
    raise NotALinkError(f"{shown}: not a link command. Give an nvcc, nvlink, compiler or linker line.")


def _is_windows_object(word: str) -> bool:
    return word.lower().endswith((".obj", ".lib")) and is_windows_path(word)


def _parse(tool: Tool, words: Sequence[str], context: Context) -> Link:
    if tool is Tool.WRAPPED:
        behind = context.environment.get("OMPI_CXX") or context.environment.get("MPICH_CXX") or ""
        is_cxx = bool(re.search(r"cxx|\+\+|CC", file_name(words[0])))
        if (is_cxx and tool_named(behind) is Tool.NVCC_WRAPPER) or any(map(_NVCC_ONLY_OPTION.match, words)):
            tool = Tool.NVCC_WRAPPER
    if tool is Tool.NVCC_WRAPPER and "--host-only" not in words:
        return _parse_wrapped_nvcc(words, context)
    if tool is Tool.NVCC:
        from linkscope.builds.commands.nvcc import parse_nvcc

        return parse_nvcc(words, context, _installation(words[0], context))
    if tool is Tool.NVLINK:
        from linkscope.builds.commands.nvlink import parse_nvlink

        return parse_nvlink(words, context, _installation("nvcc".join(words[0].rsplit("nvlink", 1)), context))
    if tool is Tool.MSVC:
        from linkscope.builds.commands.msvc import parse_msvc

        return parse_msvc(words, context)
    from linkscope.builds.commands.gnu import parse_host
    from linkscope.builds.commands.offload import with_offload_link

    link = parse_host(words, context, is_linker=tool is Tool.LINKER)
    if context.installation:
        link = link._replace(toolkit=context.installation.toolkit)
    return with_offload_link(link, context, may_be_nvhpc=tool in (Tool.NVHPC, Tool.WRAPPED))


def _parse_wrapped_nvcc(words: Sequence[str], context: Context) -> Link:
    from linkscope.builds.commands.nvcc import parse_nvcc
    from linkscope.builds.commands.nvcc_wrapper import nvcc_words

    link = parse_nvcc(["nvcc", *nvcc_words(words[1:])], context, _installation("nvcc", context))
    if link.device and not link.device.targets:
        return link._replace(doubts=(*link.doubts, "nvcc_wrapper adds a default -arch that is written in the script"))
    return link


def _installation(nvcc: str, context: Context) -> Installation:
    """The build's records come first, then the nvcc on the line."""
    recorded = context.installation
    if recorded and recorded.folders:
        return recorded
    is_users = context.standing is Standing.PASTED
    if context.windows and not nvcc.startswith("/"):
        found = Installation(installations.judged_by_path(nvcc))
    elif "/" not in nvcc:
        found = installations.users_installation(context.environment.get("PATH") if is_users else None)
    elif is_users or nvcc == installations.on_path():
        found = installations.ask(os.path.join(context.folder, nvcc), "from the nvcc on the line")
    else:
        found = installations.judged_by_files(context.locate(nvcc))
    if not recorded or not recorded.toolkit.release:
        return found
    if found.toolkit.release not in (None, recorded.toolkit.release):
        return recorded
    return found._replace(toolkit=recorded.toolkit._replace(nvcc=found.toolkit.nvcc))
