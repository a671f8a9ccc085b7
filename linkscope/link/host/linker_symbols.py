"""The symbols that a Unix linker defines by itself."""

from __future__ import annotations

from linkscope.link.host.state import HostState
from linkscope.model.host_options import Linker, OutputKind
from linkscope.regex import regex

_ENDS_OF_SEGMENTS = frozenset("__bss_start etext _etext edata _edata end _end".split())
_EVERYWHERE = _ENDS_OF_SEGMENTS.union("_GLOBAL_OFFSET_TABLE_ _DYNAMIC _TLS_MODULE_BASE_ __ehdr_start".split())
_IN_PROGRAMS = frozenset(
    """__executable_start __preinit_array_start __preinit_array_end __init_array_start __init_array_end
    __fini_array_start __fini_array_end __rela_iplt_start __rela_iplt_end __tls_get_addr""".split()
)  # the linker rewrites a program's calls of `__tls_get_addr`
_SECTION_BOUND = regex(r"__(?:start|stop)_(\w+)")
_OF_SOME_LINKERS = {"__dso_handle": (Linker.LLD, Linker.MOLD), "__etext": (Linker.BFD, Linker.GOLD)}


def bounded_section(name: str) -> str:
    """The section whose start or end a symbol stands for, or empty."""
    found = _SECTION_BOUND.fullmatch(name)
    return found[1] if found else ""


def linker_defines(name: str, state: HostState) -> bool:
    options = state.options
    if options.linker is Linker.MSVC:
        return False
    if section := bounded_section(name):
        return any(section in state.compiled(obj).c_named_sections for obj in state.objects)
    is_program = options.output_kind is not OutputKind.SHARED
    return (
        name in _EVERYWHERE or (is_program and name in _IN_PROGRAMS) or options.linker in _OF_SOME_LINKERS.get(name, ())
    )


def is_exported_by_linker(name: str, state: HostState) -> bool:
    """For a symbol that the linker defines in a shared library."""
    options = state.options
    # These symbols have no type, and only lld does not count them among the functions.
    is_bound = options.binds_variables if options.linker is Linker.LLD else options.binds_functions
    return name in _ENDS_OF_SEGMENTS and options.linker is not Linker.MOLD and not is_bound
