"""What one symbol's name tells."""

from __future__ import annotations

from typing import NamedTuple

from linkscope.formats import names
from linkscope.regex import regex

_LONGEST_LIST_OF_NAMES = 1 << 20
_NAME = regex(r"[\w$.?@<>-]+")
_REMARK_BY_PREFIX = {
    names.REGISTRATION: (
        "Each object with relocatable device code calls such a function, and only a device link's output defines it. "
        "If it is undefined, the device link is missing, is stale or was not given this object."
    ),
    names.FATBIN_WRAPPER: (
        "Each object with relocatable device code defines such a symbol, and a device link's output refers to it. "
        "If it is undefined, the host link lacks that object or the device link is stale."
    ),
    "__nv_static_": "It is `static` or in an unnamed namespace, so nvcc made its name unique to its file.",
}


class SymbolMeaning(NamedTuple):
    name: str
    remark: str = ""


def meaning_of(symbol: str) -> SymbolMeaning | None:
    """None if the text is no name that can be decoded."""
    name = names.readable(symbol)
    if name == symbol:
        return _meaning_without_demangling(symbol)
    if names.numbered_owner(symbol):
        remark = "The compiler made this data and numbered it. The number can differ from file to file."
        return SymbolMeaning(name, remark)
    for prefix, remark in _REMARK_BY_PREFIX.items():
        if symbol.startswith(prefix):
            return SymbolMeaning(name, remark)
    return SymbolMeaning(name)


def _meaning_without_demangling(symbol: str) -> SymbolMeaning | None:
    if names.is_too_long(symbol):
        return SymbolMeaning(symbol, "It is left mangled, because it could be far too long to read.")
    if fortran_name := names.fortran_meaning(symbol):
        return SymbolMeaning(fortran_name, "This holds if nvfortran or nvc++ made the name.")
    return None


def symbols_in(text: str) -> list[str]:
    """The words of a text that is nothing but names, without the quotes that come along when one is copied."""
    words = [word.strip("'\"`,") for word in text[:_LONGEST_LIST_OF_NAMES].split()]
    return words if all(_NAME.fullmatch(word) and meaning_of(word) for word in words) else []
