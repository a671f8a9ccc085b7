"""The release and the library folders of a CUDA toolkit.

Only an nvcc that the user names or has on PATH is run. One that only a build folder or a log names is never run: its
release is read from the files beside it.
"""

from __future__ import annotations

import errno
import os
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.model.links import Toolkit
from linkscope.store.cache import cache_path
from linkscope.store.small_files import optional_text, raise_if_machine_trouble, read_head, write_atomically

FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
DRY_RUN_SECONDS = 10

_VERSION_WITHIN_BYTES = 1 << 16
_RELEASE_MACROS = r"VER_MAJOR__=(\d{1,3}) -D__CUDACC_VER_MINOR__=(\d{1,3})"
_USEFUL_OUTPUT = rf"(?m)^#\$ (?:_HERE_|LIBRARIES)=.*|{_RELEASE_MACROS}"
# What nvcc, its host compiler, the loader and the shell print when they run short of processes, memory or files.
_SHORTAGE = (
    r"Resource temporarily unavailable|Cannot fork|Cannot allocate memory|[Oo]ut of memory|memory exhausted"
    r"|failed to map segment|Too many open files|Error 24|Killed|Segmentation fault"
    # A host compiler that is missing or fails says so first. Alone, this line means that nvcc could not fork.
    r"|\Anvcc fatal +: Failed to preprocess host compiler properties"
)
_SHELL_STATUSES_OF_SIGNALS = range(129, 160)  # a wrapper script passes on 128 plus the signal's number


class Installation(NamedTuple):
    toolkit: Toolkit = Toolkit()
    folders: tuple[str, ...] = ()  # its library folders, as nvcc spells them for nvlink


def release_in(text: str, pattern: str = r"(\d{1,2})\.(\d{1,2})") -> tuple[int, int] | None:
    found = re.search(pattern, text)
    return (int(found[1]), int(found[2])) if found else None


def on_path(name: str = "nvcc", search_path: str | None = None) -> str:
    """The program's path, or empty. Relative entries of PATH are skipped: they could find one in a build folder."""
    if search_path is None:
        search_path = os.environ.get("PATH", "")
    for folder in search_path.split(os.pathsep):
        path = os.path.join(folder, name)
        if os.path.isabs(folder) and os.access(path, os.X_OK) and not os.path.isdir(path):
            return path
    return ""


def users_installation(search_path: str | None = None) -> Installation:
    nvcc = on_path("nvcc", search_path)
    return ask(nvcc, "from the nvcc on PATH") if nvcc else Installation()


def judged_by_files(nvcc: str) -> Installation:
    """What the files around an nvcc say, without running it. If they name no release, its path may."""
    bin_folder = os.path.dirname(os.path.realpath(nvcc) if os.path.islink(nvcc) else nvcc)
    top = f"{bin_folder}/.."
    processor = os.uname().machine.replace("aarch64", "sbsa")
    target_folder = f"{top}/targets/{processor}-linux"
    if not os.path.isdir(target_folder):
        target_folder = top
    release = _release_in_files(top, target_folder)
    toolkit = Toolkit(release, "from the toolkit's files", nvcc) if release else judged_by_path(nvcc)
    return Installation(toolkit, _library_folders_in(target_folder))


def _release_in_files(top: str, target_folder: str) -> tuple[int, int] | None:
    places = (
        (f"{top}/version.json", r'"cuda_nvcc"[^}]*?"version"\s*:\s*"(\d{1,2})\.(\d{1,2})'),
        (f"{top}/version.json", r'"version"\s*:\s*"(\d{1,2})\.(\d{1,2})'),
        (f"{top}/version.txt", r"CUDA Version (\d{1,2})\.(\d{1,2})"),
        (os.path.abspath(f"{target_folder}/include/cuda.h"), r"#define\s+CUDA_VERSION\s+(\d{1,2})0(\d)0\b"),
    )
    for path, pattern in places:
        with suppress(LinkScopeError):
            if release := release_in(os.fsdecode(read_head(path, _VERSION_WITHIN_BYTES)), pattern):
                return release
    return None


