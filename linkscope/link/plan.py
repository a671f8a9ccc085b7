"""A link with its edits applied."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from linkscope.errors import LinkScopeError, NotInLinkError
from linkscope.formats.facts import CODE, Kind
from linkscope.link.edits import Edit, parse_move, parse_release, parse_targets
from linkscope.link.files import DEVICE_RUNTIME, Files, is_runtime, library_name
from linkscope.link.model import Entry, Rewrite
from linkscope.link.naming import InputNames, refusal
from linkscope.model.links import DeviceLink, Input, Link, Role, Toolkit
from linkscope.store.store import Unit

Inputs = tuple[Input, ...]
SymbolFinder = Callable[[Link, str], Mapping[str, Kind]]


class Plan(NamedTuple):
    link: Link
    original: Link
    dropped: frozenset[Unit] = frozenset()  # members; a whole input is simply not on the line
    rewrites: Mapping[Unit | None, Mapping[str, Rewrite]] = {}  # None stands for every copy

    def kept(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry in entries if entry.unit not in self.dropped] if self.dropped else list(entries)

    def rewrites_in(self, unit: Unit, symbols: AbstractSet[str]) -> dict[str, Rewrite]:
        tables = (self.rewrites[key] for key in (None, unit) if key in self.rewrites)
        return {name: table[name] for table in tables for name in table.keys() & symbols}


def make_plan(link: Link, edits: Iterable[Edit], files: Files, find_symbols: SymbolFinder) -> Plan:
    """Raises LinkScopeError if an edit names something that is unknown or ambiguous."""
    plan = Plan(link, link)
    rewrites: dict[Unit | None, dict[str, Rewrite]] = {}
    for edit in edits:
        if edit.action == "inline" or edit.action == "weak" or edit.action == "static":
            symbol, where = split_copy(edit.argument)
            units = InputNames(plan.link, files).units(where) if where else None
            for name, kind in find_symbols(plan.link, symbol).items():
                rewrite: Rewrite = edit.action
                if rewrite != "static" and kind != "function":
                    rewrite = "weak" if kind in CODE else "comdat"
                for unit in units or (None, *(unit for unit in rewrites if name in rewrites[unit])):
                    rewrites.setdefault(unit, {})[name] = rewrite
        else:
            plan = _LINE_EDITS[edit.action](plan, edit.argument, files)
    return plan._replace(rewrites=rewrites)


def split_copy(argument: str) -> tuple[str, str]:
    """`SYMBOL@INPUT`. MSVC names are full of `@`, and end in a capital or a digit."""
    found = re.fullmatch(r"(\?.*@[A-Z0-9_]+|[^?][^@]*)@(.*[^A-Z0-9_@].*)", argument)
    return (found[1], found[2]) if found else (argument, "")


def _with_inputs(plan: Plan, change: Callable[[Inputs], Iterable[Input]]) -> Plan:
    device, host = plan.link.device, plan.link.host
    device = device and device._replace(inputs=tuple(change(device.inputs)))
    host = host and host._replace(inputs=tuple(change(host.inputs)))
    return plan._replace(link=plan.link._replace(device=device, host=host))


def _drop(plan: Plan, argument: str, files: Files) -> Plan:
    inputs = InputNames(plan.link, files)
    if members := inputs.members(argument):
        return plan._replace(dropped=plan.dropped.union(members))
    named = inputs.find(argument)

    def without(line: Inputs) -> list[Input]:
        gone = inputs.positions(line, *named)
        return [given for position, given in enumerate(line) if position not in gone]

    return _with_inputs(plan, without)


def _move(plan: Plan, argument: str, files: Files) -> Plan:
    inputs = InputNames(plan.link, files)
    moved_name, side, anchor_name = parse_move(argument)
    moved, anchor = inputs.find(moved_name), inputs.find(anchor_name)
    if moved == anchor:
        raise LinkScopeError(f"--move {argument}: an input cannot move past itself")

    def reordered(line: Inputs) -> Inputs:
        taken = inputs.positions(line, *moved)
        anchors = [position for position in inputs.positions(line, *anchor) if position not in taken]
        if not anchors:
            return line
        beside = anchors[0 if side == "before" else -1]
        place = beside + (side == "after")
        return (
            *(given for position, given in enumerate(line[:place]) if position not in taken),
            *(line[position]._replace(group=line[beside].group) for position in taken),
            *(given for position, given in enumerate(line[place:], place) if position not in taken),
        )

    return _with_inputs(plan, reordered)


def _add(plan: Plan, argument: str, files: Files) -> Plan:
    added = Input(argument) if argument.startswith("-l") else _file_to_add(plan.link, argument)
    inputs = InputNames(plan.link, files)
    lines = [line.inputs for line in plan.link.lines]
    lacking = [
        line
        for line in lines
        if not any(given.path == added.path and inputs.identity(given) == inputs.identity(added) for given in line)
    ]

    def extended(line: Inputs) -> Inputs:
        # A library that one line has already goes on the other alone. Otherwise this is a second mention.
        return _appended(line, added) if line in lacking or not lacking else line

    return _with_inputs(plan, extended)


def _appended(line: Inputs, added: Input) -> Inputs:
    """After the user's own inputs, and before the runtime libraries that close the line."""
    place = len(line)
    while place and is_runtime(line[place - 1]):
        place -= 1
    return (*line[:place], added._replace(group=line[place - 1].group if place else 0), *line[place:])


