"""The host link, as a list of passes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from linkscope.formats.facts import HostSymbols
from linkscope.link.host.find_inputs import find_inputs, objects_dropped
from linkscope.link.host.object_symbols import ObjectSymbols
from linkscope.link.host.resolve import resolve_symbols
from linkscope.link.host.symbol_index import HostIndex
from linkscope.link.host.undefined import HostState, doubt_fragile_definitions, find_undefined
from linkscope.link.host.view import HostView
from linkscope.link.inputs import InputFiles, InputObject
from linkscope.model.doubts import RUN_THE_LINK, Doubt, unreadable
from linkscope.model.faults.base import Fault
from linkscope.model.links import HostLink
from linkscope.model.results import Plan


class LinkedHost(NamedTuple):
    objects: Sequence[InputObject]
    faults: tuple[Fault, ...]
    doubts: tuple[Doubt, ...]
    view: HostView


def link_host(plan: Plan, host: HostLink, stub: HostSymbols | None, files: InputFiles, index: HostIndex) -> LinkedHost:
    """`stub` is None if what the device link will register is not known."""
    inputs = find_inputs(plan, host, files)
    dropped = objects_dropped(plan, inputs.objects, files)
    symbols = index.symbols_of(inputs.files, dropped, stub or HostSymbols(), plan.rewrites, host.wanted)
    problems = [*inputs.problems, *(_unreadable(obj, symbols[obj]) for obj in inputs.objects if symbols[obj].error)]
    has_every_input = not problems

    resolution = resolve_symbols(inputs.files, symbols, host)
    problems += resolution.duplicates
    if has_every_input:  # otherwise the missing input could define anything
        state = HostState(plan.link, host, files, inputs, dropped, symbols, resolution, stub_is_known=stub is not None)
        problems += find_undefined(state)
        problems += doubt_fragile_definitions(state)

    return LinkedHost(
        inputs.objects,
        faults=tuple(problem for problem in problems if isinstance(problem, Fault)),
        doubts=tuple(problem for problem in problems if isinstance(problem, Doubt)),
        view=HostView(files, symbols, resolution.loaded),
    )


def _unreadable(obj: InputObject, symbols: ObjectSymbols) -> Doubt:
    doubt = unreadable(obj.ref.label, symbols.error, "host")
    is_intact = obj.unit.outline.format == "intermediate"  # only its compiler can read it, so a rebuild is no help
    return doubt.replace(remedy=RUN_THE_LINK) if is_intact else doubt
