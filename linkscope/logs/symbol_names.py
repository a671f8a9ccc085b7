"""What one symbol's name tells."""

from __future__ import annotations

import re

from linkscope.formats import names

_MEANINGS = (
    (
        names.REGISTRATION,
        "Each object with relocatable device code calls such a function, and only a device link's output defines it. "
        "If it is undefined, the device link is missing, is stale or was not given this object.",
    ),
    (
        names.FATBIN_WRAPPER,
        "Each object with relocatable device code defines such a symbol, and a device link's output refers to it. "
        "If it is undefined, the host link lacks that object or the device link is stale.",
    ),
    ("__nv_static_", "It is `static` or in an unnamed namespace, so nvcc made its name unique to its file."),
)


def meaning_of(symbol: str) -> tuple[str, str] | None:
    """The readable name and a remark, or None if the text is no name that can be decoded."""
    name = names.readable(symbol)
    if name == symbol and names.is_too_long(symbol):
        return symbol, "It is left mangled, because it could be far too long to read."
    if name == symbol:
        fortran = names.fortran_meaning(symbol)
        return (fortran, "This holds if nvfortran or nvc++ made the name.") if fortran else None
    if names.numbered_owner(symbol):
        return name, "The compiler made this data and numbered it. The number can differ from file to file."
    return name, next((remark for prefix, remark in _MEANINGS if symbol.startswith(prefix)), "")


def symbols_in(text: str) -> list[str]:
    """The words of a text that is nothing but names, without the quotes that come along when one is copied."""
    words = [word.strip("'\"`,") for word in text[: 1 << 20].split()]
    return words if all(re.fullmatch(r"[\w$.?@<>-]+", word) and meaning_of(word) for word in words) else []
