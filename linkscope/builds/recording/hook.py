"""Runs inside a recorded build, below the nvcc or gcc that is linking, and notes that process's command."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from itertools import islice

from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.commands.parse import output_name
from linkscope.builds.commands.scripts import link_of
from linkscope.builds.recording.links_file import Entry
from linkscope.model.links import Standing
from linkscope.store.small_files import write_atomically
from linkscope.toolchain.installations import FLAG_VARIABLES, judged_by_files

NVCC_FLAG = "-Xnvlink=`eval${IFS}$LINKSCOPE_HOOK`"  # nvcc splits at spaces and escapes $(...), but not backquotes

_PROBE = re.compile(r"/(?:CompilerId\w+|CMakeScratch|CMakeTmp|meson-private)(?:/|$)|/conftest$")


def main() -> None:
    notes, caller = sys.argv[1:]
    # nvcc runs gcc through a shell, and it is nvcc's line that the user wrote.
    lineage = list(islice(_lineage(caller), 4))
    process = next((process for process in lineage if _program(process).endswith("/nvcc")), caller)
    entry = _entry(process)
    if entry and not _PROBE.search(entry.output):
        write_atomically(os.path.join(notes, f"{time.time_ns()}-{os.getpid()}"), json.dumps(entry._asdict()))


def _lineage(process: str) -> Iterator[str]:
    while process != "0":
        yield process
        process = _read(process, "stat").rpartition(")")[2].split()[1]


def _program(process: str) -> str:
    try:
        return os.readlink(f"/proc/{process}/exe")
    except OSError:
        return ""


def _read(process: str, name: str) -> str:
    with open(f"/proc/{process}/{name}", "rb") as file:
        return os.fsdecode(file.read())


def _entry(process: str) -> Entry | None:
    folder = os.readlink(f"/proc/{process}/cwd")
    words = [_program(process), *_read(process, "cmdline").split("\0")[1:-1]]
    variables = (assignment.partition("=") for assignment in _read(process, "environ").split("\0"))
    wanted = (*FLAG_VARIABLES, "LIBRARY_PATH")
    environment = {name: value.replace(NVCC_FLAG, "").strip() for name, _, value in variables if name in wanted}
    response_files = {}

    def read(path: str) -> bytes:
        data = read_response_file(path)
        response_files[path] = os.fsdecode(data)
        return data

    link = link_of(
        words, Context(folder, Standing.DISCOVERED, environment, installation=judged_by_files(words[0]), read=read)
    )
    if not link:
        return None
    stage = link.host or link.device
    output = stage.output if stage and stage.output else os.path.join(folder, output_name(words))
    return Entry(folder, words, environment, response_files, output)
