"""What a link holds, in the three tiers that people browse: inputs, objects and symbols."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.model import Finding
from linkscope.formats import names
from linkscope.formats.facts import Symbol
from linkscope.link.files import Files, is_device_runtime, is_foreign, is_runtime
from linkscope.link.model import Entry, Module
from linkscope.link.nvlink import Run
from linkscope.model.links import Input, Link, Role
from linkscope.store.store import Unit


class Shelf(NamedTuple):
    """A library on the line, or a run of loose objects."""

    inputs: tuple[Input, ...]
    spellings: tuple[str, ...]  # how an edit names each of those
    entries: tuple[Entry, ...]
    is_loose: bool
    state: str = ""  # "dropped", "host only" or "not found"

    @property
    def key(self) -> tuple[str, bool]:
        return "" if self.is_loose else self.spellings[0], self.state == "dropped"


class Inventory:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        result, files = analysis.result, analysis.analyst.simulator.files
        self.shelves = _shelves(result.link, files)
        if result.link.lines != result.plan.original.lines:
            present = {given.key for line in result.link.lines for given in line.inputs}
            before = _shelves(result.plan.original, files, merge_loose=False)
            self.shelves += [shelf._replace(state="dropped") for shelf in before if shelf.inputs[0].key not in present]
        self.by_symbol: dict[str, Finding] = {}
        self.by_unit: dict[Unit, Finding] = {}
        for finding in reversed(analysis.findings):
            if finding.is_problem:
                self.by_symbol.update(dict.fromkeys(finding.symbols, finding))
                self.by_unit.update({entry.unit: finding for entry in finding.entries})

    def problem_of(self, entries: Iterable[Entry]) -> Finding | None:
        findings = filter(None, (self.by_unit.get(entry.unit) for entry in entries))
        return min(findings, key=lambda finding: finding.severity, default=None)

    def is_dropped(self, entry: Entry) -> bool:
        gone = (shelf for shelf in self.shelves if shelf.state == "dropped")
        return entry.unit in self.analysis.result.plan.dropped or any(entry.input in shelf.inputs for shelf in gone)

    def modules_of(self, entries: Iterable[Entry]) -> list[Module]:
        units = {entry.unit for entry in entries}
        return [
            module for run in self.analysis.result.runs for module in run.table.modules if module.entry.unit in units
        ]

    def state(self, symbol: str, run: Run, unit: Unit | None = None) -> str:
        """How many strong definitions, or else: weak, static, undefined, or gone after an edit."""
        holders = [module for module in run.table.holders(symbol) if unit in (None, module.entry.unit)]
        bindings = [module.code.symbols[symbol].binding for module in holders]
        if count := bindings.count("strong"):
            return str(count)
        marks = {"weak": "w", "common": "w", "local": "s", "declared": "u"}
        return next(
            (mark for binding, mark in marks.items() if binding in bindings), "-" * (symbol in run.table.rewritten)
        )


def symbols_in(modules: Iterable[Module]) -> list[str]:
    seen: dict[str, Symbol] = {}
    for module in modules:
        seen.update(module.original.code.symbols)
    copies = {name for name in seen if "$" in name and seen[name].kind == "function"}  # specialised by the compiler
    return [name for name in filterfalse(names.is_noise, seen) if name not in copies]


def own_modules(analysis: Analysis) -> list[Module]:
    modules = (module for run in analysis.result.runs for module in run.table.modules)
    return [module.original for module in modules if not is_device_runtime(module.entry)]


def matching(symbols: Sequence[str], query: str) -> list[str]:
    """Those whose mangled or readable name holds the query. A word of the query rules most out before demangling."""
    query = query.lower()
    words = names.spelled_words(query)
    for word in words:
        symbols = [symbol for symbol in symbols if word in symbol.lower()]
    if words == [query]:
        return list(symbols)
    return [symbol for symbol in symbols if query in symbol.lower() or query in names.readable(symbol).lower()]


def _shelves(link: Link, files: Files, merge_loose: bool = True) -> list[Shelf]:
    shelves: list[Shelf] = []
    listed: set[str] = set()
    for line in link.lines:
        inputs = [given for given in line.inputs if given.role in (Role.USER, Role.DRIVER) and given.key not in listed]
        counts = Counter(given.key for given in inputs if given.role is Role.USER)
        mentions: Counter[str] = Counter()
        for given in inputs:
            key = given.key
            mentions[key] += 1
            found = files.for_host(given._replace(static=line is link.device), line.folders)
            entries = files.entries(given, found, mentions[key]) if found else ()
            is_plumbing = is_foreign(given, found) if found else is_runtime(given)
            if (is_plumbing and not any(entry.unit.outline.modules for entry in entries)) or (
                given.role is Role.DRIVER and mentions[key] > 1
            ):
                continue
            is_loose = bool(given.path) and not (found and found.file.is_archive) and not given.name.startswith("lib")
            state = (
                "not found"
                if not found or found.file.kind == "missing"
                else "host only" * bool(link.device and line is link.host)
            )
            spelling = given.spelling + f"#{mentions[key]}" * (counts[key] > 1)
            shelves.append(Shelf((given,), (spelling,), entries, is_loose, state))
        listed.update(given.key for given in inputs)
    return _with_loose_runs(shelves) if merge_loose else shelves


def _with_loose_runs(shelves: list[Shelf]) -> list[Shelf]:
    runs: list[list[Shelf]] = []
    for shelf in shelves:
        if runs and shelf.is_loose and runs[-1][0].is_loose and runs[-1][0].state == shelf.state:
            runs[-1].append(shelf)
        else:
            runs.append([shelf])
    return [
        run[0]._replace(
            inputs=tuple(shelf.inputs[0] for shelf in run),
            spellings=tuple(shelf.spellings[0] for shelf in run),
            entries=tuple(entry for shelf in run for entry in shelf.entries),
        )
        for run in runs
    ]
