"""What the host link knows of one object."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from linkscope.formats.facts import HostSymbols


class ObjectSymbols(NamedTuple):
    """The sets hold only the names that can matter, and follow the what-if."""

    compiled: HostSymbols  # the whole table, before any edit
    defined: frozenset[str] = frozenset()
    defined_before_edits: frozenset[str] = frozenset()
    may_be_inlined: frozenset[str] = frozenset()  # defined only if the optimiser keeps a copy
    is_comdat: Mapping[str, bool] = {}  # for each definition that can clash; two COMDATs do not
    weak: frozenset[str] = frozenset()
    undefined: Sequence[str] = ()  # after --wrap
    error: str = ""  # why it could not be read
