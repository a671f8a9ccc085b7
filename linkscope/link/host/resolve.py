"""Which objects enter the host link. An object on the line always does; the linkers differ about the rest.

GNU ld and gold search an archive when its turn comes, for what is undefined at that moment, and search the archives of
a group again at its end. GNU ld also leaves out an --as-needed library that nothing needs yet. lld and MSVC remember
what every earlier archive offers. mold looks at the whole line at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from linkscope.link.host.find_inputs import HostFile
from linkscope.link.host.needed_libraries import soname_of
from linkscope.link.host.object_symbols import ObjectSymbols
from linkscope.link.host.symbol_table import GlobalSymbols
from linkscope.link.inputs import InputObject
from linkscope.model.host_options import HostOptions, Linker

_LAST_LLD_WITH_FORTRAN_COMMON = 14


def resolve_symbols(
    files: Sequence[HostFile], symbols: Mapping[InputObject, ObjectSymbols], options: HostOptions
) -> GlobalSymbols:
    by_linker = {Linker.BFD: _InOrder, Linker.GOLD: _InOrder, Linker.MOLD: _AllAtOnce}
    resolver = by_linker.get(options.linker, _Remembering)(symbols, options)
    resolver.resolve(files)
    return resolver.table


class _Resolver:
    def __init__(self, symbols: Mapping[InputObject, ObjectSymbols], options: HostOptions) -> None:
        self.table = GlobalSymbols(symbols, options)
        self._symbols = symbols
        self._options = options
        self._sonames: set[str] = set()

    def resolve(self, files: Sequence[HostFile]) -> None:
        raise NotImplementedError

    def _load(self, obj: InputObject, pulled_in_by: str = "") -> bool:
        """False for a shared library whose name is taken."""
        if obj.is_shared_library:
            if self._soname(obj) in self._sonames:
                return False
            self._sonames.add(self._soname(obj))
        self.table.load(obj, pulled_in_by)
        return True

    def _soname(self, library: InputObject) -> str:
        return soname_of(library, self._symbols[library].compiled)

    def _is_as_needed(self, file: HostFile, obj: InputObject) -> bool:
        as_needed = self._options.as_needed if file.input.as_needed is None else file.input.as_needed
        return as_needed and obj.is_shared_library

    def _wanted_from(self, member: InputObject, for_commons: bool) -> str:
        """The symbol for which an archive's member is needed now, or empty. It may give a value to a common symbol."""
        symbols, table = self._symbols[member], self.table
        if not table.undefined.isdisjoint(symbols.defined):
            return min(table.undefined & symbols.defined)
        if for_commons and table.common:
            return min(table.common.intersection(symbols.is_comdat, symbols.compiled.variables), default="")
        return ""


class _InOrder(_Resolver):
    def resolve(self, files: Sequence[HostFile]) -> None:
        # The objects between --start-lib and --end-lib are searched like a group of their own.
        for group, grouped in groupby(files, lambda file: file.input.group or -file.input.lazy):
            files_of_group = list(grouped)
            while self._read(files_of_group) and group:
                pass

    def _read(self, files: Sequence[HostFile]) -> bool:
        """Whether anything was loaded."""
        count = len(self.table.loaded)
        for file in files:
            if file.is_lazy:
                self._search(file)
                continue
            for obj in file.objects:
                if obj not in self.table.loaded and not self._is_left_out(file, obj):
                    self._load(obj)
        return len(self.table.loaded) > count

    def _search(self, archive: HostFile) -> None:
        """A member may need another, so the search goes on until it finds nothing new."""
        for_commons = self._options.linker is Linker.BFD
        found_any = True
        while found_any:
            found_any = False
            for member in archive.objects:
                if member not in self.table.loaded and (name := self._wanted_from(member, for_commons)):
                    found_any |= self._load(member, name)

    def _is_left_out(self, file: HostFile, library: InputObject) -> bool:
        """Another shared library's need counts only if that one does not name this library itself."""
        if self._options.linker is not Linker.BFD or not self._is_as_needed(file, library):
            return False
        table = self.table
        supplied = (table.undefined & self._symbols[library].defined) - table.hidden
        if any(name in table.used_by_objects for name in supplied):
            return False
        if not any(name in table.used_by_libraries for name in supplied):
            return True
        return any(self._soname(library) in self._symbols[other].compiled.needed for other in table.loaded)


class _Remembering(_Resolver):
    def resolve(self, files: Sequence[HostFile]) -> None:
        self._offers: dict[str, InputObject] = {}  # the first member so far that defines each name
        options = self._options
        for_commons = options.linker is Linker.LLD and 0 < options.linker_release <= _LAST_LLD_WITH_FORTRAN_COMMON
        for file in files:
            for obj in file.objects:
                name = self._wanted_from(obj, for_commons) if file.is_lazy else ""
                if name or not file.is_lazy:
                    self._load_with_members(obj, name)
                else:
                    new_names = self._symbols[obj].defined.difference(self._offers)
                    self._offers.update(dict.fromkeys(new_names, obj))

    def _load_with_members(self, obj: InputObject, pulled_in_by: str) -> None:
        """Depth first, as each reference is met."""
        unfinished: list[Iterator[str]] = []
        if self._load(obj, pulled_in_by):
            unfinished.append(iter(self._symbols[obj].undefined))
        while unfinished:
            name = next(unfinished[-1], None)
            if name is None:
                unfinished.pop()
            elif name in self.table.undefined and name in self._offers and self._load(self._offers[name], name):
                unfinished.append(iter(self._symbols[self._offers[name]].undefined))


class _AllAtOnce(_Resolver):
    def resolve(self, files: Sequence[HostFile]) -> None:
        # It reads an archive only once, even under --whole-archive.
        placed = [(file, obj) for file in files for obj in file.objects if not obj.ref.member or obj.ref.mention == 1]
        for file, obj in placed:
            if not file.is_lazy and not self._is_as_needed(file, obj):
                self._load(obj)
        suppliers = self._suppliers([obj for file, obj in placed if file.is_lazy or obj.is_shared_library])
        for name in (*self._options.wanted, *self._options.required):
            self._supply(name, suppliers.get(name))
        users = list(self.table.loaded)
        for user in users:  # the list grows as members are loaded
            symbols = self._symbols[user]
            for name in (*symbols.undefined, *symbols.compiled.common):
                supplier = suppliers.get(name)
                if not supplier or (user.is_shared_library and supplier.is_shared_library):
                    continue
                if self._supply(name, supplier):
                    users.append(supplier)

    def _supply(self, name: str, supplier: InputObject | None) -> bool:
        """Whether the supplier was loaded just now."""
        return supplier is not None and supplier not in self.table.loaded and self._load(supplier, name)

    def _suppliers(self, candidates: Sequence[InputObject]) -> dict[str, InputObject]:
        """Who supplies each name that the line's objects do not: the first strong, weak or else common definition."""
        common: dict[str, InputObject] = {}
        weak: dict[str, InputObject] = {}
        strong: dict[str, InputObject] = {}
        for obj in reversed(candidates):
            symbols = self._symbols[obj]
            common.update(dict.fromkeys(symbols.compiled.common, obj))
            weak.update(dict.fromkeys(symbols.weak.difference(symbols.compiled.common), obj))
            strong.update(dict.fromkeys(symbols.defined - symbols.weak, obj))
        # A common symbol of an object on the line gives way to a real definition.
        replaceable = self.table.common & (weak.keys() | strong.keys())
        settled = self.table.in_objects.keys() - replaceable
        return {name: obj for name, obj in {**common, **weak, **strong}.items() if name not in settled}
