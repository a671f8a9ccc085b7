"""What the host link knows of one object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class ObjectSymbols(NamedTuple):
    defined: frozenset[str] = frozenset()
    defined_before_edits: frozenset[str] = frozenset()
    may_be_inlined: frozenset[str] = frozenset()  # defined only if the optimiser keeps a copy
    is_comdat: Mapping[str, bool] = {}  # for each definition that can clash; two COMDATs do not
    undefined: Sequence[str] = ()
    hidden: Sequence[str] = ()  # undefined ones that no shared library may supply
    needed_libraries: Sequence[str] = ()  # of a shared library
    is_intermediate: bool = False  # compiled for link-time optimisation, which may remove any reference
    error: str = ""  # why it could not be read
