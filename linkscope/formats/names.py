"""Symbol names and module ids, made readable.

Device names are Itanium-mangled on every host. The compilers wrap some of them in prefixes and suffixes that no
demangler accepts, so those come off first.
"""

from __future__ import annotations

import re
from functools import lru_cache

REGISTRATION = "__cudaRegisterLinkedBinary"
FATBIN_WRAPPER = "__fatbinwrap"

_STATIC_PREFIX = re.compile(r"__nv_static_(\d{1,4})_")
_NUMBERED = re.compile(r"(_Z.+)\$(\d+)")
_KERNEL_STUB = re.compile(r"_Z(\d{1,6})__device_stub_(?=_Z)")
_MSVC_NAME = re.compile(r"\?(\w+(?:@[A-Za-z_]\w*)*)@@(\w)")
_MSVC_WORDS = re.compile(r"\b(?:struct|class|enum|union|__cdecl|__ptr64) ?")
_ABBREVIATED = (
    "void bool char wchar_t short int long float double signed unsigned const volatile true false operator new delete "
    "std allocator basic_string lambda anonymous namespace vtable for initializer of registration"
)
_FUNCTION_SHARED = re.compile(r"\$__(.+)__\d+")
_CLANG_STATIC = re.compile(r"(.+?)(?:__intern__|\.intern\.|__static__|\.static\.)[0-9a-f]+")
_FORTRAN_KERNEL = re.compile(r"([a-z]\w*?)_(\d+)_gpu(?:__red)?")
_FORTRAN_MODULE_DATA = re.compile(r"_([a-z]\w*)_(?:16|17|21|22)")
_HIDDEN_SCOPE = re.compile(r"_INTERNAL_\w+::")
_ANONYMOUS_SCOPE = re.compile(r"_GLOBAL__N_\w+")
_LAMBDA = re.compile(r"'lambda(\d*)'(\([^()]*\))")
_LAMBDA_WRAPPER = re.compile(r"__nv_(h?)dl_wrapper_t")
_NOISE = re.compile(
    r"$|_param$|_SREG$|\$str|__unnamed_\d|.*\.const_opt\.|__cuda_sm|__cuda_[a-z]+_|__U[DF]T|\.nv\.|\$__internal"
)
_SOURCE_IN_ID = re.compile(r"_(?:[0-9a-f]{8}_(\d{1,4})_|(\d{1,4})_?)")
_TEMPORARY_SOURCE = re.compile(r"tmpxft_[0-9a-f]+_[0-9a-f]+_\d+_(.+?)(?:_compute_\d+\w?)?_cpp1_ii")
_BRACKET = re.compile(r"operator(?:<=>|<<=?|>>=?|<=?|>=?|->\*?|\(\))|\(anonymous namespace\)|->|[<>(){}]")


@lru_cache(maxsize=1 << 16)
def readable(symbol: str) -> str:
    """The name as a programmer would write it; the symbol itself if it cannot be read."""
    if found := _STATIC_PREFIX.match(symbol):
        return readable(symbol[found.end() + int(found[1]) + 1 :]) or symbol
    if found := _NUMBERED.fullmatch(symbol):
        return f"initializer {found[2]} of {readable(found[1])}"
    if found := _FUNCTION_SHARED.fullmatch(symbol) or _CLANG_STATIC.fullmatch(symbol):
        return readable(found[1])
    for prefix, meaning in ((REGISTRATION, "registration"), (FATBIN_WRAPPER, "device code")):
        if symbol.startswith(prefix) and (source := module_source(symbol.removeprefix(prefix))):
            return f"{meaning} of {source}"
    if not symbol.startswith(("_Z", "?")):
        return symbol
    name = _ANONYMOUS_SCOPE.sub("(anonymous namespace)", _HIDDEN_SCOPE.sub("", demangle(symbol)))
    name = _LAMBDA.sub(lambda found: f"{{lambda{found[2]}#{int(found[1] or -1) + 2}}}", name)
    return _LAMBDA_WRAPPER.sub(lambda found: "host_device_lambda" if found[1] else "device_lambda", name)


def demangle(symbol: str) -> str:
    """LLVM's demangler reads MSVC, C++20 and very long names, but needs Python 3.11."""
    try:
        import pycxxfilt
    except ImportError:
        return _demangle_with_libstdcxx(symbol)
    try:
        return str(pycxxfilt.demangle(symbol) or _demangle_with_libstdcxx(symbol))
    except ValueError:
        return _demangle_with_libstdcxx(symbol)


def _demangle_with_libstdcxx(symbol: str) -> str:
    import cxxfilt

    if plain := _MSVC_NAME.match(symbol):  # its name, at least
        return "::".join(reversed(plain[1].split("@"))) + ("" if plain[2].isdigit() else "(…)")
    try:
        return str(cxxfilt.demangle(symbol))
    except (cxxfilt.Error, UnicodeError):
        return symbol


def fortran_meaning(symbol: str) -> str | None:
    """What nvfortran and nvc++ mean by a name. C names can look the same, so the caller must know the source."""
    if found := _FORTRAN_KERNEL.fullmatch(symbol):
        return f"kernel at line {found[2]} of {found[1]}"
    if found := _FORTRAN_MODULE_DATA.fullmatch(symbol):
        return f"device data of module {found[1]}"
    return None


def numbered_owner(symbol: str) -> str | None:
    """The function whose compiler-made variable this is."""
    found = _NUMBERED.fullmatch(symbol)
    return found[1] if found else None


