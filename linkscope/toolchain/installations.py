"""The release and the library folders of a CUDA toolkit.

Only an nvcc that the user names or has on PATH is run. One that only a build folder or a log names is never run: its
release is read from the files beside it.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.model.links import Toolkit
from linkscope.store.small_files import read_head
from linkscope.toolchain import dry_runs
from linkscope.toolchain.dry_runs import NoAnswerError, ToolQuestion
from linkscope.toolchain.programs import on_path

FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")

_VERSION_WITHIN_BYTES = 1 << 16
_RELEASE_MACROS = r"VER_MAJOR__=(\d{1,3}) -D__CUDACC_VER_MINOR__=(\d{1,3})"
_REAL_NVCC_FOLDER = r"(?m)^#\$ _HERE_=(.*)"  # the nvcc that is asked may be a wrapper script


class Installation(NamedTuple):
    toolkit: Toolkit = Toolkit()
    folders: tuple[str, ...] = ()  # its library folders, as nvcc spells them for nvlink


def release_in(text: str, pattern: str = r"(\d{1,2})\.(\d{1,2})") -> tuple[int, int] | None:
    found = re.search(pattern, text)
    return (int(found[1]), int(found[2])) if found else None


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
    """Learn from the dry run of a trusted nvcc. Trouble on the machine raises OSError."""
    environment = {name: value for name, value in os.environ.items() if name not in (*FLAG_VARIABLES, "LIBRARIES")}
    command = (nvcc, "-dryrun", "-dlink", dry_runs.PROBE_OBJECT)
    try:
        printed = dry_runs.ask(ToolQuestion(command, environment, "CUDA_HOME|CUDA_PATH", _REAL_NVCC_FOLDER)).printed
    except NoAnswerError:
        installation = judged_by_files(nvcc)
        if not installation.folders:
            raise
        return installation
    release = release_in(printed, _RELEASE_MACROS)
    if not release:
        return judged_by_files(nvcc)
    return Installation(Toolkit(release, source, nvcc), _library_folders_named(printed))


def _library_folders_named(answer: str) -> tuple[str, ...]:
    settings = re.findall(r"(?m)^#\$ LIBRARIES=.*", answer)
    if not settings:
        return ()
    return tuple(quoted or bare for quoted, bare in re.findall(r'"-L([^"]+)"|-L(\S+)', settings[-1]))
