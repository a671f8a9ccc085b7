"""What CMake records whatever the generator: where the build was, and with which toolkit."""

from __future__ import annotations

import os
import re

from linkscope.builds import paths
from linkscope.builds.systems.build_info import BuildInfo, find_moves
from linkscope.model.links import Toolkit
from linkscope.regex import regex
from linkscope.store.small_files import optional_text
from linkscope.toolchain.host_compilers import HostRuntime
from linkscope.toolchain.installations import Installation, release_in

CACHE = "CMakeCache.txt"

_TARGET_FOLDER = regex(r"CMakeFiles/([^/]+)\.dir(?:/|$)")
_SHORT_TARGET_FOLDER = regex(r"(?:^|/)\.o/[0-9a-f]{8}(?=/|$)")  # with CMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT
_CACHE_ENTRY = regex(r"^(CMAKE_(?:CACHE\w+|HOME_DIRECTORY))(?::\w+)?=([^\r\n]*)", re.M)
_LANGUAGES = ("CUDA", "C", "CXX", "Fortran")
_COMPILER_VARIABLE = regex(r'^set\(CMAKE_([A-Za-z]+)_(\w+) "([^"\0]*)"\)', re.M)


def read_build_info(root: str) -> BuildInfo:
    cache = dict(_CACHE_ENTRY.findall(optional_text(os.path.join(root, CACHE))))
    source_root = cache.get("CMAKE_HOME_DIRECTORY", "")
    moves = find_moves(cache.get("CMAKE_CACHEFILE_DIR", ""), root, source_root, "CMakeLists.txt")
    version = ".".join(cache.get(f"CMAKE_CACHE_{part}_VERSION", "") for part in ("MAJOR", "MINOR", "PATCH"))
    compilers = {language: _compiler_variables(f"{root}/CMakeFiles/{version}", language) for language in _LANGUAGES}
    installation = _read_installation(compilers["CUDA"], moves)
    return BuildInfo("CMake", paths.rebase(source_root, moves), moves, installation, _host_runtimes(compilers))


def target_in(path: str) -> str:
    """`app` for a path in `CMakeFiles/app.dir`, and empty for any other."""
    targets = _TARGET_FOLDER.findall(path)
    return targets[-1] if targets else ""


def below_target_folder(path: str) -> str:
    """`Debug/a.o` for `CMakeFiles/app.dir/Debug/a.o` or `.o/0102d702/Debug/a.o`, and empty for any other path."""
    folders = [*_TARGET_FOLDER.finditer(path), *_SHORT_TARGET_FOLDER.finditer(path)]
    return path[max(folder.end() for folder in folders) :].lstrip("/") if folders else ""


def _compiler_variables(folder: str, language: str) -> dict[str, str]:
    """What CMake found out about one language's compiler, without the prefix `CMAKE_LANGUAGE_`."""
    text = optional_text(f"{folder}/CMake{language}Compiler.cmake")
    return {name: value for owner, name, value in _COMPILER_VARIABLE.findall(text) if owner == language}


def _host_runtimes(compilers: dict[str, dict[str, str]]) -> dict[str, HostRuntime]:
    """For CUDA, CMake links with nvcc's host compiler, and writes the toolkit's libraries on the line."""
    runtimes = {}
    for language, variables in compilers.items():
        compiler = variables.get("HOST_LINK_LAUNCHER" if language == "CUDA" else "COMPILER")
        libraries = _items(variables.get("IMPLICIT_LINK_LIBRARIES", ""))
        if compiler and libraries:
            runtimes[compiler] = HostRuntime(libraries, _items(variables.get("IMPLICIT_LINK_DIRECTORIES", "")))
    return runtimes


def _items(cmake_list: str) -> tuple[str, ...]:
    return tuple(filter(None, cmake_list.split(";")))


def _read_installation(variables: dict[str, str], moves: paths.Moves) -> Installation | None:
    version = variables.get("COMPILER_TOOLKIT_VERSION", "")
    if variables.get("COMPILER_ID") == "NVIDIA":
        version = version or variables.get("COMPILER_VERSION", "")
        nvcc = variables.get("COMPILER", "")
    else:
        nvcc = os.path.join(variables.get("COMPILER_TOOLKIT_ROOT", ""), "bin/nvcc")
    release = release_in(version)
    if not release:
        return None
    folders = _items(variables.get("HOST_IMPLICIT_LINK_DIRECTORIES", ""))
    return Installation(Toolkit(release, "from CMake's records", paths.rebase(nvcc, moves)), folders)
