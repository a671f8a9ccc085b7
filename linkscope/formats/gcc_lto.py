"""The symbols of an object that GCC compiled with -flto, whose ordinary symbol table is empty.

Each record of `.gnu.lto_.symtab` is a name, the name of its COMDAT group, a kind, and 13 further bytes. Since GCC 10,
`.gnu.lto_.ext_symtab` follows with a version byte and two bytes for each record, of which the first is its type.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, repeat
from sys import intern

from linkscope.formats.elf import Elf
from linkscope.formats.facts import HostSymbols
from linkscope.formats.region import text_of

MARK = "__gnu_lto_slim"  # the one symbol that the ordinary table still defines

_RECORD = re.compile(r"(?P<name>[^\0]*)\0(?P<group>[^\0]*)\0(?P<kind>.).{13}", re.DOTALL)
_DEFINED, _WEAK, _UNDEFINED, _COMMON = "\0", "\1", "\2", "\4"
_UNKNOWN_TYPE, _VARIABLE_TYPE = 0, 2


def host_symbols(elf: Elf) -> HostSymbols:
    strong, weak, undefined, variables = [], [], [], []
    for record, symbol_type in zip(_records(elf), chain(_types(elf), repeat(_UNKNOWN_TYPE))):
        name, kind = intern(record["name"]), record["kind"]
        if kind == _DEFINED and not record["group"]:
            strong.append(name)
            if symbol_type == _VARIABLE_TYPE:
                variables.append(name)
        elif kind in (_DEFINED, _WEAK, _COMMON):
            weak.append(name)
        elif kind == _UNDEFINED:
            undefined.append(name)
    return HostSymbols(strong, weak, undefined=undefined, is_intermediate=True, variables=variables)


def _records(elf: Elf) -> Iterator[re.Match[str]]:
    """`ld -r` leaves one table for each of its inputs."""
    for index in elf.starting_with(".gnu.lto_.symtab"):
        table, position = text_of(elf.data(index)), 0
        while record := _RECORD.match(table, position):
            yield record
            position = record.end()


def _types(elf: Elf) -> bytes:
    return b"".join(elf.data(index)[1::2] for index in elf.starting_with(".gnu.lto_.ext_symtab"))
