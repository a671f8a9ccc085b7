"""Kokkos's nvcc_wrapper, which takes a C++ compiler's arguments and sorts them for nvcc."""

from __future__ import annotations

import re
from collections.abc import Sequence

from linkscope.builds.commands.nvidia_options import NVCC

_OWN_SWITCHES = ("--show", "--remove-duplicate-link-files", "--host-only", "--nvcc-only", "--verbose")
_FOR_HOST_COMPILER = re.compile(r"-(?:Werror|O[a-z]|std=gnu|-?time|t[a-z]).*")


def nvcc_words(words: Sequence[str]) -> list[str]:
    """The arguments that the wrapper hands to nvcc."""
    passed: list[str] = []
    files: list[str] = []
    rest = iter(words)
    for word in rest:
        name, takes_value = NVCC.spellings.get(word.partition("=")[0], ("", False))
        if word in _OWN_SWITCHES:
            continue
        if word.startswith("-Wl,"):
            passed += ["-Xlinker", word[4:]]
        elif word.startswith("@") or re.search(r"\.so(?:\.\d+)+$|\.dylib$", word):
            passed += ["-Xlinker", word]
        elif not word.startswith("-"):
            files.append(word)
        elif _FOR_HOST_COMPILER.fullmatch(word) or not (name or re.match(r"-[lLIDUO]", word)):
            passed += ["-Xcompiler", word.replace(",", "\\,")]
        else:
            passed += [word, next(rest, "")] if takes_value and "=" not in word else [word]
    if "--remove-duplicate-link-files" in words:
        files = list(dict.fromkeys(reversed(files)))[::-1]
    return passed + files
