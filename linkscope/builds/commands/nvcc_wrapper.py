"""Kokkos's nvcc_wrapper, which takes a C++ compiler's arguments and sorts them for nvcc."""

from __future__ import annotations

import re
from collections.abc import Sequence

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.nvcc import parse_nvcc
from linkscope.builds.commands.nvidia_options import NVCC
from linkscope.model.links import Link
from linkscope.toolchain.installations import Installation

_OWN_SWITCHES = ("--show", "--remove-duplicate-link-files", "--host-only", "--nvcc-only", "--verbose")
_FOR_LINKER = re.compile(r"^@|\.so(?:\.\d+)+$|\.dylib$")  # files that nvcc would refuse
_FOR_HOST_COMPILER = re.compile(r"-(?:Werror|O[a-z]|std=gnu|-?time|t[a-z]).*")  # although nvcc has options like these
_TOUCHES_ITS_VALUE = re.compile(r"-[lLIDUO]")


def parse_nvcc_wrapper(words: Sequence[str], context: Context, installation: Installation) -> Link:
    link = parse_nvcc(["nvcc", *_nvcc_arguments(words[1:])], context, installation)
    if link.device and not link.device.targets:
        return link._replace(doubts=(*link.doubts, "nvcc_wrapper adds a default -arch that is written in the script"))
    return link


def _nvcc_arguments(arguments: Sequence[str]) -> list[str]:
    options: list[str] = []
    files: list[str] = []
    rest = iter(arguments)
    for word in rest:
        if word in _OWN_SWITCHES:
            continue
        known = NVCC.get(word.partition("=")[0])
        if word.startswith("-Wl,"):
            options += ["-Xlinker", word.removeprefix("-Wl,")]
        elif _FOR_LINKER.search(word):
            options += ["-Xlinker", word]
        elif not word.startswith("-"):
            files.append(word)
        elif _FOR_HOST_COMPILER.fullmatch(word) or not (known or _TOUCHES_ITS_VALUE.match(word)):
            options += ["-Xcompiler", word.replace(",", "\\,")]
        elif known and known.takes_value and "=" not in word:
            options += [word, next(rest, "")]
        else:
            options.append(word)
    if "--remove-duplicate-link-files" in arguments:
        files = _last_of_each(files)
    return options + files


def _last_of_each(files: list[str]) -> list[str]:
    from_the_end = dict.fromkeys(reversed(files))
    return list(reversed(from_the_end))
