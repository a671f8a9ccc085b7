"""Where the definition of an undefined symbol is, and so why the link does not see it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from linkscope.diagnose.grouping import targets_of
from linkscope.diagnose.library_search import find_libraries
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.link.inputs import InputFiles, InputObject, is_installed
from linkscope.link.runtime_libraries import library_name
from linkscope.link.simulation import Simulation
from linkscope.model import causes
from linkscope.model.causes import Cause
from linkscope.model.faults.symbols import Unresolved
from linkscope.model.known_libraries import known_library_of
from linkscope.model.links import Input, Link, Role
from linkscope.model.objects import ObjectRef, SkipReason
from linkscope.store.unit import Unit

_CAUSE_OF_SKIP = {
    SkipReason.NO_TARGET: causes.BUILT_FOR_OTHER_TARGET,
    SkipReason.NOT_RELOCATABLE: causes.BUILT_WITHOUT_RDC,
    SkipReason.ALREADY_LINKED: causes.ALREADY_DEVICE_LINKED,
    SkipReason.HIDDEN: causes.HIDDEN_BY_SHARED_LIBRARY,
    SkipReason.HOST_ONLY: causes.HOST_LINK_ONLY,
    SkipReason.SHARED: causes.IN_SHARED_LIBRARY,
}
# What a launch or a grid-wide synchronisation in device code calls.
_DEVICE_RUNTIME_CALLS = ("__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer", "cudaCG")


class MissingDefinition(NamedTuple):
    cause: Cause
    definer: ObjectRef | None = None
    remark: str = ""


class _Candidate(NamedTuple):
    """If this unit defines the symbol, that is the answer."""

    unit: Unit
    answer: MissingDefinition


class _ProductObject(NamedTuple):
    """An object that the build makes, by itself or in a library."""

    obj: InputObject
    shared_library: ObjectRef | None  # the one that it is linked into, if any


class DefinitionSearch:
    def __init__(self, files: InputFiles) -> None:
        self._files = files
        self._definitions: dict[Unit, frozenset[str]] = {}

    def search(
        self, faults: Mapping[str, Sequence[Unresolved]], simulation: Simulation
    ) -> dict[str, MissingDefinition]:
        """For each symbol. One that both links lack is searched for as a device symbol."""
        on_device = {symbol: own for symbol, own in faults.items() if own[0].stage == "nvlink"}
        on_host = {symbol: own[0] for symbol, own in faults.items() if symbol not in on_device}
        return self._search_device(on_device, simulation) | self._search_host(on_host, simulation)

    def _search_device(
        self, faults: Mapping[str, Sequence[Unresolved]], simulation: Simulation
    ) -> dict[str, MissingDefinition]:
        answers = {}
        for symbol, own in faults.items():
            if answer := _edited_away(symbol, simulation) or _on_another_target(symbol, own, simulation):
                answers[symbol] = answer
        missing = faults.keys() - answers.keys()
        candidates = self._device_candidates(simulation)
        while missing and (candidate := next(candidates, None)):
            found = missing & self._defined_in(candidate.unit)
            answers.update(dict.fromkeys(found, candidate.answer))
            missing -= found
        for symbol in missing:
            is_of_runtime = symbol.startswith(_DEVICE_RUNTIME_CALLS)
            answers[symbol] = MissingDefinition(causes.MISSING_DEVICE_RUNTIME if is_of_runtime else causes.NOT_DEFINED)
        return answers

    def _search_host(self, faults: Mapping[str, Unresolved], simulation: Simulation) -> dict[str, MissingDefinition]:
        # Only the output of a device link refers to a fatbin wrapper, so here it comes from an earlier build.
        has_stale_link = not simulation.result.link.device and any(
            symbol.startswith(names.FATBIN_WRAPPER) for symbol in faults
        )
        answers = {symbol: _among_host_inputs(fault, simulation, has_stale_link) for symbol, fault in faults.items()}
        missing = {symbol for symbol, answer in answers.items() if answer.cause is causes.NOT_DEFINED} - {"main"}
        products = self._products(simulation.result.link)
        while missing and (product := next(products, None)):
            found = missing & self._files.host_definitions(product.obj.unit)
            answer = MissingDefinition(causes.LIBRARY_NOT_ON_LINE, product.obj.ref)
            if product.shared_library:
                answer = MissingDefinition(causes.NOT_EXPORTED, product.shared_library)
            answers.update(dict.fromkeys(found, answer))
            missing -= found
        return answers | self._search_libraries(missing, simulation.result.link)

    def _search_libraries(self, symbols: set[str], link: Link) -> dict[str, MissingDefinition]:
        if not symbols or not link.host:
            return {}
        on_line = set(map(library_name, (*link.host.inputs, *link.host.after)))
        answers = {}
        for symbol in symbols:
            if (library := known_library_of(symbol)) and on_line.isdisjoint(library.names):
                answers[symbol] = MissingDefinition(causes.LIBRARY_NOT_AT_HAND, remark=library.title)
        for found in find_libraries(symbols, link, link.host, self._files):
            answers.update(
                dict.fromkeys(found.symbols, MissingDefinition(causes.LIBRARY_NOT_ON_LINE, found.definer.ref))
            )
        return answers

    def _device_candidates(self, simulation: Simulation) -> Iterator[_Candidate]:
        """Every object whose device code the link did not take, the most telling first."""
        result, files = simulation.result, self._files
        for skipped in result.skipped:
            cause = _CAUSE_OF_SKIP.get(skipped.reason, causes.SKIPPED_BY_NVLINK)
            yield _Candidate(simulation.unit(skipped.ref), MissingDefinition(cause, skipped.ref, skipped.reason.value))

        on_line = {obj.ref.unit_id for obj in files.own_objects(result.link)} - result.plan.dropped_members
        for obj in files.own_objects(result.plan.original):
            if obj.ref.unit_id not in on_line:
                yield _Candidate(obj.unit, MissingDefinition(causes.DROPPED, obj.ref))

        taken = {ref.unit_id for ref in result.device_objects}
        for obj in self._host_linker_objects(result.link):
            if obj.ref.unit_id not in taken and (cause_here := _cause_for(obj, causes.HOST_LINK_ONLY)):
                yield _Candidate(obj.unit, MissingDefinition(cause_here, obj.ref))

        for obj, shared_library in self._products(result.link):
            if obj.ref.unit_id not in taken and (cause_here := _cause_for(obj, causes.LIBRARY_NOT_ON_LINE)):
                if shared_library:  # which hides its variables and kernels, so only its objects show them
                    yield _Candidate(obj.unit, MissingDefinition(causes.IN_SHARED_LIBRARY, shared_library))
                else:
                    yield _Candidate(obj.unit, MissingDefinition(cause_here, obj.ref))

        for ref in result.device_objects:
            yield _Candidate(simulation.unit(ref), MissingDefinition(causes.HOST_FUNCTION_ONLY, ref))

    def _host_linker_objects(self, link: Link) -> Iterator[InputObject]:
        """What a host linker would take for the user's own inputs."""
        for line in link.lines:
            for given in line.inputs:
                found = self._files.for_host(given, line.folders) if given.role is Role.USER else None
                if found and not is_installed(given, found):
                    yield from self._files.objects_in(given, found)

    def _products(self, link: Link) -> Iterator[_ProductObject]:
        """Libraries first, since those are what one would add."""
        shared_library_of_target: dict[str | None, ObjectRef] = {}
        for path in sorted(link.records.products(), key=lambda path: path.endswith((".o", ".obj"))):
            given = Input(os.path.relpath(path, link.folder), path)
            build_target = link.records.target_of(path)
            for obj in self._files.objects_in(given, self._files.by_path(given)):
                yield _ProductObject(obj, shared_library_of_target.get(build_target))
                if build_target and obj.unit.outline.format == "shared":
                    shared_library_of_target[build_target] = obj.ref

    def _defined_in(self, unit: Unit) -> frozenset[str]:
        """Host symbols count too: without -rdc, a device function leaves no trace but its host twin."""
        if unit not in self._definitions:
            defined: set[str] = set()
            with suppress(FormatError):
                for image in unit.outline.readable_images[:1]:
                    symbols = unit.code(image).symbols
                    defined.update(name for name, symbol in symbols.items() if symbol.binding in ("strong", "weak"))
                defined.update(unit.host_symbols().strong)
            self._definitions[unit] = frozenset(defined)
        return self._definitions[unit]


