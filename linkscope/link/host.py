"""The host link, as GNU ld does it: objects enter whole, and archive members only when something needs them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from linkscope.formats.facts import HostSymbols
from linkscope.link.files import DEVICE_RUNTIME, Files, is_runtime, library_name
from linkscope.link.host_references import References
from linkscope.link.host_symbols import HostIndex, HostView, stub_entry
from linkscope.link.intake import damage, not_built, not_compiled
from linkscope.link.model import Doubt, Entry, Fault, Kind
from linkscope.link.plan import Plan
from linkscope.model.links import HostLink, Input, Role, Standing

_CUDA_LIBRARIES = ("cudart", "cudart_static", "culibos", DEVICE_RUNTIME)


class _Item(NamedTuple):
    given: Input
    entries: list[Entry]
    lazy: bool = False


class HostRun:
    def __init__(self, plan: Plan, host: HostLink, stub: HostSymbols | None, files: Files, index: HostIndex) -> None:
        """`stub` is None if what the device link will register is not known."""
        self.doubts: list[Doubt] = []
        self.faults: list[Fault] = []
        self.included: dict[Entry, str] = {}  # with the symbol that pulled each member in
        self.plan, self.host, self.files = plan, host, files
        self.absent: list[Input] = []
        self.stub_is_known = stub is not None
        self._stub = next((stub_entry(given) for given in host.inputs if given.role is Role.DEVICE_OUTPUT), None)
        self._defined: dict[str, Entry] = {}
        self._strong: dict[str, tuple[Entry, bool]] = {}
        self.undefined: dict[str, Entry | None] = dict.fromkeys((*host.wanted, *(() if host.shared else ("main",))))
        self.unneeded: list[Entry] = []  # shared libraries that came before their users

        self.items = list(self._find_inputs())
        self.entries = [entry for item in self.items for entry in item.entries]
        self.left_out = self._find_left_out()
        self._views = index.views(self.entries + self.left_out, {self._stub: stub or HostSymbols()}, plan, host.wanted)
        self.doubts += [
            damage(entry.label, self._views[entry].error, "host") for entry in self.entries if self._views[entry].error
        ]
        is_complete = not self.doubts and not self.faults
        self._load()
        for found in References(self).judge() if is_complete else ():
            if isinstance(found, Fault):
                self.faults.append(found)
            else:
                self.doubts.append(found)

    def _find_inputs(self) -> Iterator[_Item]:
        mentions: Counter[str] = Counter()
        pasted = self.plan.link.standing is Standing.PASTED
        for given in self.host.inputs:
            if given.role is Role.DEVICE_OUTPUT and self._stub:
                yield _Item(given, [self._stub])
                continue
            found = None if given.role is Role.SOURCE else self.files.for_host(given, self.host.folders)
            if given.role is Role.SOURCE:
                self.doubts.append(not_compiled(given.spelling, "host"))
            elif found and found.file.kind != "missing":
                mentions[found.file.path] += 1
                if found.file.error:
                    self.doubts.append(damage(found.label, found.file.error, "host"))
                entries = self.plan.kept(self.files.entries(given, found, mentions[found.file.path]))
                is_lazy = found.file.is_archive and not given.whole
                if is_lazy and entries and not found.file.has_index and not self.host.any_order:
                    self.faults.append(Fault(Kind.NO_INDEX, entries=(entries[0],), stage="host"))
                yield _Item(given, entries, is_lazy)
            elif found and pasted and not given.name.endswith(".lib"):
                self.faults.append(Fault(Kind.MISSING_INPUT, values=(given.spelling,), stage="host"))
            elif (is_runtime(given) and not self._is_misplaced(given)) or (not pasted and not self._is_product(given)):
                self.absent.append(given)
            elif found:
                self.doubts.append(not_built(given.spelling, "host"))
            else:
                reason = f"{given.spelling} was not found, unless the compiler searches further folders"
                self.doubts.append(Doubt(reason, "Name its folder with -L.", label=given.spelling, stage="host"))

    def _is_misplaced(self, given: Input) -> bool:
        """Whether a pasted line lacks the -L for a library of a toolkit that is on this machine."""
        is_of_toolkit = given.role is Role.USER and library_name(given) in _CUDA_LIBRARIES
        return (
            is_of_toolkit and self.plan.link.standing is Standing.PASTED and os.path.exists(self.plan.link.toolkit.nvcc)
        )

    def _is_product(self, given: Input) -> bool:
        """Whether the build makes it. A library from elsewhere may simply not be on this machine."""
        root = self.plan.link.records.root or self.plan.link.folder
        return given.path.startswith(root.rstrip("/") + "/") or given.name.endswith((".o", ".obj"))

    def _find_left_out(self) -> list[Entry]:
        original = self.plan.original.host
        if not original or (original is self.host and not self.plan.dropped):
            return []
        present = {entry.unit for entry in self.entries}
        files = [
            (given, self.files.for_host(given, original.folders))
            for given in original.inputs
            if given.role is Role.USER
        ]
        entries = [entry for given, found in files if found for entry in self.files.entries(given, found)]
        return [entry for entry in entries if entry.unit not in present]

    def _load(self) -> None:
        searched: list[_Item] = []
        any_order = self.host.any_order
        for group, grouped in groupby(self.items, lambda item: item.given.group):
            searched = searched if any_order else []
            for item in grouped:
                if item.lazy:
                    searched.append(item)
                    self._search(searched if any_order else [item])
                for entry in () if item.lazy else item.entries:
                    self._include(entry, "", in_group=bool(group))
                    self._search(searched if any_order else [])
            if group:
                self._search(searched)

    def _search(self, archives: list[_Item]) -> None:
        undefined, count = self.undefined.keys(), -1
        while count != len(self.included):
            count = len(self.included)
            for entry in (entry for item in archives for entry in item.entries if entry not in self.included):
                if needed := undefined & self._views[entry].defined:
                    self._include(entry, min(needed))

    def _include(self, entry: Entry, needed: str, in_group: bool = False) -> None:
        view = self._views[entry]
        self.included[entry] = needed
        if entry.unit.outline.format == "shared" and not in_group and self.undefined.keys().isdisjoint(view.defined):
            self.unneeded.append(entry)
        for name, may_repeat in view.strong.items():
            first, first_may_repeat = self._strong.setdefault(name, (entry, may_repeat))
            if first is not entry and not (may_repeat and first_may_repeat) and not self.host.allow_duplicates:
                self.faults.append(Fault(Kind.MULTIPLE_DEFINITION, name, (entry, first), stage="host"))
        for name in view.defined.difference(self._defined):
            self._defined[name] = entry
            self.undefined.pop(name, None)
        for name in view.undefined:
            if name not in self._defined:
                self.undefined.setdefault(name, entry)

    def view(self, entry: Entry) -> HostView:
        return self._views[entry]
