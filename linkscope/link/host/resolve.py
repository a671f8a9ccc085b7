"""Load the host link's objects from left to right, as GNU ld does.

An object enters whole. An archive is searched when its turn comes, for the members that define what is undefined at
that moment. The archives of a `--start-group` are searched again at its end. lld, mold and MSVC keep searching every
archive that came before.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from linkscope.link.host.find_inputs import HostFile
from linkscope.link.host.object_symbols import ObjectSymbols
from linkscope.link.inputs import InputObject
from linkscope.model.faults.symbols import MultipleDefinition
from linkscope.model.links import HostLink


class Resolution(NamedTuple):
    loaded: Mapping[InputObject, str]  # in order, each with the symbol that pulled it in if it is a member
    undefined: Mapping[str, InputObject | None]  # each with its first user
    duplicates: Sequence[MultipleDefinition]
    early_libraries: Sequence[InputObject]  # shared libraries that nothing needed yet when their turn came


class _Definition(NamedTuple):
    obj: InputObject
    is_comdat: bool


def resolve_symbols(
    files: Sequence[HostFile], symbols: Mapping[InputObject, ObjectSymbols], host: HostLink
) -> Resolution:
    resolver = _Resolver(symbols, host)
    earlier_archives: list[HostFile] = []
    for group, files_of_group in groupby(files, lambda file: file.input.group):
        archives_of_group = []
        for file in files_of_group:
            if file.is_lazy:
                earlier_archives.append(file)
                archives_of_group.append(file)
                resolver.search(earlier_archives if host.any_order else [file])
                continue
            for obj in file.objects:
                resolver.load(obj, is_in_group=bool(group))
                if host.any_order:
                    resolver.search(earlier_archives)
        if group:
            resolver.search(archives_of_group)
    return Resolution(resolver.loaded, resolver.undefined, resolver.duplicates, resolver.early_libraries)


class _Resolver:
    def __init__(self, symbols: Mapping[InputObject, ObjectSymbols], host: HostLink) -> None:
        self.loaded: dict[InputObject, str] = {}
        self.undefined: dict[str, InputObject | None] = dict.fromkeys(host.wanted)
        if not host.shared:
            self.undefined["main"] = None
        self.duplicates: list[MultipleDefinition] = []
        self.early_libraries: list[InputObject] = []
        self._symbols = symbols
        self._allows_duplicates = host.allow_duplicates
        self._defined: set[str] = set()
        self._first_strong: dict[str, _Definition] = {}

    def search(self, archives: Sequence[HostFile]) -> None:
        """A member may need another, so the search goes on until it finds nothing new."""
        found_any = True
        while found_any:
            found_any = False
            for member in (obj for archive in archives for obj in archive.objects if obj not in self.loaded):
                if needed := self.undefined.keys() & self._symbols[member].defined:
                    self.load(member, pulled_in_by=min(needed))
                    found_any = True

    def load(self, obj: InputObject, pulled_in_by: str = "", is_in_group: bool = False) -> None:
        symbols = self._symbols[obj]
        self.loaded[obj] = pulled_in_by
        is_shared_library = obj.unit.outline.format == "shared"
        if is_shared_library and not is_in_group and self.undefined.keys().isdisjoint(symbols.defined):
            self.early_libraries.append(obj)
        if not self._allows_duplicates:
            self._find_duplicates(obj, symbols)
        for name in symbols.defined - self._defined:
            self._defined.add(name)
            self.undefined.pop(name, None)
        for name in symbols.undefined:
            if name not in self._defined:
                self.undefined.setdefault(name, obj)

    def _find_duplicates(self, obj: InputObject, symbols: ObjectSymbols) -> None:
        for name, is_comdat in symbols.is_comdat.items():
            first = self._first_strong.get(name)
            if first is None:
                self._first_strong[name] = _Definition(obj, is_comdat)
            elif first.obj is not obj and not (is_comdat and first.is_comdat):
                fault = MultipleDefinition(symbol=name, culprit=obj.ref, first=first.obj.ref, stage="host")
                self.duplicates.append(fault)