def _file_to_add(link: Link, argument: str) -> Input:
    paths = [path for path in (os.path.join(link.folder, argument), os.path.abspath(argument)) if os.path.isfile(path)]
    paths = paths[:1] or [path for path in link.records.products() if path.endswith("/" + argument)]
    if len(paths) != 1:
        products = (os.path.relpath(path, link.folder) for path in paths or link.records.products())
        raise refusal(
            f"'{argument}' could be any of" if paths else f"there is no file '{argument}' to add; the build has",
            products,
        )
    path = os.path.normpath(paths[0])
    return Input(argument if os.path.isabs(argument) else os.path.relpath(path, link.folder), path)


def _arch(plan: Plan, argument: str, files: Files) -> Plan:
    if not (device := plan.link.device):
        raise NotInLinkError("--arch needs a device link, and this is a host link alone; put --device-link first")
    targets = parse_targets(argument)
    device = device._replace(targets=targets, options=device.options._replace(report_arch=len(targets) > 1))
    return plan._replace(link=plan.link._replace(device=device))


def _toolkit(plan: Plan, argument: str, files: Files) -> Plan:
    return plan._replace(link=plan.link._replace(toolkit=Toolkit(parse_release(argument), "chosen as a what-if")))


def _device_link(plan: Plan, argument: str, files: Files) -> Plan:
    """One device link over all that the host link takes, in place of any earlier ones."""
    link = plan.link
    if not link.host:
        return plan
    earlier = [
        entry
        for entry in files.own_entries(link)
        if entry.unit.outline.linked_ids and entry.unit.outline.format != "shared"
    ]
    loose = {entry.input.path for entry in earlier if not entry.unit.member}
    host = tuple(given for given in link.host.inputs if given.path not in loose)
    runtime = Input(f"-l{DEVICE_RUNTIME}", role=Role.DRIVER)
    if not any(library_name(given) == DEVICE_RUNTIME for given in host):
        host = _appended(host, runtime)
    device = link.device or DeviceLink((runtime,), link.host.folders, common_targets(link, files))
    inputs = tuple(given for given in device.inputs if given.path not in loose)
    for given in host:
        is_new = not any(given.key == other.key for other in inputs)
        if is_new and given.role is Role.USER and ".so" not in given.name and library_name(given) != DEVICE_RUNTIME:
            inputs = _appended(inputs, Input(given.spelling, given.path))
    if not link.device:
        host = (Input("device_link.o", os.path.join(link.folder, "device_link.o"), Role.DEVICE_OUTPUT), *host)
    link = link._replace(device=device._replace(inputs=inputs), host=link.host._replace(inputs=host))
    return plan._replace(link=link, dropped=plan.dropped.union(entry.unit for entry in earlier))


def common_targets(link: Link, files: Files) -> tuple[str, ...]:
    """The targets to link for when no line says: those that the loose objects, or else all objects, were built for."""
    entries = [entry for entry in files.own_entries(link) if entry.unit.outline.modules or entry.unit.outline.offloaded]
    outlines = [entry.unit.outline for entry in [entry for entry in entries if not entry.unit.member] or entries]
    images = [image for outline in outlines for module in (*outline.modules, outline.offloaded) for image in module]
    targets = {image.target for image in images if image.kind == "cubin"} or {image.target for image in images}
    return tuple(map(str, sorted(targets)))


_LINE_EDITS: dict[str, Callable[[Plan, str, Files], Plan]] = {
    "drop": _drop,
    "move": _move,
    "add": _add,
    "arch": _arch,
    "toolkit": _toolkit,
    "device-link": _device_link,
}
