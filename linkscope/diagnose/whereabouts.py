"""Where the definition of an undefined symbol is, and so why the link does not see it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from linkscope.diagnose.collisions import MOST_APART, distinct, merged, targets_of
from linkscope.diagnose.model import Cause, Finding
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.files import Files, is_foreign
from linkscope.link.model import Entry, Fault, Kind, Skip
from linkscope.link.result import Result
from linkscope.model.links import Input, Link, Role
from linkscope.store.store import Unit

KINDS = (Kind.UNDEFINED, Kind.UNRESOLVED_AT_LOAD)

_OF_SKIP = {
    Skip.NO_TARGET: Cause.OTHER_TARGET,
    Skip.NOT_RELOCATABLE: Cause.NOT_RELOCATABLE,
    Skip.ALREADY_LINKED: Cause.ALREADY_LINKED,
    Skip.HIDDEN: Cause.HIDDEN_ARCHIVE,
    Skip.HOST_ONLY: Cause.HOST_LINK_ONLY,
    Skip.SHARED: Cause.SHARED_LIBRARY,
}


class Home(NamedTuple):
    cause: Cause
    entry: Entry | None = None
    remark: str = ""
    holder: Entry | None = None  # the object to look in, if that is not `entry`


class Whereabouts:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._defined: dict[Unit, frozenset[str]] = {}

    def findings(self, result: Result, faults: Sequence[Fault]) -> Iterator[Finding]:
        by_symbol: dict[str, list[Fault]] = {}
        for fault in faults:
            by_symbol.setdefault(fault.symbol, []).append(fault)
        homes = self._homes(result, {symbol: own for symbol, own in by_symbol.items() if own[0].stage == "nvlink"})
        homes |= self._host_homes(result, {symbol: own[0] for symbol, own in by_symbol.items() if symbol not in homes})
        groups: dict[tuple[Cause, str], list[Finding]] = {}
        for symbol, own in by_symbol.items():
            home = homes[symbol]
            finding = Finding(
                own[0].kind.value,
                "error" if any(fault.is_error for fault in own) else "risk",
                own[0].stage,
                home.cause,
                [symbol],
                targets_of(own),
                _users(result, symbol, own),
                [home.entry] if home.entry else [],
                own,
                remark=home.remark,
            )
            groups.setdefault((home.cause, home.entry.file_label if home.entry else ""), []).append(finding)
        # A library that only the host linker gets also lacks its registration, which is the same problem.
        host_only = {home.entry.unit for home in homes.values() if home.entry and home.cause is Cause.HOST_LINK_ONLY}
        for (cause, _), group in groups.items():
            if cause is Cause.NO_DEVICE_LINK and all(entry.unit in host_only for one in group for entry in one.entries):
                continue
            is_one_cause = cause not in (Cause.NOWHERE, Cause.EDITED_AWAY, Cause.HOST_FUNCTION, Cause.LOCAL_KERNEL_STUB)
            yield from (
                [merged(group)] if is_one_cause or (cause is not Cause.NOWHERE and len(group) > MOST_APART) else group
            )

    def _homes(self, result: Result, wanted: dict[str, list[Fault]]) -> dict[str, Home]:
        homes = {symbol: home for symbol, own in wanted.items() if (home := _home_in_link(result, symbol, own))}
        missing = wanted.keys() - homes.keys()
        for home in self._candidates(result) if missing else ():
            holder = home.holder or home.entry
            found = missing & self.defined_in(holder.unit) if holder else set()
            homes.update(dict.fromkeys(found, home))
            if not (missing := missing - found):
                break
        for symbol in missing:
            is_runtime = symbol.startswith(("__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer", "cudaCG"))
            homes[symbol] = Home(Cause.NO_DEVICE_RUNTIME if is_runtime else Cause.NOWHERE)
        return homes

    def _host_homes(self, result: Result, wanted: dict[str, Fault]) -> dict[str, Home]:
        is_stale = not result.link.device and any(symbol.startswith(names.FATBIN_WRAPPER) for symbol in wanted)
        homes = {symbol: _host_home(result, fault, is_stale) for symbol, fault in wanted.items()}
        missing = {symbol for symbol, home in homes.items() if home.cause is Cause.NOWHERE} - {"main"}
        for entry, library in self._products(result.link) if missing else ():
            found = missing & self._files.host_names(entry.unit)
            homes.update(
                dict.fromkeys(found, Home(Cause.SHARED_LIBRARY, library) if library else Home(Cause.NOT_ON_LINE, entry))
            )
            if not (missing := missing - found):
                break
        return homes

    def _products(self, link: Link) -> Iterator[tuple[Entry, Entry | None]]:
        """Libraries first, since those are what one would add. An object comes with its shared library, if any."""
        shared: dict[str | None, Entry] = {}
        for path in sorted(link.records.products(), key=lambda path: path.endswith((".o", ".obj"))):
            given, target = Input(os.path.relpath(path, link.folder), path), link.records.target_of(path)
            for entry in self._files.entries(given, self._files.named(given)):
                yield entry, shared.get(target)
                if entry.unit.outline.format == "shared" and target:
                    shared[target] = entry

    def _candidates(self, result: Result) -> Iterator[Home]:
        """Every object that the device link did not take, the most telling first."""
        link, original = result.link, result.plan.original
        for skipped in result.skipped:
            yield Home(_OF_SKIP.get(skipped.why, Cause.UNREAD), skipped.entry, skipped.why.value)
        taken = {entry.unit for entry in result.entries}
        on_line = {entry.unit for entry in self._files.own_entries(link)} - result.plan.dropped
        yield from (
            Home(Cause.DROPPED, entry) for entry in self._files.own_entries(original) if entry.unit not in on_line
        )
        for line in link.lines:
            for given in (given for given in line.inputs if given.role is Role.USER):
                found = self._files.for_host(given, line.folders)
                if found and not is_foreign(given, found):
                    entries = (entry for entry in self._files.entries(given, found) if entry.unit not in taken)
                    yield from _homes_of(entries, Cause.HOST_LINK_ONLY)
        for entry, library in self._products(link):
            # A shared library hides its variables and kernels, so only its objects show them.
            for home in _homes_of([entry] if entry.unit not in taken else [], Cause.NOT_ON_LINE):
                yield Home(Cause.SHARED_LIBRARY, library, holder=entry) if library else home
        yield from (Home(Cause.HOST_FUNCTION, entry) for entry in result.entries)

    def defined_in(self, unit: Unit) -> frozenset[str]:
        """Without -rdc a device function leaves no trace but its host twin."""
        if unit not in self._defined:
            defined: set[str] = set()
            with suppress(FormatError):
                images = unit.outline.readable_images
                for image in images[:1]:
                    defined.update(
                        name
                        for name, symbol in unit.code(image).symbols.items()
                        if symbol.binding in ("strong", "weak")
                    )
                defined.update(unit.host_symbols().strong)
            self._defined[unit] = frozenset(defined)
        return self._defined[unit]


def _homes_of(entries: Iterable[Entry], cause_if_usable: Cause) -> Iterator[Home]:
    for entry in entries:
        outline = entry.unit.outline
        if outline.format == "shared":
            yield Home(Cause.SHARED_LIBRARY, entry)
        elif outline.modules:
            yield Home(cause_if_usable, entry)
        elif outline.finished and not outline.linked_ids:
            yield Home(Cause.NOT_RELOCATABLE, entry)


def _home_in_link(result: Result, symbol: str, faults: list[Fault]) -> Home | None:
    for run in result.runs:
        for module in run.table.modules if symbol in run.table.rewritten else ():
            if symbol in module.rewritten and module.original.code.symbols[symbol].defined:
                return Home(Cause.EDITED_AWAY, module.entry)
    failing = targets_of(faults)
    skipped = {skipped.entry for skipped in result.skipped}
    for run in result.runs:
        if run.target not in failing and (winner := run.table.winner(symbol)):
            remark = (
                Skip.NO_TARGET.value
                if winner.entry in skipped
                else "leaves it out for this target, as with #if __CUDA_ARCH__"
            )
            return Home(Cause.OTHER_TARGET, winner.entry, remark)
    return None


def _host_home(result: Result, fault: Fault, is_stale: bool) -> Home:
    symbol = fault.symbol
    if names.is_registration(symbol):
        if "cuda_device_runtime" in symbol:
            return Home(Cause.NO_DEVICE_RUNTIME)
        if len(fault.entries) < 2:
            return Home(Cause.STALE_DEVICE_LINK if is_stale else Cause.NO_DEVICE_LINK)
    if len(fault.entries) < 2 or not result.host:
        is_hidden = bool(result.host and fault.entries and symbol in result.host.view(fault.entries[0]).hidden)
        is_template = "<" in names.readable(symbol) and is_hidden and not fault.entries[0].unit.outline.modules
        return Home(Cause.LOCAL_KERNEL_STUB if is_template else Cause.NOWHERE)
    definer = fault.entries[1]
    if definer not in result.host.entries:
        return Home(Cause.DROPPED, definer)
    return Home(Cause.LIBRARY_ORDER if symbol in result.host.view(definer).defined else Cause.EDITED_AWAY, definer)


def _users(result: Result, symbol: str, faults: list[Fault]) -> tuple[Entry, ...]:
    targets = targets_of(faults)
    users = [module.entry for run in result.runs if run.target in targets for module in run.table.mentions(symbol)]
    return distinct([*users, *(entry for fault in faults for entry in fault.entries[:1])])
