"""What CMake records whatever the generator: where the build was, and with which toolkit."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from linkscope.builds import paths
from linkscope.model.links import Toolkit
from linkscope.store.small_files import optional_text
from linkscope.toolchain import installations

CACHE = "CMakeCache.txt"

_TARGET_FOLDER = re.compile(r"CMakeFiles/([^/]+)\.dir(?:/|$)")
_CACHE_ENTRY = re.compile(r"^(CMAKE_(?:CACHE\w+|HOME_DIRECTORY|GENERATOR))(?::\w+)?=([^\r\n]*)", re.M)


class Setup(NamedTuple):
    """What is known of a build as a whole."""

    system: str
    source_root: str = ""
    moves: paths.Moves = ()
    installation: installations.Installation | None = None


def read_setup(root: str) -> Setup:
    cache = dict(_CACHE_ENTRY.findall(optional_text(os.path.join(root, CACHE))))
    source = cache.get("CMAKE_HOME_DIRECTORY", "")
    moves = moves_of(cache.get("CMAKE_CACHEFILE_DIR", ""), root, source, "CMakeLists.txt")
    version = ".".join(cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
    return Setup("CMake", paths.rebase(source, moves), moves, _installation(root, version, moves))


def moves_of(old_root: str, root: str, old_source: str, project_file: str) -> paths.Moves:
    """The sources moved along with the build if they are found in the same place relative to it."""
    if not os.path.isabs(old_root) or old_root == root:
        return ()
    if os.path.isabs(old_source):
        source = os.path.normpath(os.path.join(root, os.path.relpath(old_source, old_root)))
        if source != old_source and os.path.isfile(os.path.join(source, project_file)):
            return (old_root, root), (old_source, source)
    return ((old_root, root),)


def target_in(path: str) -> str:
    found = _TARGET_FOLDER.findall(path)
    return found[-1] if found else ""


def _installation(root: str, version: str, moves: paths.Moves) -> installations.Installation | None:
    text = optional_text(os.path.join(root, "CMakeFiles", version, "CMakeCUDACompiler.cmake"))
    facts = dict(re.findall(r'(?m)^set\(CMAKE_CUDA_(\w+) "([^"\0]*)"\)', text))
    is_nvcc = facts.get("COMPILER_ID") == "NVIDIA"
    release = installations.release_in(
        facts.get("COMPILER_TOOLKIT_VERSION") or facts.get("COMPILER_VERSION", "") * is_nvcc
    )
    if not release:
        return None
    nvcc = facts.get("COMPILER", "") if is_nvcc else os.path.join(facts.get("COMPILER_TOOLKIT_ROOT", ""), "bin/nvcc")
    folders = tuple(filter(None, facts.get("HOST_IMPLICIT_LINK_DIRECTORIES", "").split(";")))
    return installations.Installation(Toolkit(release, "from CMake's records", paths.rebase(nvcc, moves)), folders)
