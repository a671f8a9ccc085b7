"""Which linker a compiler would run, and where that looks for libraries by itself."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from linkscope.model.host_options import Linker
from linkscope.store import scan
from linkscope.store.small_files import optional_text
from linkscope.toolchain import dry_runs
from linkscope.toolchain.dry_runs import NoAnswerError, ToolQuestion
from linkscope.toolchain.programs import on_path, trusted

_BY_VERSION_TEXT = {"mold": Linker.MOLD, "LLD": Linker.LLD, "GNU gold": Linker.GOLD, "GNU ld": Linker.BFD}
_BY_FILE_NAME = {"mold": Linker.MOLD, "lld": Linker.LLD, "gold": Linker.GOLD}
_USUAL_FOLDERS = ("/usr/local/lib64", "/lib64", "/usr/lib64", "/usr/local/lib", "/lib", "/usr/lib")
_DEEPEST_INCLUDE = 4


class HostLinker(NamedTuple):
    kind: Linker
    release: int = 0
    folders: tuple[str, ...] = ()  # a leading `=` stands for the sysroot
    exists: bool = True


def find_linker(name: str, program_folders: Sequence[str], environment: Mapping[str, str]) -> HostLinker:
    if environment.get("MOLD_PATH"):  # set by `mold -run`, which puts mold in the place of any linker
        name = environment["MOLD_PATH"]
    search_path = environment.get("PATH", "")
    path = name if "/" in name else on_path(name, os.pathsep.join((*program_folders, search_path)))
    if (program := trusted(path, search_path)) and (linker := _ask(program, environment)):
        return linker
    real_name = os.path.basename(os.path.realpath(path) if path else name)
    kind = next((kind for part, kind in _BY_FILE_NAME.items() if part in real_name), Linker.BFD)
    return HostLinker(kind, folders=_USUAL_FOLDERS if kind is Linker.BFD else (), exists=os.path.isfile(path))


def _ask(program: str, environment: Mapping[str, str]) -> HostLinker | None:
    """GNU ld names its folders under --verbose. The others have none, and stop at --version."""
    with suppress(NoAnswerError):
        version = dry_runs.ask(ToolQuestion((program, "--version"), environment)).printed.partition("\n")[0]
        for text, kind in _BY_VERSION_TEXT.items():
            if release := re.search(rf"{text}\D*(\d{{1,4}})", version):
                if kind is not Linker.BFD:
                    return HostLinker(kind, int(release[1]))
                script = dry_runs.ask(ToolQuestion((program, "--verbose"), environment)).printed
                return HostLinker(kind, int(release[1]), tuple(re.findall(r'SEARCH_DIR\("([^"]+)"\)', script)))
    return None


@lru_cache(maxsize=8)
def loader_folders(sysroot: str) -> tuple[str, ...]:
    """The folders in ld.so.conf."""
    return tuple(_folders_in(f"{sysroot}/etc/ld.so.conf", sysroot, depth=0))


def _folders_in(path: str, sysroot: str, depth: int) -> Iterator[str]:
    for line in optional_text(path).splitlines():
        first, _, rest = line.partition("#")[0].strip().partition(" ")
        if first.startswith("/"):
            yield sysroot + first
        elif first == "include" and depth < _DEEPEST_INCLUDE:
            from fnmatch import filter as matching

            pattern = rest.strip()
            folder, name = os.path.split(sysroot + pattern if os.path.isabs(pattern) else f"{sysroot}/etc/{pattern}")
            for included in sorted(matching(scan.names_in(folder), name)):
                yield from _folders_in(os.path.join(folder, included), sysroot, depth + 1)