def _library_folders_in(target_folder: str) -> tuple[str, ...]:
    for name in ("lib64", "lib/x64", "lib"):
        folder = f"{target_folder}/{name}"
        if os.path.isdir(folder):
            return (f"{folder}/stubs", folder)
    return ()


def judged_by_path(nvcc: str) -> Toolkit:
    release = release_in(nvcc, r"(?i)cuda[-_/\\]v?(\d{1,2})\.(\d)(?!\d)")
    return Toolkit(release, "from the path of nvcc" if release else "", nvcc)


def ask(nvcc: str, source: str) -> Installation:
    """Run a trusted nvcc with -dryrun, unless its answer is cached. Trouble on the machine raises OSError."""
    try:
        answer = _cached_dry_run(nvcc)
    except _NoAnswerError:
        installation = judged_by_files(nvcc)
        if not installation.folders:
            raise
        return installation
    release = release_in(answer, _RELEASE_MACROS)
    if not release:
        return judged_by_files(nvcc)
    return Installation(Toolkit(release, source, nvcc), _library_folders_named(answer))


class _NoAnswerError(OSError):
    """nvcc is too slow, or has nowhere to write. That can last for good, so the toolkit's files may stand in."""


def _library_folders_named(answer: str) -> tuple[str, ...]:
    settings = re.findall(r"(?m)^#\$ LIBRARIES=.*", answer)
    if not settings:
        return ()
    return tuple(quoted or bare for quoted, bare in re.findall(r'"-L([^"]+)"|-L(\S+)', settings[-1]))


def _cached_dry_run(nvcc: str) -> str:
    cache = cache_path(f"nvcc-{zlib.crc32(os.fsencode(nvcc)):08x}")
    stamp, _, answer = optional_text(cache).partition("\n")
    if stamp == _stamp(nvcc, answer):
        return answer
    answer = _dry_run(nvcc)
    if release_in(answer, _RELEASE_MACROS):
        with suppress(OSError):  # without the cache, the next run only takes longer
            os.makedirs(os.path.dirname(cache), 0o700, exist_ok=True)
            write_atomically(cache, f"{_stamp(nvcc, answer)}\n{answer}")
    return answer


def _stamp(nvcc: str, answer: str) -> str:
    """Changes when nvcc does. It may be a wrapper script, so the real nvcc and the variables that choose it count."""
    facts: list[object] = [nvcc, os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    real_programs = [f"{folder}/nvcc" for folder in re.findall(r"(?m)^#\$ _HERE_=(.*)", answer)]
    for path in (nvcc, *real_programs):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            facts += [status.st_ino, status.st_size, status.st_mtime_ns]
    return ascii(facts)


def _dry_run(nvcc: str) -> str:
    """The parts of nvcc's output that describe the toolkit. Empty if this nvcc is missing or broken."""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in (*FLAG_VARIABLES, "LIBRARIES")}
    environment["LC_ALL"] = "C"  # `_SHORTAGE` is in English
    try:
        run = subprocess.run(
            [nvcc, "-dryrun", "-dlink", "probe.o"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=DRY_RUN_SECONDS,
            env=environment,
        )
    except subprocess.TimeoutExpired as error:
        raise _NoAnswerError(errno.ETIMEDOUT, f"-dryrun gave no answer in {DRY_RUN_SECONDS} seconds", nvcc) from error
    except OSError as error:
        error.filename = nvcc
        raise_if_machine_trouble(error)
        return ""
    except ValueError:  # not a possible file name
        return ""
    printed = os.fsdecode(run.stderr)
    if run.returncode != 0:
        _raise_if_machine_stopped(nvcc, run.returncode, printed)
    return "\n".join(found[0] for found in re.finditer(_USEFUL_OUTPUT, printed))


def _raise_if_machine_stopped(nvcc: str, status: int, printed: str) -> None:
    was_killed = status < 0 or status in _SHELL_STATUSES_OF_SIGNALS
    if was_killed or re.search(_SHORTAGE, printed):
        raise OSError(errno.ECHILD, "-dryrun failed, probably for lack of memory, processes or open files", nvcc)
    if "Could not open output file" in printed:
        raise _NoAnswerError(errno.EIO, "-dryrun cannot write to the temporary folder", nvcc)
