"""The host link of a what-if, run by the real driver or linker in a temporary folder."""

from __future__ import annotations

import os
import threading

from linkscope.builds.commands.tools import Tool, tool_named
from linkscope.errors import LinkScopeError
from linkscope.formats.archive_writer import full_archive
from linkscope.formats.region import Region
from linkscope.link.edits.command_words import with_inputs_of
from linkscope.link.inputs import unit_ids
from linkscope.link.simulation import Simulation
from linkscope.model.links import HostLink, Role, Scope
from linkscope.relink.processes import StageRun, run_stage
from linkscope.relink.programs import Programs
from linkscope.relink.real_stub import STUB_OBJECT
from linkscope.relink.safe_nvcc_words import nvcc_words, read_arguments
from linkscope.relink.safe_words import LinePaths, driver_words, linker_words, refuse_shell_syntax

_OUTPUT = "linked"


def run_host_link(simulation: Simulation, programs: Programs, folder: str, cancel: threading.Event) -> StageRun:
    """If the link takes the output of its device link, the stub's object has to be in `folder`."""
    link = simulation.result.link
    host, original = link.host, simulation.result.plan.original.host
    if not host or not original or not original.command:
        raise LinkScopeError("it has no command")
    files = {**_input_files(host, folder), **_edited_archives(simulation, host, programs, folder, cancel)}
    paths = LinePaths(link, host.output, files, {one.spelling: one.path for one in host.folders})
    command = _safe_command(with_inputs_of(host, original), host, paths, programs)

    def with_original_paths(text: str) -> str:
        return text.replace(link.folder.rstrip("/") + "/", "")

    return run_stage([*command, "-o", _OUTPUT], folder, cancel, with_original_paths)


def _safe_command(words: list[str], host: HostLink, paths: LinePaths, programs: Programs) -> list[str]:
    program, *arguments = words
    tool = tool_named(program)
    if tool in (None, Tool.MSVC, Tool.NVLINK):
        raise LinkScopeError(f"{program} is not known as a compiler or linker of Linux")
    # These are not passed as LIBRARY_PATH, since gcc also looks there for a file that says which programs to run.
    from_environment = [f"-L{folder.path}" for folder in host.folders if folder.scope is Scope.ENVIRONMENT]
    if tool is Tool.LINKER:
        return [programs.trusted(program), *linker_words(arguments, paths), *from_environment]
    if tool is Tool.NVCC:
        safe = nvcc_words(read_arguments([*words, *from_environment]), paths, programs)
        if STUB_OBJECT in paths.files.values() and STUB_OBJECT not in safe:
            safe.insert(0, STUB_OBJECT)  # in place of the one that nvcc would make by itself
        if STUB_OBJECT in safe:
            safe.append("--no-device-link")
        return [programs.installation().toolkit.nvcc, *safe]
    safe = [*driver_words(arguments, paths), *from_environment]
    if tool is not Tool.COMPILER:
        refuse_shell_syntax(safe)
    if STUB_OBJECT in paths.files.values() and STUB_OBJECT not in safe:
        raise LinkScopeError(f"{program} runs a device link of its own")
    return [programs.trusted(program), *safe]


def _input_files(host: HostLink, folder: str) -> dict[str, str]:
    files = {}
    for given in host.inputs:
        if given.role is Role.SOURCE:
            raise LinkScopeError(f"{given.spelling} is compiled on the link line")
        if given.role is Role.DEVICE_OUTPUT and not os.path.exists(os.path.join(folder, STUB_OBJECT)):
            raise LinkScopeError("it needs the stub")
        if given.path:
            files[given.spelling] = STUB_OBJECT if given.role is Role.DEVICE_OUTPUT else given.path
    return files


def _edited_archives(
    simulation: Simulation, host: HostLink, programs: Programs, folder: str, cancel: threading.Event
) -> dict[str, str]:
    """Copies without the members that the what-if drops, by the spelling of the input."""
    dropped = simulation.result.plan.dropped_members
    archives = {unit_id.file for unit_id in dropped if unit_id.member}
    if not archives:
        return {}
    copies: dict[str, str] = {}
    for given in host.inputs:
        found = simulation.files.for_host(given, host.folders)
        if not found or found.file.path not in archives or given.spelling in copies:
            continue
        kept = [unit for unit_id, unit in zip(unit_ids(found.file), found.file.units) if unit_id not in dropped]
        name = f"edited-{len(copies)}.a"
        with open(os.path.join(folder, name), "xb") as copy:
            copy.write(full_archive([(unit.member, unit.read(Region.whole)) for unit in kept]))
        run_stage([programs.trusted("ranlib"), name], folder, cancel, str)
        copies[given.spelling] = name
    return copies