def as_function(symbol: str) -> str:
    """On a function, `$1` marks a copy that the compiler has specialised."""
    return numbered_owner(symbol) or symbol


def stubbed_kernel(symbol: str) -> str | None:
    """The kernel that a host launch stub belongs to, mangled as C++ even if it is `extern "C"`."""
    found = _KERNEL_STUB.match(symbol)
    return symbol[found.end() : found.end(1) + int(found[1])] if found else None


def are_twins(device: str, msvc: str) -> bool:
    """Whether a Windows host symbol names the same thing as a device symbol. Overloads differ by their parameters."""
    ours, theirs = readable(device), _MSVC_WORDS.sub("", readable(msvc)).replace("__int64", "long long")
    if theirs.endswith("(…)"):
        return without_parameters(ours) == without_parameters(theirs)
    return re.search(rf"(?<![\w:]){re.escape(_loosely(ours))}$", _loosely(theirs).replace("(void)", "()")) is not None


def _loosely(name: str) -> str:
    return re.sub(r" (?!\w)|(?<![\w*&]) ", "", name)


def is_member(symbol: str) -> bool:
    """Only for constructors, destructors and `const` members does the name tell a class from a namespace."""
    return symbol.startswith("_ZNK") or bool(structor_variants(symbol)[1:])


def structor_variants(symbol: str) -> list[str]:
    """One constructor or destructor in the source is up to three symbols."""
    spots = [found.start() + 1 for found in re.finditer(r"[CD][012][EIB]", symbol)]
    variants = (symbol[:spot] + digit + symbol[spot + 1 :] for spot in spots for digit in "012")
    return [variant for variant in dict.fromkeys(variants) if readable(variant) == readable(symbol)]


def spelled_words(text: str) -> list[str]:
    """The words of a lower-case readable name that its mangled form must hold too."""
    return [word for word in re.findall(r"\w+", text) if word not in _ABBREVIATED and not word.isdigit()]


def is_registration(symbol: str) -> bool:
    """Whether nvcc made this symbol to register a module."""
    return symbol.startswith((REGISTRATION, FATBIN_WRAPPER))


def is_noise(symbol: str) -> bool:
    """Whether the compiler made this symbol for its own use."""
    return bool(_NOISE.match(symbol))


def module_source(module_id: str) -> str | None:
    """The source's file name. An id spells every sign as `_`, so only the dot before the extension is restored."""
    found = _SOURCE_IN_ID.match(module_id)
    if not found:
        return None
    spelled = module_id[found.end() :][: int(found[1] or found[2])]
    if temporary := _TEMPORARY_SOURCE.match(spelled):
        return f"{temporary[1]}.cu"
    stem, _, extension = spelled.rpartition("_")
    return f"{stem}.{extension}" if stem else None


def module_origin(module_id: str) -> str:
    """The part of an id that stays when its source is compiled again: a hash of the source's path, and its name."""
    source = module_source(module_id)
    return module_id[:10] + source if source else module_id


def _brackets(name: str) -> list[tuple[int, int, int]]:
    """Start, end and depth of each pair of brackets, in order of their ends."""
    pairs, opened = [], []
    for found in _BRACKET.finditer(name):
        if found[0] in "<({":
            opened.append(found.start())
        elif found[0] in ">)}" and opened:
            pairs.append((opened.pop(), found.end(), len(opened)))
    return pairs


def without_parameters(name: str) -> str:
    """`void geo::fill<int>(int*) const` gives `geo::fill<int>`."""
    outer = [(start, end) for start, end, depth in _brackets(name) if depth == 0]
    if not outer or name[outer[-1][0]] != "(" or "::" in name[outer[-1][1] :]:
        return name
    head = name[: outer[-1][0]]
    masked = head.replace("(anonymous namespace)", "_" * len("(anonymous namespace)")).partition("operator")[0]
    for start, end in outer[:-1]:
        masked = masked[:start] + "_" * len(masked[start:end]) + masked[end:]
    return head[masked.rfind(" ") + 1 :]


def identifier(name: str) -> str:
    """The word that stands in the definition: `void geo::fill<int>(int*)` gives `fill`."""
    bare = without_parameters(name)
    if found := re.search(r"\boperator\b(?!.*::).*", bare):
        return found[0]
    return re.sub(r"<…>|\[abi:\w+\]", "", _cut_at_depth(bare, 0)).rpartition("::")[2]


def folded(name: str, width: int = 100) -> str:
    """Shorten a name from its innermost brackets outwards, which keeps the parts that tell it from others."""
    if len(name) <= width:
        return name
    if owned := re.match(r"(initializer \d+ of )(.*)", name):
        return owned[1] + folded(owned[2], max(10, width - len(owned[1])))
    name = name[max(0, name.find(without_parameters(name))) :]  # the return type tells least
    for short in (name, *(_cut_at_depth(name, depth) for depth in (3, 2, 1, 0))):
        if len(short) <= width:
            return short
    return "…" + short[len(short) - width + 1 :]


def _cut_at_depth(name: str, depth: int) -> str:
    parts, position = [], 0
    for start, end, level in _brackets(name):
        if level == depth and end - start > 2:
            parts += [name[position : start + 1], "…"]
            position = end - 1
    return "".join(parts) + name[position:]


def printable(text: str) -> str:
    """Text from a build with its control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
