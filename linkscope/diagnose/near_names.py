"""A definition that was probably meant for an undefined symbol, and how the two differ."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.simulation import Simulation
from linkscope.model import causes
from linkscope.model.causes import Cause
from linkscope.model.findings import Finding
from linkscope.model.objects import ObjectRef


class NearName(NamedTuple):
    symbol: str
    definer: ObjectRef
    cause: Cause
    difference: str


def find_near_name(finding: Finding, simulation: Simulation) -> NearName | None:
    for symbol, definer in _definitions_of_same_identifier(finding, simulation):
        return NearName(symbol, definer, *_difference(finding.symbol, symbol))
    return None


def _definitions_of_same_identifier(finding: Finding, simulation: Simulation) -> Iterator[tuple[str, ObjectRef]]:
    identifier = names.identifier(names.readable(finding.symbol))

    def is_near(name: str) -> bool:
        return identifier in name and name != finding.symbol and names.identifier(names.readable(name)) == identifier

    for device in simulation.devices[:1]:
        for name in filter(is_near, device.known_names()):
            yield from ((name, module.ref) for module in device.holders(name) if module.code.symbols[name].defined)
    if finding.stage == "host":
        for ref in simulation.result.host_objects:
            with suppress(FormatError):
                symbols = simulation.unit(ref).host_symbols()
                yield from ((name, ref) for name in filter(is_near, (*symbols.strong, *symbols.weak)))


def _difference(wanted_symbol: str, defined_symbol: str) -> tuple[Cause, str]:
    wanted, defined = names.readable(wanted_symbol), names.readable(defined_symbol)
    if wanted == defined:
        return causes.PRIVATE_DEFINITION, "its linkage: `static` or `const` makes it private"

    wanted_name, defined_name = names.without_parameters(wanted), names.without_parameters(defined)
    if wanted_name != defined_name and wanted_name.partition("<")[0] == defined_name.partition("<")[0]:
        return causes.OTHER_INSTANTIATION, "its template arguments"

    is_one_mangled = wanted_symbol.startswith("_Z") != defined_symbol.startswith("_Z")
    has_parameters = wanted != wanted_name or defined != defined_name
    if is_one_mangled and has_parameters:
        return causes.NEAR_NAME, 'its linkage: only one side is `extern "C"`'
    if wanted_name != defined_name:
        return causes.NEAR_NAME, "its namespace or class"
    if wanted.replace(" const", "") == defined.replace(" const", ""):
        return causes.NEAR_NAME, "`const`"
    return causes.NEAR_NAME, "its parameters"
