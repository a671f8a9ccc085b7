"""Which targets nvcc runs nvlink for, and in which order."""

from __future__ import annotations

import re
from collections.abc import Sequence

from linkscope.builds.commands.context import RefusedError

_TARGET = re.compile(r"(sm|compute|lto)_(\d{2,3})([af]?)")
_KEYWORD = re.compile(r'(?:[^,\["]+|\[[^\[\]]*\]?|"[^"]*"?)+')
_SETS = ("all", "all-major", "native")


def link_targets(arch: str, codes: Sequence[str], gencodes: Sequence[str]) -> tuple[tuple[str, ...], bool]:
    """The targets, and whether nvlink is told to name the target in its messages.

    nvcc keeps one list per virtual architecture, in order of first mention, and links each list from its end.
    """
    lists: dict[str, list[str]] = {}
    if codes and not arch:
        raise RefusedError("-arch option not specified")
    if codes:
        lists[arch] = _checked(arch, codes)
    elif arch in _SETS:
        lists[arch] = [arch]
    elif arch:
        lists["compute_" + "".join(_parts(arch)[1:])] = [arch]
    for gencode in gencodes:
        virtual, listed = _read_gencode(gencode)
        lists.setdefault(virtual, []).extend(reversed(_checked(virtual, listed)))
    ordered = dict.fromkeys(target for listed in lists.values() for target in reversed(dict.fromkeys(listed)))
    mentions = sum(_is_real(target) for listed in lists.values() for target in listed)
    return tuple(filter(_is_real, ordered)) or tuple(ordered), mentions > 1 or arch in ("all", "all-major")


def _is_real(target: str) -> bool:
    return not target.startswith(("compute_", "lto_"))


def _read_gencode(gencode: str) -> tuple[str, list[str]]:
    values: dict[str, str] = {}
    for part in _KEYWORD.findall(gencode):
        keyword, equals, value = part.replace('"', "").partition("=")
        if not equals or keyword not in ("arch", "code"):
            raise RefusedError(f"'{part}' is not in 'keyword=value' format")
        if keyword in values:
            raise RefusedError(f"redefinition of keyword '{keyword}'")
        values[keyword] = value.strip("[]")
    for keyword in ("arch", "code"):
        if keyword not in values:
            raise RefusedError(f"Option '--generate-code {gencode}', missing {keyword}")
    return values["arch"], [code.strip() for code in values["code"].split(",") if code]


def _checked(virtual: str, codes: Sequence[str]) -> list[str]:
    kind, number, suffix = _parts(virtual)
    if kind != "compute":
        raise RefusedError(f"Value of -arch option ('{virtual}') must be a virtual code architecture")
    for code in codes:
        code_kind, code_number, code_suffix = _parts(code)
        too_old = int(code_number) < int(number)
        if too_old or (code_kind == "compute" and code_number != number) or (suffix == "a" and code_suffix != "a"):
            raise RefusedError(f"Incompatible code generation requested: arch='{virtual}', code='{code}'")
    return list(codes)


def _parts(target: str) -> tuple[str, ...]:
    if found := _TARGET.fullmatch(target):
        return found.groups()
    raise RefusedError(f"Unsupported gpu architecture '{target}'")
