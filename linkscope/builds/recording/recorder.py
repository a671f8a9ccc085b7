"""Running the user's build so that each of its links leaves a note.

Programs on PATH would miss a tool that is called by its full path, so both hooks go through the environment:

- Every nvcc reads NVCC_APPEND_FLAGS, and runs nvlink through the shell. A command substitution among nvlink's arguments
  thus runs at each device link. It prints nothing, so the arguments stay as they were.
- gcc looks in COMPILER_PATH for `collect2`, its link step. Ours takes a note and hands over to the real one.
"""

from __future__ import annotations

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from linkscope.builds.recording import hook, links_file
from linkscope.errors import LinkScopeError
from linkscope.store.small_files import read_bytes, write_atomically

_COLLECT2 = """#!/bin/sh
(eval "$LINKSCOPE_HOOK")
IFS=:
set -f
for folder in $COMPILER_PATH; do
    case $folder in */.linkscope/hooks | */.linkscope/hooks/*) continue ;; esac
    [ -x "$folder/collect2" ] && exec "$folder/collect2" "$@"
done
exec ld "$@"
"""


def run_and_record(command: Sequence[str], root: str) -> tuple[int, int]:
    """The command's status, negative after a signal, and how many links it ran."""
    # This folder is the same in every run, because ccache puts COMPILER_PATH into its keys.
    hooks = os.path.join(os.path.dirname(links_file.path_in(root)), "hooks")
    try:
        os.makedirs(hooks, exist_ok=True)
        write_atomically(os.path.join(hooks, "collect2"), _COLLECT2, 0o755)
        write_atomically(os.path.join(os.path.dirname(hooks), ".gitignore"), "*\n", 0o644)
    except OSError as error:
        raise LinkScopeError(f"{hooks}: {error.strerror}") from error
    with tempfile.TemporaryDirectory(prefix="linkscope-") as notes:
        status = _run(command, _hooked_environment(hooks, notes))
        paths = [os.path.join(notes, name) for name in sorted(os.listdir(notes)) if not name.startswith(".")]
        entries = [links_file.entry_from(json.loads(read_bytes(path))) for path in paths]
    return status, _keep(entries, root)


def _hooked_environment(hooks: str, notes: str) -> dict[str, str]:
    package_parent = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))
    program = f"import sys; sys.path.insert(0, {package_parent!r}); from {hook.__name__} import main; main()"
    hook_command = shlex.join([sys.executable, "-IB", "-c", program, notes])
    return {
        **os.environ,
        "LINKSCOPE_HOOK": f"{hook_command} $PPID </dev/null >/dev/null 2>&1",
        "NVCC_APPEND_FLAGS": f"{os.environ.get('NVCC_APPEND_FLAGS', '')} {hook.NVCC_FLAG}",
        "COMPILER_PATH": os.pathsep.join(filter(None, [hooks, os.environ.get("COMPILER_PATH")])),
    }


def _run(command: Sequence[str], environment: dict[str, str]) -> int:
    try:
        # An outer make passes its job server as open files.
        build = subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise LinkScopeError(f"{command[0]}: {error.strerror}") from error
    # The terminal sends Ctrl+C to the build as well. Either way, the links so far are worth keeping.
    previous = {
        signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),
        signal.SIGTERM: signal.signal(signal.SIGTERM, lambda number, _: build.send_signal(number)),
    }
    try:
        return build.wait()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _keep(entries: list[links_file.Entry], root: str) -> int:
    """A second build runs only the links that are out of date, so the earlier ones stay unless they ran again."""
    earlier: list[links_file.Entry] = []
    with suppress(LinkScopeError):
        old_root, loaded = links_file.load(root)
        earlier = loaded if old_root == root else []
    fresh = {entry.output: entry for entry in entries if os.path.isdir(entry.folder)}
    try:
        os.makedirs(os.path.dirname(links_file.path_in(root)), exist_ok=True)
        links_file.save(root, ({entry.output: entry for entry in earlier} | fresh).values())
    except OSError as error:
        raise LinkScopeError(f"{links_file.path_in(root)}: {error.strerror}") from error
    return len(fresh)