def _cause_for(obj: InputObject, cause_if_linkable: Cause) -> Cause | None:
    """None if it has no device code."""
    outline = obj.unit.outline
    if outline.format == "shared":
        return causes.IN_SHARED_LIBRARY
    if outline.modules:
        return cause_if_linkable
    if outline.finished and not outline.linked_ids:
        return causes.BUILT_WITHOUT_RDC
    return None


def _edited_away(symbol: str, simulation: Simulation) -> MissingDefinition | None:
    for device in simulation.devices:
        if symbol in device.rewritten:
            for module in device.compiled_holders(symbol):
                if symbol in module.rewritten and module.original.code.symbols[symbol].defined:
                    return MissingDefinition(causes.EDITED_AWAY, module.ref)
    return None


def _on_another_target(symbol: str, faults: Sequence[Unresolved], simulation: Simulation) -> MissingDefinition | None:
    failing = targets_of(faults)
    for device in simulation.devices:
        if device.target not in failing and (winner := device.winner(symbol)):
            remark = "leaves it out for this target, as with #if __CUDA_ARCH__"
            if any(skipped.ref == winner.ref for skipped in simulation.result.skipped):
                remark = SkipReason.NO_TARGET.value
            return MissingDefinition(causes.BUILT_FOR_OTHER_TARGET, winner.ref, remark)
    return None


def _among_host_inputs(fault: Unresolved, simulation: Simulation, has_stale_link: bool) -> MissingDefinition:
    symbol, host = fault.symbol, simulation.host
    assert host
    if fault.cause:
        return MissingDefinition(fault.cause, fault.definer, fault.remark)
    if names.is_device_runtime_registration(symbol):
        return MissingDefinition(causes.MISSING_DEVICE_RUNTIME)
    if fault.user and fault.definer:
        if fault.definer not in simulation.result.host_objects:
            return MissingDefinition(causes.DROPPED, fault.definer)
        if simulation.unit(fault.definer).outline.format == "shared":
            return MissingDefinition(causes.AS_NEEDED_ORDER, fault.definer)
        cause = causes.LIBRARY_ORDER if host.defines(fault.definer, symbol) else causes.EDITED_AWAY
        return MissingDefinition(cause, fault.definer)
    if names.is_registration(symbol):
        return MissingDefinition(causes.STALE_DEVICE_LINK if has_stale_link else causes.MISSING_DEVICE_LINK)
    if fault.user and host.has_hidden_reference(fault.user, symbol):
        is_template = "<" in names.readable(symbol)
        if is_template and not simulation.unit(fault.user).outline.modules:
            return MissingDefinition(causes.LOCAL_KERNEL_STUB)
    return MissingDefinition(causes.NOT_DEFINED)
