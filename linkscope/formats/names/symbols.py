"""A symbol as the programmer would write it, and which symbols stand for the same thing in the source.

Device names are Itanium-mangled on every host. The compilers wrap some of them in prefixes and suffixes that no
demangler accepts, so those come off first.
"""

from __future__ import annotations

import re
from functools import lru_cache

from linkscope.formats.names.demangling import UNKNOWN_PARAMETERS, demangle
from linkscope.formats.names.generated import FATBIN_WRAPPER, REGISTRATION, module_source, numbered_owner
from linkscope.formats.names.parts import without_parameters
from linkscope.regex import regex

_MOST_WRAPPERS = 8  # real names have up to three
_STATIC_PREFIX = regex(r"__nv_static_(?P<id_length>\d{1,4})_")  # a module id and `_` follow
_FUNCTION_SHARED = regex(r"\$__(?P<name>.+)__\d+")
_CLANG_STATIC = regex(r"(?P<name>.+?)(?:__intern__|\.intern\.|__static__|\.static\.)[0-9a-f]+")

_INTERNAL_SCOPE = regex(r"_INTERNAL_(?<!\w_INTERNAL_)\w+::")
_ANONYMOUS_SCOPE = regex(r"_GLOBAL__N_\w+")
_LLVM_LAMBDA = regex(r"'lambda(?P<number>\d{0,9})'(?P<parameters>\([^()]*\))")
_MSVC_KEYWORDS = regex(r"\b(?:struct|class|enum|union|__cdecl|__ptr64) ?")
_STRUCTOR = regex(r"[CD](?P<variant>[012])[EIB]")
_MOST_STRUCTORS = 16  # each costs a demangling; real names have one or two
_WORDS_NOT_IN_MANGLED_NAMES = (
    "void bool char wchar_t short int long float double signed unsigned const volatile true false operator new delete "
    "std allocator basic_string lambda anonymous namespace vtable for initializer of registration"
)


@lru_cache(maxsize=1 << 16)
def readable(symbol: str) -> str:
    """The name as a programmer would write it; the symbol itself if it cannot be read."""
    return _unwrapped(symbol, _MOST_WRAPPERS)


def are_twins(device: str, msvc: str) -> bool:
    """Whether a Windows host symbol names the same thing as a device symbol. Overloads differ by their parameters."""
    device_name = readable(device)
    host_name = _MSVC_KEYWORDS.sub("", readable(msvc)).replace("__int64", "long long")
    if host_name.endswith(UNKNOWN_PARAMETERS):
        return without_parameters(device_name) == without_parameters(host_name)
    device_name = _without_optional_spaces(device_name)
    host_name = _without_optional_spaces(host_name).replace("(void)", "()")
    if not host_name.endswith(device_name):
        return False
    # MSVC's form starts with a return type and the like, but more of the name itself must not come before.
    before = host_name.removesuffix(device_name)
    return not re.match(r"[\w:]", before[-1:])


def is_member(symbol: str) -> bool:
    """Only for constructors, destructors and `const` members does the name tell a class from a namespace."""
    return symbol.startswith("_ZNK") or len(structor_variants(symbol)) > 1


def structor_variants(symbol: str) -> list[str]:
    """One constructor or destructor in the source is up to three symbols, which differ in one digit."""
    positions = [found.start("variant") for found in _STRUCTOR.finditer(symbol)]
    candidates = [
        symbol[:position] + digit + symbol[position + 1 :]
        for position in positions[-_MOST_STRUCTORS:]
        for digit in "012"
    ]
    # A match within an identifier changes the readable name, and so drops out here.
    return [variant for variant in dict.fromkeys(candidates) if readable(variant) == readable(symbol)]


def spelled_words(text: str) -> list[str]:
    """The words of a lower-case readable name that its mangled form must hold too. A word may be half typed."""
    return [word for word in re.findall(r"\w+", text) if word not in _WORDS_NOT_IN_MANGLED_NAMES and not word.isdigit()]


def _unwrapped(symbol: str, wrappers_left: int) -> str:
    if not wrappers_left:
        return symbol
    if found := _STATIC_PREFIX.match(symbol):
        inner = symbol[found.end() + int(found["id_length"]) + len("_") :]
        return _unwrapped(inner, wrappers_left - 1) or symbol
    if owner := numbered_owner(symbol):
        number = symbol.removeprefix(owner + "$")
        return f"initializer {number} of {_unwrapped(owner, wrappers_left - 1)}"
    if found := _FUNCTION_SHARED.fullmatch(symbol) or _CLANG_STATIC.fullmatch(symbol):
        return _unwrapped(found["name"], wrappers_left - 1)
    for prefix, meaning in ((REGISTRATION, "registration"), (FATBIN_WRAPPER, "device code")):
        if symbol.startswith(prefix) and (source := module_source(symbol.removeprefix(prefix))):
            return f"{meaning} of {source}"
    if symbol.startswith(("_Z", "?")):
        return _tidied(demangle(symbol))
    return symbol


def _tidied(name: str) -> str:
    """Without nvcc's own scopes, and with lambdas spelled alike by both demanglers."""
    name = _INTERNAL_SCOPE.sub("", name)
    name = _ANONYMOUS_SCOPE.sub("(anonymous namespace)", name)
    name = _LLVM_LAMBDA.sub(_gnu_lambda, name)
    return name.replace("__nv_hdl_wrapper_t", "host_device_lambda").replace("__nv_dl_wrapper_t", "device_lambda")


def _gnu_lambda(found: re.Match[str]) -> str:
    """LLVM counts `'lambda'`, `'lambda0'`, `'lambda1'`, where GNU counts from 1."""
    number = int(found["number"]) + 2 if found["number"] else 1
    return f"{{lambda{found['parameters']}#{number}}}"


def _without_optional_spaces(name: str) -> str:
    return re.sub(r" (?!\w)|(?<![\w*&]) ", "", name)
