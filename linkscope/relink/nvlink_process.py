"""Running the real nvlink, and telling its verdict on a link from trouble on the machine."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import threading
from contextlib import ExitStack, suppress
from typing import NamedTuple

from linkscope.cleanup import signals_postponed
from linkscope.errors import LinkScopeError
from linkscope.toolchain import installations
from linkscope.toolchain.installations import Installation

_POLL_SECONDS = 0.05
_DIAGNOSTIC = re.compile(r"(?:nvlink|ptxas)\b")
# nvlink and ptxas end with the same status for these as for a link that fails.
_MACHINE_TROUBLE = re.compile(
    r"Memory allocation failure|Failed to create memory allocator|[Oo]ut of memory|std::bad_alloc"
    r"|Could not (?:open output|write) file|died due to signal"
    r"|Cannot allocate memory|No space left on device|Disk quota exceeded|File size limit exceeded"
    r"|Too many open files|Resource temporarily unavailable|error while loading shared libraries"
)
_LTO_LIBRARY_NOT_LOADED = "linker library load error"


class NvlinkExit(NamedTuple):
    status: int  # negative after a signal
    output: str

    @property
    def diagnostics(self) -> list[str]:
        return [line for line in self.output.splitlines() if _DIAGNOSTIC.match(line)]

    @property
    def signal_name(self) -> str | None:
        return signal.strsignal(-self.status) if self.status < 0 else None


def find_nvlink(installation: Installation) -> str:
    """nvcc may be a script. Its library folders, spelled `BIN/../lib`, show where the real programs are."""
    homes = [folder.partition("/../")[0] for folder in installation.folders]
    homes.append(os.path.dirname(os.path.realpath(installation.toolkit.nvcc)))
    if not (nvlink := installations.on_path("nvlink", os.pathsep.join(homes))):
        raise LinkScopeError(f"there is no nvlink beside {installation.toolkit.nvcc}")
    return nvlink


def nvvm_folder(nvlink: str) -> str:
    """Where the library for link-time optimisation is."""
    return f"{os.path.dirname(nvlink)}/../nvvm"


def run_nvlink(command: list[str], folder: str, library_path: list[str], cancel: threading.Event) -> NvlinkExit:
    """It writes only in `folder`, and does not outlive this call."""
    environment = {
        **os.environ,
        "TMPDIR": folder,
        "LIBRARY_PATH": ":".join(library_path),
        "PATH": os.pathsep.join((os.path.dirname(command[0]), os.environ.get("PATH", ""))),  # for ptxas
    }
    with ExitStack() as stack:
        with signals_postponed():
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # so that the ptxas which it starts can be stopped with it
            )
            stack.enter_context(process)
            stack.callback(_kill_if_running, process)
        while not cancel.is_set():
            with suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=_POLL_SECONDS)
                return NvlinkExit(process.returncode, os.fsdecode(output))
        raise LinkScopeError("cancelled")


def _kill_if_running(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def why_no_verdict(ending: NvlinkExit, nvlink: str, expects_crash: bool) -> str | None:
    """None if nvlink judged the link. `expects_crash` is for the overflow of constants that makes it die of SIGFPE."""
    if ending.status == 0 or (expects_crash and ending.status == -signal.SIGFPE):
        return None
    if ending.signal_name:
        return f"nvlink was killed by a signal: {ending.signal_name}"
    # An LTO library that is there but does not load has run out of memory.
    has_lto_library = os.path.exists(f"{nvvm_folder(nvlink)}/lib64/libnvvm.so")
    for line in ending.output.splitlines():
        if _MACHINE_TROUBLE.search(line) or (has_lto_library and _LTO_LIBRARY_NOT_LOADED in line):
            return f"nvlink could not finish: {' '.join(line.split())}"
    if not ending.diagnostics:
        return f"nvlink ended with status {ending.status}, and named no error in the link"
    return None
