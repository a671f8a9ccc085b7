"""Declarations and definitions of one symbol that disagree."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from linkscope.diagnose.grouping import distinct, targets_of
from linkscope.diagnose.source.locator import SourceLocator
from linkscope.diagnose.wording import explanation
from linkscope.formats import names
from linkscope.formats.facts import Symbol
from linkscope.link.device.view import Module
from linkscope.link.simulation import Simulation
from linkscope.model import causes
from linkscope.model.faults.symbols import Mismatch
from linkscope.model.findings import Explanation, Finding
from linkscope.model.targets import Target

_AS_IN_SOURCE = {
    "function": "a __device__ function",
    "kernel": "a kernel",
    "global": "__device__",
    "constant": "__constant__",
    "shared": "__shared__",
}
_PROTOTYPE_LETTERS = {"v": "void", "i": "32 bits", "l": "64 bits"}  # and `b20` for an aggregate of 20 bytes


def mismatch_findings(faults: Sequence[Mismatch], simulation: Simulation) -> Iterator[Finding]:
    groups: dict[str, list[Mismatch]] = {}
    for fault in faults:
        groups.setdefault(names.numbered_owner(fault.symbol) or fault.symbol, []).append(fault)
    for group in groups.values():
        first = group[0]
        yield Finding(
            first.kind,
            "error",
            first.stage,
            causes.NUMBERED_INITIALIZER if names.numbered_owner(first.symbol) else causes.DECLARATIONS_DISAGREE,
            symbols=tuple(dict.fromkeys(fault.symbol for fault in group)),
            targets=targets_of(group),
            objects=distinct(module.ref for module in _mentions(first.symbol, first.target, simulation)),
            faults=tuple(group),
        )


def _mentions(symbol: str, target: Target | None, simulation: Simulation) -> list[Module]:
    return [module for device in simulation.devices_for([target]) for module in device.mentions(symbol)]


def explain_mismatch(finding: Finding, simulation: Simulation, locator: SourceLocator) -> Explanation:
    symbol = finding.symbol
    modules = _mentions(symbol, finding.targets[0], simulation)
    details = [f"{module.ref.label} {_describe(module.code.symbols[symbol])}" for module in modules]

    first_with_variant: dict[Symbol, Module] = {}
    for module in modules:
        first_with_variant.setdefault(module.code.symbols[symbol], module)
    located = (locator.locate(symbol, module.ref, variant.defined) for variant, module in first_with_variant.items())
    locations = list(dict.fromkeys(location for location in located if location))

    if finding.cause is causes.DECLARATIONS_DISAGREE:
        refs = [module.ref for module in first_with_variant.values()]
        stale = {ref: source for ref in refs if (source := locator.files.changed_since_compiled(ref))}
        if 0 < len(stale) < len(refs):  # if all are stale, that does not explain why they differ
            ref, source = next(iter(stale.items()))
            return explanation(
                finding,
                causes.STALE_OBJECT,
                locations=locations,
                details=details,
                object=ref.label,
                source=locator.files.display_path(source),
            )
    return explanation(finding, finding.cause, locations=locations, details=details)


def _describe(symbol: Symbol) -> str:
    verb = "defines" if symbol.defined else "declares"
    text = f"{verb} it as {'__managed__' if symbol.managed else _AS_IN_SOURCE[symbol.kind]}"
    if symbol.prototype:
        parts = re.findall(r"b\d+|\w", symbol.prototype)
        returned, *parameters = [_PROTOTYPE_LETTERS.get(part, f"{part[1:]} bytes") for part in parts]
        return f"{text}: ({', '.join(parameters)}) -> {returned}"
    if not symbol.size:
        return text
    unit = "bytes of parameters" if symbol.kind == "kernel" else "bytes"
    return f"{text}, {symbol.size:,} {unit}"
