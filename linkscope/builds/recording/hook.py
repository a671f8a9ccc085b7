"""Runs inside a recorded build, below the nvcc or gcc that is linking, and records that process's command."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress

from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.commands.parse import output_name
from linkscope.builds.commands.scripts import link_of
from linkscope.builds.pairing import output_of
from linkscope.builds.recording import links_file, processes
from linkscope.builds.recording.backup import Backup
from linkscope.builds.recording.links_file import RecordedCommand
from linkscope.errors import LinkScopeError, describe_error
from linkscope.formats.names import printable
from linkscope.model.links import Standing
from linkscope.toolchain.installations import FLAG_VARIABLES, judged_by_files

NVCC_FLAG = "-Xnvlink=`eval${IFS}$LINKSCOPE_HOOK`"  # nvcc splits at spaces and escapes $(...), but not backquotes

_LINK_VARIABLES = (*FLAG_VARIABLES, "LIBRARY_PATH")
_CONFIGURE_PROBE = re.compile(r"/(?:CompilerId\w+|CMakeScratch|CMakeTmp|meson-private)(?:/|$)|/conftest$")
_GENERATIONS_TO_NVCC = 4  # at most: the caller, a wrapper script, nvcc's shell, nvcc


def record_caller(root: str, backup: Backup) -> None:
    """The entry point. The only argument of the process is the id of the tool that is linking."""
    try:
        command = _link_command(_driver_above(sys.argv[1]), root)
        if command and not _CONFIGURE_PROBE.search(command.output):
            _keep(command, backup)
    except (OSError, MemoryError, LinkScopeError) as error:
        print(f"linkscope: a link was not recorded: {printable(describe_error(error))}", file=sys.stderr)


def _keep(command: RecordedCommand, backup: Backup) -> None:
    try:
        backup.append(command.root, [command])
    except OSError:
        links_file.update(command.root, newer=[command])
        return
    # If this fails, the recorder tries again from the backup when the build ends, and reports a failure then.
    with suppress(OSError, LinkScopeError):
        lost = []
        if not os.path.lexists(links_file.path_in(command.root)):
            contents = backup.read()
            lost = contents.earlier + contents.fresh
        links_file.update(command.root, older=lost, newer=[command])


def _driver_above(caller: str) -> str:
    """If nvcc is running the host compiler, it is nvcc's line that the user wrote."""
    process: str | None = caller
    for _ in range(_GENERATIONS_TO_NVCC):
        if process is None:
            break
        if processes.program_of(process).endswith("/nvcc"):
            return process
        process = processes.parent_of(process)
    return caller


def _link_command(process: str, root: str) -> RecordedCommand | None:
    program = processes.program_of(process)
    words = [program, *processes.arguments_of(process)]
    folder = processes.folder_of(process)
    environment = {
        name: value.replace(NVCC_FLAG, "").strip()
        for name, value in processes.environment_of(process).items()
        if name in _LINK_VARIABLES
    }
    response_files = {}

    def read_and_keep(path: str) -> bytes:
        data = read_response_file(path)
        if b"\0" not in data:  # the parser refuses such a file, and the recording cannot hold it
            response_files[path] = os.fsdecode(data)
        return data

    context = Context(folder, Standing.DISCOVERED, environment, (), judged_by_files(program), read=read_and_keep)
    link = link_of(words, context)
    if not link:
        return None
    output = output_of(link) or os.path.join(folder, output_name(words))
    return RecordedCommand(root, folder, words, environment, response_files, output)
