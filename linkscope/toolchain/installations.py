"""The release and the library folders of a CUDA toolkit.

Only the nvcc that the user names or has on PATH is ever run. One that a build folder or a log names is looked around.
"""

from __future__ import annotations

import os
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.model.links import Toolkit
from linkscope.store.cache import cache_path
from linkscope.store.small_files import optional_text, read_bytes, write_atomically

FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_PATIENCE_SECONDS = 10
_VERSION_FILES = (
    ("version.json", r'"cuda_nvcc"[^}]*?"version"\s*:\s*"(\d{1,2})\.(\d{1,2})'),
    ("version.json", r'"version"\s*:\s*"(\d{1,2})\.(\d{1,2})'),
    ("version.txt", r"CUDA Version (\d{1,2})\.(\d{1,2})"),
    ("{target}/include/cuda.h", r"#define\s+CUDA_VERSION\s+(\d{1,2})0(\d)0\b"),
)


class Installation(NamedTuple):
    toolkit: Toolkit = Toolkit()
    folders: tuple[str, ...] = ()  # as nvcc spells them for nvlink


def release_in(text: str, pattern: str = r"(\d{1,2})\.(\d{1,2})") -> tuple[int, int] | None:
    found = re.search(pattern, text)
    return (int(found[1]), int(found[2])) if found else None


def on_path(name: str = "nvcc", search_path: str | None = None) -> str:
    folders = (os.environ.get("PATH", "") if search_path is None else search_path).split(os.pathsep)
    # A relative entry would find a program in the build folder.
    candidates = (os.path.join(folder, name) for folder in folders if os.path.isabs(folder))
    return next((path for path in candidates if os.access(path, os.X_OK) and not os.path.isdir(path)), "")


def users_installation(search_path: str | None = None) -> Installation:
    nvcc = on_path("nvcc", search_path)
    return ask(nvcc, "from the nvcc on PATH") if nvcc else Installation()


def look_around(nvcc: str) -> Installation:
    """What the files around an nvcc tell, and failing those its path."""
    here = os.path.dirname(os.path.realpath(nvcc) if os.path.islink(nvcc) else nvcc)
    top = f"{here}/.."
    architecture = os.uname().machine.replace("aarch64", "sbsa")
    target = f"{top}/targets/{architecture}-linux"
    if not os.path.isdir(target):
        target = top
    libraries = [path for name in ("lib64", "lib/x64", "lib") if os.path.isdir(path := f"{target}/{name}")]
    folders = (f"{libraries[0]}/stubs", libraries[0]) if libraries else ()
    for name, pattern in _VERSION_FILES:
        with suppress(LinkScopeError):
            head = read_bytes(os.path.join(top, name.format(target=os.path.abspath(target))), 1 << 16, head=True)
            if release := release_in(os.fsdecode(head), pattern):
                return Installation(Toolkit(release, "from the toolkit's files", nvcc), folders)
    return Installation(judged_by_path(nvcc), folders)


def judged_by_path(nvcc: str) -> Toolkit:
    release = release_in(nvcc, r"(?i)cuda[-_/\\]v?(\d{1,2})\.(\d)(?!\d)")
    return Toolkit(release, "from the path of nvcc" if release else "", nvcc)


def ask(nvcc: str, source: str) -> Installation:
    """Run a trusted nvcc with -dryrun, unless its answer is cached."""
    cache = cache_path(f"nvcc-{zlib.crc32(os.fsencode(nvcc)):08x}")
    stamp, _, answer = optional_text(cache).partition("\n")
    if stamp != _stamp(nvcc, answer):
        answer = _dry_run(nvcc)
        if _release_of(answer):
            with suppress(OSError):
                os.makedirs(os.path.dirname(cache), 0o700, exist_ok=True)
                write_atomically(cache, f"{_stamp(nvcc, answer)}\n{answer}")
    if not (release := _release_of(answer)):
        return look_around(nvcc)
    folders = re.findall(r'"-L([^"]+)"|-L(\S+)', "".join(re.findall(r"(?m)^#\$ LIBRARIES=.*", answer)[-1:]))
    return Installation(Toolkit(release, source, nvcc), tuple(quoted or bare for quoted, bare in folders))


def _release_of(answer: str) -> tuple[int, int] | None:
    return release_in(answer, r"VER_MAJOR__=(\d{1,3}) -D__CUDACC_VER_MINOR__=(\d{1,3})")


def _stamp(nvcc: str, answer: str) -> str:
    """Changes with the program. That may be a script, so the nvcc behind it and what could steer it count too."""
    facts: list[object] = [nvcc, os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH")]
    for path in (nvcc, *(f"{here}/nvcc" for here in re.findall(r"(?m)^#\$ _HERE_=(.*)", answer))):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            facts += [status.st_ino, status.st_size, status.st_mtime_ns]
    return ascii(facts)


def _dry_run(nvcc: str) -> str:
    import subprocess

    try:
        printed = subprocess.run(
            [nvcc, "-dryrun", "-dlink", "probe.o"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            env={name: value for name, value in os.environ.items() if name not in (*FLAG_VARIABLES, "LIBRARIES")},
        ).stderr
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    wanted = r"(?m)^#\$ (?:_HERE_|LIBRARIES)=.*|VER_MAJOR__=\d+ -D__CUDACC_VER_MINOR__=\d+"
    return "\n".join(re.findall(wanted, os.fsdecode(printed)))
