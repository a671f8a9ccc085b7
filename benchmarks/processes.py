"""Whole processes, timed from outside."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

LINKSCOPE = str(Path(sys.executable).with_name("linkscope"))
TIME_LIMIT = 60

_ENOUGH_SECONDS, _LONG_SECONDS, _MOST_RUNS = 4, 45, 7
_FILE_CALL = re.compile(r'^\d+ +(open|\w*stat|\w*access|readlink)\w*\((?:\w+, )?"([^"]+)"', re.MULTILINE)


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    finished: bool  # within the time limit


def with_cache(folder: str) -> dict[str, str]:
    return {**os.environ, "XDG_CACHE_HOME": folder}


def measure(command: Sequence[str], folder: Path, status: int, cache: str | None = None) -> Usage:
    """One run, which must end with this status. Without a cache folder it gets an empty one."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as output:
        environment = {**with_cache(cache or scratch), "TMPDIR": scratch}
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True
        )
        timer = threading.Timer(TIME_LIMIT, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        try:
            _, ending, resources = os.wait4(process.pid, 0)
        except KeyboardInterrupt:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        finally:
            seconds = time.perf_counter() - start
            timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(ending)
        if seconds < TIME_LIMIT and bool(process.returncode) != bool(status):
            output.seek(0)
            raise SystemExit(f"{command[0]} ended with {process.returncode} in {folder}:\n{output.read(2000).decode()}")
    return Usage(seconds, resources.ru_maxrss / 1024, seconds < TIME_LIMIT)


def median(run: Callable[[], Usage]) -> Usage:
    """Of as many runs as fit in a few seconds, and of three at least unless they are long."""
    runs = [run()]
    while len(runs) < _MOST_RUNS:
        if sum(usage.seconds for usage in runs) > (_ENOUGH_SECONDS if len(runs) >= 3 else _LONG_SECONDS):
            break
        runs.append(run())
    return sorted(runs)[len(runs) // 2]


def file_calls(command: Sequence[str], folder: Path, cache: str) -> tuple[int, int]:
    """How often the build's files are opened, and how often they are looked up by name."""
    with tempfile.NamedTemporaryFile("r") as trace:
        strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=%file", "-o", trace.name]
        subprocess.run([*strace, *command], cwd=folder, env=with_cache(cache), capture_output=True)
        calls = [call for call, path in _FILE_CALL.findall(trace.read()) if (folder / path).is_relative_to(folder)]
    return calls.count("open"), len(calls) - calls.count("open")
