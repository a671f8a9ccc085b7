"""What a host object's own code says about its symbols.

nvcc gives every `__device__` function a host twin: a host function of the same name, which stores 1 in a volatile
local and passes it to `exit`. LTO code cannot be read, so beside it the twin is the only trace of a device function.
"""

from __future__ import annotations

import re

from linkscope.formats import elf
from linkscope.formats.names import stubbed_kernel
from linkscope.formats.region import Region
from linkscope.regex import regex

# x86-64: `movl $1, local`, a `mov` that loads it again, and a `call`.
_TWIN_CODE = regex(rb"\xc7(?:\x45|\x44\x24).\x01\0\0\0\x8b.{2,4}\xe8", re.DOTALL)
_LONGEST_TWIN = 128


def referenced(region: Region) -> list[str]:
    """The symbols that the object's loaded code and data refer to."""
    host = elf.Elf(region)
    table = host.symbols()
    if table is None:
        return []
    used: set[int] = set()
    for index in host.of_type(elf.SHT_RELA):
        relocated_section = host.checked(host.infos[index])
        if host.section_flags[relocated_section] & elf.SHF_ALLOC:
            used.update(host.relocated_symbols(index))
    rows = sorted(used)
    table.check_rows(rows)
    return table.names(rows)


def device_functions(region: Region) -> list[str]:
    """The strong host symbols that surely stand for a `__device__` function or a kernel."""
    host = elf.Elf(region)
    table = host.symbols()
    if table is None:
        return []
    rows = [
        row
        for row, binding in enumerate(table.bindings)
        if binding == elf.STB_GLOBAL and table.types[row] == elf.STT_FUNC
    ]
    functions = dict(zip(table.names(rows), rows))
    kernels = set(map(stubbed_kernel, functions))
    return [name for name, row in functions.items() if name in kernels or _is_twin(host, table, row)]


def _is_twin(host: elf.Elf, table: elf.SymbolTable, row: int) -> bool:
    if table.sections[row] == elf.SHN_UNDEF or table.sizes[row] > _LONGEST_TWIN:
        return False
    code = host.section(table.sections[row]).read(table.values[row], table.sizes[row])
    return bool(_TWIN_CODE.search(code))
