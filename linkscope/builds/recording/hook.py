"""Runs inside a recorded build, in place of nvlink or the host linker. It runs that tool and records the link."""

from __future__ import annotations

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple, NoReturn

from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.commands.parse import output_name
from linkscope.builds.commands.scripts import link_of
from linkscope.builds.commands.words import split_gnu
from linkscope.builds.pairing import output_of
from linkscope.builds.recording import links_file, processes
from linkscope.builds.recording.backup import Backup
from linkscope.builds.recording.fingerprint import take_fingerprint
from linkscope.builds.recording.kept_objects import keep_objects
from linkscope.builds.recording.links_file import RecordedCommand
from linkscope.builds.recording.relay import exit_like, run_relayed
from linkscope.builds.recording.schema import ToolRun
from linkscope.errors import LinkScopeError, describe_error
from linkscope.formats.names import printable
from linkscope.model.links import LineSource, Link
from linkscope.regex import regex
from linkscope.toolchain.installations import FLAG_VARIABLES, judged_by_files

# nvcc writes this after the word `nvlink` and the user's own -Xnvlink words, and before all the other arguments. It
# turns commas into spaces, and escapes quotes and `$`, of which backquotes undo the latter.
_SHELL_TEXT_FOR_NVLINK = (
    "--version>/dev/null,2>&1",  # makes nothing of the command that nvcc has begun
    "eval,`printenv,LINKSCOPE_NVLINK_HOOK`",  # does not return, unless LinkScope is out of reach
    "`xargs,-0</proc/$$/cmdline|sed,-e,s/--version.*//,-e,s/[^n]*//`",  # in that case, begins the command again
)
NVCC_FLAG = "-Xnvlink=" + ";".join(_SHELL_TEXT_FOR_NVLINK)

_OUR_TEXT_IN_NVLINK_LINE = regex(r"--version>/dev/null 2>&1;eval `[^`]*`;`[^`]*`")
_NVLINK_TARGET = regex(r" --arch=(\w+)")
_LINK_VARIABLES = (*FLAG_VARIABLES, "LIBRARY_PATH", "LD_LIBRARY_PATH")
_CONFIGURE_PROBE = regex(r"/(?:CompilerId\w+|CMakeScratch|CMakeTmp|meson-private)(?:/|$)|/conftest$")
_GENERATIONS_TO_NVCC = 4  # at most: the caller, a wrapper script, nvcc's shell, nvcc
_CLOCK_REALTIME_COARSE = 5  # Linux stamps files by this clock, which lags behind the exact one


class _HookedCall(NamedTuple):
    tool: Literal["nvlink", "linker"]
    command: list[str]
    target: str = ""

    @property
    def arguments(self) -> list[str]:
        return split_gnu(self.command[-1]) if self.tool == "nvlink" else self.command[1:]


class _LinkInProgress(NamedTuple):
    command: RecordedCommand
    link: Link


def run_tool(root: str, backup: Backup) -> NoReturn:
    """The entry point. The arguments are `nvlink` and the command line of nvcc's shell, or `linker` and its command."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends a tool without a traceback
    call = _tool_call(sys.argv[1:])
    in_progress = None
    with _reporting_failure():
        in_progress = _record_start(call, root, backup)
    started = time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)
    try:
        ending = run_relayed(call.command, processes.environment_of("self"))
    except OSError as error:  # the tool is missing, or no process is left for it
        sys.exit(f"linkscope: {printable(describe_error(error))}")
    if in_progress and ending.status >= 0:  # a tool that was killed has not judged the link
        with _reporting_failure():
            run = ToolRun(call.tool, started, ending.status, ending.messages, call.target)
            inputs = take_fingerprint(in_progress.link, call.arguments if call.tool == "linker" else ())
            _keep(in_progress.command._replace(runs=(run,), inputs=inputs), backup)
    exit_like(ending)


def _tool_call(arguments: list[str]) -> _HookedCall:
    tool, *command = arguments
    if tool == "linker":
        return _HookedCall("linker", command)
    (shell_command,) = command
    line = _OUR_TEXT_IN_NVLINK_LINE.sub("", shell_command[shell_command.index("nvlink") :])
    target = _NVLINK_TARGET.search(line)
    return _HookedCall("nvlink", ["/bin/sh", "-c", line], target[1] if target else "")


@contextmanager
def _reporting_failure() -> Iterator[None]:
    """Whatever goes wrong with the recording, the build's link goes on."""
    try:
        yield
    except Exception as error:
        with suppress(OSError):
            print(f"linkscope: a link was not recorded: {printable(describe_error(error))}", file=sys.stderr)


def _record_start(call: _HookedCall, root: str, backup: Backup) -> _LinkInProgress | None:
    found = _link_of_process(_driver_above(str(os.getppid())), root)
    if not found or _CONFIGURE_PROBE.search(found.command.output):
        return None
    command = found.command
    with suppress(OSError):  # without its objects the link is still worth having
        command = command._replace(objects=tuple(keep_objects(command, found.link, call.arguments)))
    _keep(command, backup)
    return found._replace(command=command)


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


def _link_of_process(process: str, root: str) -> _LinkInProgress | None:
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

    context = Context(folder, LineSource.DISCOVERED, environment, (), judged_by_files(program), read=read_and_keep)
    link = link_of(words, context._replace(may_ask_tools=False))
    if not link:
        return None
    output = output_of(link) or os.path.join(folder, output_name(words))
    invocation = processes.identity_of(process)
    return _LinkInProgress(RecordedCommand(root, folder, words, environment, response_files, output, invocation), link)
