"""Definitions that collide, grouped by cause. Three hundred clashes from one copied library are one finding."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress

from linkscope.diagnose.model import Cause, Finding
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.model import Entry, Fault, Kind
from linkscope.link.result import Result
from linkscope.model.targets import Target

KINDS = (Kind.MULTIPLE_DEFINITION, Kind.REGISTERED_TWICE)
MOST_APART = 6  # with more clashes than this between the same objects, one finding has them all


def collision_findings(result: Result, faults: Sequence[Fault]) -> Iterator[Finding]:
    groups: dict[Hashable, list[Finding]] = {}
    causes: dict[tuple[Entry, ...], Cause] = {}
    for symbol, own in _by_symbol(faults).items():
        entries = _definers(result, symbol, own)
        if entries not in causes:
            causes[entries] = _cause(entries)
        cause = causes[entries]
        key: Hashable = entries
        if cause is not Cause.SEPARATE_FILES:
            key = tuple(dict.fromkeys((entry.file_label, entry.mention) for entry in entries))
        finding = Finding(
            own[0].kind.value, "error", own[0].stage, cause, [symbol], targets_of(own), entries, faults=own
        )
        groups.setdefault((cause, key), []).append(finding)
    for group in groups.values():
        if group[0].cause is Cause.SEPARATE_FILES and len(group) <= MOST_APART:
            yield from group
        else:
            yield merged(sorted(group, key=lambda finding: names.is_registration(finding.symbol)))


def merged(findings: Sequence[Finding]) -> Finding:
    faults = [fault for finding in findings for fault in finding.faults]
    return findings[0]._replace(
        symbols=[symbol for finding in findings for symbol in finding.symbols],
        targets=list(dict.fromkeys(target for finding in findings for target in finding.targets)),
        entries=distinct(entry for finding in findings for entry in finding.entries),
        elsewhere=distinct(entry for finding in findings for entry in finding.elsewhere),
        faults=faults,
    )


def targets_of(faults: Iterable[Fault]) -> list[Target]:
    return list(dict.fromkeys(fault.target for fault in faults if fault.target))


def distinct(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The device link and the host link may spell one input in two ways."""
    seen: dict[Hashable, Entry] = {}
    for entry in entries:
        seen.setdefault((entry.unit, entry.mention), entry)
    return tuple(seen.values())


def _by_symbol(faults: Sequence[Fault]) -> dict[str, list[Fault]]:
    """A kernel's launch stub, a Windows twin and a constructor's variants all stand for one thing in the source."""
    by_symbol: dict[str, list[Fault]] = {}
    aliases: dict[str, str] = {}
    for fault in sorted(faults, key=lambda fault: "__device_stub__" in fault.symbol):
        symbol = aliases.get(fault.symbol)
        if symbol is None:
            symbol = aliases[fault.symbol] = _principal(fault.symbol, by_symbol)
        by_symbol.setdefault(symbol, []).append(fault)
    return by_symbol


def _principal(symbol: str, known: dict[str, list[Fault]]) -> str:
    if kernel := names.stubbed_kernel(symbol):
        return kernel if kernel in known else names.identifier(names.readable(kernel))
    if symbol.startswith("?"):
        word = names.identifier(names.readable(symbol))
        return next((other for other in known if word in other and names.are_twins(other, symbol)), symbol)
    return next((variant for variant in names.structor_variants(symbol) if variant in known), symbol)


def _definers(result: Result, symbol: str, faults: list[Fault]) -> tuple[Entry, ...]:
    """nvlink may blame a file that only declares the symbol, so the tables are asked."""
    entries: list[Entry] = []
    for run in result.runs:
        if any(fault.target == run.target for fault in faults):
            modules = run.table.holders(symbol)
            entries += [module.entry for module in modules if module.code.symbols[symbol].binding == "strong"]
    others = [fault for fault in faults if fault.stage != "nvlink" or len(entries) < 2]
    return distinct([*entries, *(entry for fault in others for entry in reversed(fault.entries))])


def _cause(entries: Sequence[Entry]) -> Cause:
    if all(entry.unit.outline.linked_ids or not entry.unit.span[1] for entry in entries):
        return Cause.OVERLAPPING_LINKS
    if len({entry.unit for entry in entries}) == 1:
        return Cause.ENTERS_TWICE
    if len({_origin(entry) for entry in entries}) > 1:
        return Cause.SEPARATE_FILES
    return Cause.ENTERS_TWICE if len({_compilation(entry) for entry in entries}) == 1 else Cause.BUILT_TWICE


def _origin(entry: Entry) -> str:
    ids = entry.unit.outline.module_ids
    return names.module_origin(ids[0]) if ids else f"{entry.name} {_compilation(entry)}"


def _compilation(entry: Entry) -> tuple[str, int]:
    with suppress(FormatError):
        return entry.unit.host_symbols().compilation, entry.unit.span[1]
    return "", entry.unit.span[1]
