"""Each object's host symbols, cut down to those that can matter and rewritten by the what-if.

Template code defines hundreds of thousands of weak host symbols that no other object refers to.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.formats.facts import HostSymbols, Outline
from linkscope.link.model import Entry, Rewrite
from linkscope.link.plan import Plan
from linkscope.model.links import Input
from linkscope.store.store import NO_STAMP, Unit


class HostView(NamedTuple):
    defined: frozenset[str] = frozenset()
    strong: Mapping[str, bool] = {}  # to whether it may repeat
    undefined: Sequence[str] = ()
    hidden: Sequence[str] = ()
    once_defined: frozenset[str] = frozenset()  # before the edits
    optional: frozenset[str] = frozenset()  # defined only if the optimiser keeps it
    needed: Sequence[str] = ()
    is_intermediate: bool = False
    error: str = ""


@cache
def stub_entry(output: Input) -> Entry:
    return Entry(output, 1, output.spelling, Unit(output.path, NO_STAMP, "", (0, 0), Outline("elf")))


class HostIndex:
    def __init__(self) -> None:
        self._symbols: dict[Unit, HostSymbols] = {}
        self._errors: dict[Unit, str] = {}
        self._views: dict[Unit, HostView] = {}
        self._wanted: set[str] = set()
        self.strong: set[str] = set()
        self._relevant: set[str] = {"main"}
        self._repeated: set[Unit] = set()

    def views(
        self, entries: Sequence[Entry], made: Mapping[Entry | None, HostSymbols], plan: Plan, wanted: Iterable[str]
    ) -> dict[Entry, HostView]:
        """`made` has the symbols of objects that the link itself will make."""
        before = len(self._relevant)
        self._relevant.update(wanted)
        for symbols in made.values():
            self._relevant.update(symbols.strong, symbols.undefined)
        for entry in entries:
            if entry not in made:
                self._include(entry)
        if len(self._relevant) != before:
            self._views.clear()
        return {
            entry: self._view(made[entry], is_shared=False) if entry in made else self._edited(entry.unit, plan)
            for entry in entries
        }

    def _include(self, entry: Entry) -> None:
        unit = entry.unit
        if unit not in self._symbols:
            symbols = self._symbols[unit] = self._read(unit)
            if unit.outline.format != "shared":
                self._relevant.update(
                    self.strong.intersection(symbols.strong), self.strong.intersection(symbols.comdat)
                )
                self.strong.update(symbols.strong, symbols.comdat)
            self._relevant.update(symbols.undefined)
            self._wanted.update(symbols.undefined)
        if entry.mention > 1 and (entry.input.whole or not unit.member) and unit not in self._repeated:
            self._repeated.add(unit)
            self._relevant.update(self._symbols[unit].strong)

    def _read(self, unit: Unit) -> HostSymbols:
        try:
            if unit.error:
                raise FormatError(unit.error)
            if unit.outline.format in ("other", "empty") and (unit.member or unit.path).endswith((".o", ".obj")):
                raise FormatError("it is not an object")
            return unit.host_symbols()
        except FormatError as error:
            self._errors[unit] = str(error)
            return HostSymbols()

    def _view(self, symbols: HostSymbols, is_shared: bool) -> HostView:
        strong, weak, comdat = map(self._relevant.intersection, (symbols.strong, symbols.weak, symbols.comdat))
        defined = frozenset(strong | weak | comdat)
        clashing = {} if is_shared else {name: name in comdat for name in sorted(strong | comdat)}
        return HostView(
            defined,
            clashing,
            symbols.undefined,
            symbols.hidden,
            defined,
            frozenset(),
            symbols.needed,
            symbols.is_intermediate,
        )

    def _edited(self, unit: Unit, plan: Plan) -> HostView:
        if unit not in self._views:
            view = self._view(self._symbols[unit], unit.outline.format == "shared")
            self._views[unit] = view._replace(error=self._errors.get(unit, ""))
        view = self._views[unit]
        if not plan.rewrites or unit.outline.format == "shared":
            return view
        rewrites = _twin_rewrites(unit, view.defined, plan)
        return _rewritten(view, unit, rewrites, self._wanted) if rewrites else view


def _twin_rewrites(unit: Unit, defined: frozenset[str], plan: Plan) -> dict[str, Rewrite]:
    """A kernel's launch stub follows the kernel. On Windows a twin has another mangling than its device symbol."""
    rewrites = plan.rewrites_in(unit, defined)
    if unit.outline.format == "coff":
        edited = {**plan.rewrites.get(None, {}), **plan.rewrites.get(unit, {})}
        for symbol, rewrite in edited.items():
            word = names.identifier(names.readable(symbol))
            rewrites.update({name: rewrite for name in defined if word in name and names.are_twins(symbol, name)})
    elif rewrites:
        for name in defined:
            if kernel := names.stubbed_kernel(name):
                rewrite_of_kernel = rewrites.get(kernel) or rewrites.get(names.identifier(names.readable(kernel)))
                rewrites.update({name: rewrite_of_kernel} if rewrite_of_kernel else {})
    return rewrites


def _rewritten(view: HostView, unit: Unit, rewrites: Mapping[str, Rewrite], wanted: set[str]) -> HostView:
    """An `inline` function is emitted only where the object's own host code needs it, and then maybe not."""
    is_coff = unit.outline.format == "coff"
    strong = dict(view.strong)
    gone: set[str] = set()
    optional: set[str] = set()
    for name, rewrite in rewrites.items():
        was_strong = strong.pop(name, None) is not None
        if rewrite == "static":
            gone.add(name)
        elif rewrite == "comdat" or is_coff:
            strong[name] = True
        if rewrite == "inline" and was_strong and name in wanted:
            (optional if is_coff or _refers_to(unit, name) else gone).add(name)
    return view._replace(strong=strong, defined=view.defined - gone, optional=frozenset(optional))


def _refers_to(unit: Unit, name: str) -> bool:
    try:
        return name in unit.host_references()
    except FormatError:
        return True
