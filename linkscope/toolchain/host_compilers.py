"""What a host compiler adds to a link line: start files, its own libraries, their folders and options.

Its dry run tells exactly. Where it may not be run, the line is put together from its libraries and folders, which
CMake records, and which can be told from the files around a GCC.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from linkscope.regex import regex
from linkscope.store import scan
from linkscope.toolchain import dry_runs
from linkscope.toolchain.dry_runs import PROBE_OBJECT, NoAnswerError, ToolQuestion

_VARIABLES = r"(?:LIBRARY_)?PATH|.*(?:COMPILER|MPI|FLAGS).*|(?:GCC|CRAY|PE|SPACK|NIX)_.*|LOADEDMODULES"
_NAMED_FILES = r'(/[^\s"]+(?:\.o|/collect2|/ld[.\w]*))[\s"]'
_WORD = regex(r'"((?:[^"\\]|\\.)*)"|(\S+)')

# For a compiler that cannot be asked: the options whose effect on the line is known, and those that have none.
_LIBRARIES_OF_OPTION = {"-pthread": ["-lpthread"], "-fopenmp": ["-lgomp", "-lpthread"], "-rdynamic": ["-E"]}
_WITHOUT_EFFECT = regex(
    r"-(?:[OWgJ]|std=|m(?!32|x32)|pipe|pedantic|shared$|(?:no-)?pie$|f(?!sanitize|profile|open|test-cov|xray|split-stack))"
)


class DriverLine(NamedTuple):
    """The linker's words before and after those of the user."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    linker: str = "ld"  # a path, or a name to look for in `program_folders` and then on PATH
    program_folders: tuple[str, ...] = ()


class Rejection(NamedTuple):
    message: str


class HostRuntime(NamedTuple):
    """The libraries that one compiler adds to every link, and where it looks for them."""

    libraries: tuple[str, ...]  # names for -l, or paths
    folders: tuple[str, ...]

    @property
    def is_installed(self) -> bool:
        """Whether this very release of GCC is here. Some of the other folders never exist."""
        return all(os.path.isdir(folder) for folder in self.folders if "gcc/" in folder)


def ask_compiler(program: str, options: Sequence[str], environment: Mapping[str, str]) -> DriverLine | Rejection | None:
    """None if it has no dry run that we understand."""
    try:
        answer = dry_runs.ask(
            ToolQuestion((program, "-###", *options, PROBE_OBJECT), environment, _VARIABLES, _NAMED_FILES)
        )
    except NoAnswerError:
        return None
    if error := re.search(r"(?m)^\S+: (?:fatal )?error: (.*)", answer.printed):
        return Rejection(error[1])
    return _line_in(answer.printed) if answer.succeeded else None


@lru_cache(maxsize=64)
def _line_in(printed: str) -> DriverLine | None:
    """The dry run prints each command on a line that starts with a space. The last with our object is the link."""
    commands = [_words_of(line) for line in printed.splitlines() if line.startswith(" ") and PROBE_OBJECT in line]
    if not commands or PROBE_OBJECT not in commands[-1]:
        return None
    linker, *words = commands[-1]
    if "--" in words:  # a wrapper for offloading, whose own options come first
        wrapped = [word.partition("=")[2] for word in words if word.startswith("--linker-path=")]
        linker, words = wrapped[-1] if wrapped else "ld", words[words.index("--") + 1 :]
    if os.path.basename(linker) == "collect2":
        linker = linker_chosen_by(words)
    program_folders = "".join(re.findall(r"(?m)^COMPILER_PATH=(.*)", printed)[-1:]).split(":")
    position = words.index(PROBE_OBJECT)
    return DriverLine(tuple(words[:position]), tuple(words[position + 1 :]), linker, tuple(program_folders))


def _words_of(line: str) -> list[str]:
    return [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in _WORD.findall(line)]


def linker_chosen_by(options: Sequence[str]) -> str:
    linker = "ld"
    for option in options:
        name, _, value = option.partition("=")
        if name == "--ld-path" or (name == "-fuse-ld" and "/" in value):
            linker = value
        elif name == "-fuse-ld":
            linker = f"ld.{value}"
    return linker


def assumed_line(runtime: HostRuntime, options: Sequence[str]) -> DriverLine | None:
    """None unless the runtime is installed, and the effect of every option is known."""
    if not runtime.is_installed:
        return None
    if not all(option in _LIBRARIES_OF_OPTION or _WITHOUT_EFFECT.match(option) for option in options):
        return None
    # The start files of a position-independent program define and need the same as those of any other.
    first_names = ["crti.o", "crtbeginS.o"] if "-shared" in options else ["Scrt1.o", "crti.o", "crtbeginS.o"]
    first_files = [_find(name, runtime.folders) for name in first_names]
    last_files = [_find(name, runtime.folders) for name in ("crtendS.o", "crtn.o")]
    if not all(first_files + last_files):
        return None
    added = [word for option in options for word in _LIBRARIES_OF_OPTION.get(option, ())]
    libraries = [name if "/" in name else f"-l{name}" for name in runtime.libraries]
    return DriverLine(
        before=(*output_options(options), *first_files, *(f"-L{folder}" for folder in runtime.folders)),
        after=(*added, *libraries, *last_files),
        linker=linker_chosen_by(options),
    )


def output_options(options: Sequence[str]) -> list[str]:
    """Those that every compiler passes on to the linker."""
    return [option for option in options if option in ("-shared", "-pie", "-no-pie", "-static", "-r")]


def _find(name: str, folders: Sequence[str]) -> str:
    paths = (os.path.join(folder, name) for folder in folders)
    return next(filter(os.path.isfile, paths), "")


def runtime_around(program: str) -> HostRuntime | None:
    """From the files of a GCC that is installed for this processor. None for any other compiler."""
    bin_folder, name = os.path.split(os.path.realpath(program))
    is_gcc = re.fullmatch(r"(?:[\w.-]+-)?(?P<driver>gcc|[gc]\+\+|gfortran)(?:-(?P<version>[\d.]+))?", name)
    if not is_gcc or not os.path.isfile(program):
        return None
    prefix, processor = os.path.dirname(bin_folder), os.uname().machine
    own_folders = [
        f"{prefix}/{lib}/gcc/{triple}/{version}"
        for lib in ("lib", "lib64")
        for triple in scan.names_in(f"{prefix}/{lib}/gcc")
        for version in scan.names_in(f"{prefix}/{lib}/gcc/{triple}")
        if triple.startswith(processor) and is_gcc["version"] in (None, version)
    ]
    if len({os.path.realpath(folder) for folder in own_folders}) != 1:
        return None
    multiarch = f"{processor}-linux-gnu"
    others = [f"{top}/{lib}" for top in (prefix, "/usr", "") for lib in (f"lib/{multiarch}", "lib64", "lib")]
    language_libraries = {"gcc": (), "gfortran": ("gfortran", "m")}.get(is_gcc["driver"], ("stdc++", "m"))
    folders = tuple(filter(os.path.isdir, (own_folders[0], *others)))
    return HostRuntime((*language_libraries, "gcc_s", "gcc", "c", "gcc_s", "gcc"), folders)
