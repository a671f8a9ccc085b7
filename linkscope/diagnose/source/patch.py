"""A what-if's source edits as a unified diff. LinkScope never writes to a source itself."""

from __future__ import annotations

import difflib
import os
import re
from contextlib import suppress
from typing import NamedTuple

from linkscope.diagnose.source.locator import SourceLocator
from linkscope.diagnose.wording import short_name
from linkscope.errors import FormatError
from linkscope.link.simulation import Simulation
from linkscope.model.findings import InsertionPoint, SourceLocation
from linkscope.model.objects import ObjectRef
from linkscope.model.results import Rewrite
from linkscope.model.wording import listed

# `__attribute__((weak))` does nothing to device code before CUDA 13.5; this spelling works on every release.
_WEAK_FUNCTION = "inline __attribute__((used))"

Insertions = dict[tuple[int, int], str]  # by line and column


class Patch(NamedTuple):
    diff: str = ""
    folder: str = ""  # where `patch -p1` applies it
    by_hand: tuple[str, ...] = ()  # the source edits that it could not include


def source_patch(simulation: Simulation, locator: SourceLocator, current_folder: str) -> Patch:
    insertions: dict[str, Insertions] = {}
    by_hand = []
    for (symbol, rewrite), definers in _edited_definitions(simulation).items():
        specifier = _specifier(symbol, rewrite, definers, simulation)
        locations = locator.locate_copies(symbol, definers, ask_all=True)
        if not _can_patch(symbol, rewrite, definers, locations, locator):
            objects = listed(ref.short_label for ref in definers)
            by_hand.append(f"Write `{specifier}` on {short_name(symbol)}, for {objects}.")
            continue
        for location in locations:
            for point in location.insertion_points:
                if missing := _missing_part(specifier, point):
                    insertions.setdefault(location.path, {})[point.line, point.column] = f"{missing} "
    if not insertions:
        return Patch(by_hand=tuple(by_hand))

    common_folder = os.path.commonpath([os.path.dirname(path) for path in insertions])
    folders = (current_folder, simulation.result.link.records.source_root, common_folder)
    folder = next(folder for folder in folders if folder and os.path.commonpath([folder, common_folder]) == folder)
    diffs = [
        _diff(os.path.relpath(path, folder), locator.files.text(path), insertions[path]) for path in sorted(insertions)
    ]
    return Patch("".join(diffs), folder, tuple(by_hand))


def _edited_definitions(simulation: Simulation) -> dict[tuple[str, Rewrite], list[ObjectRef]]:
    """The objects whose source has to change, for each edited symbol. A copy that is weak already can stay."""
    result = simulation.result
    rewrites = result.plan.rewrites
    changing: dict[ObjectRef, set[str]] = {}
    for device in simulation.devices:
        for module in device.modules:
            if module.rewritten:
                symbols = module.original.code.symbols
                strong = {name for name in module.rewritten if symbols[name].binding == "strong"}
                changing.setdefault(module.ref, set()).update(strong, module.made_static)

    has_host_symbols = bool(rewrites.symbols.difference(*changing.values()))
    if not rewrites.is_empty and (result.has_host_link or has_host_symbols):
        for obj in simulation.files.own_objects(result.link):
            if obj.unit.outline.format != "shared":
                with suppress(FormatError):
                    changing.setdefault(obj.ref, set()).update(obj.unit.host_symbols().strong)

    definers: dict[tuple[str, Rewrite], list[ObjectRef]] = {}
    for ref, defined in changing.items():
        for symbol, rewrite in rewrites.of(ref.unit_id, defined).items():
            definers.setdefault((symbol, rewrite), []).append(ref)
    return definers


def _specifier(symbol: str, rewrite: Rewrite, definers: list[ObjectRef], simulation: Simulation) -> str:
    if rewrite == "static":
        return "static"
    if rewrite == "weak" and simulation.symbol_kind(symbol, definers) == "function":
        return _WEAK_FUNCTION
    return "inline"


def _can_patch(
    symbol: str, rewrite: Rewrite, definers: list[ObjectRef], locations: list[SourceLocation], locator: SourceLocator
) -> bool:
    if rewrite == "static" and not locator.needs_only_static(symbol, definers[0]):
        return False

    def is_reached(ref: ObjectRef) -> bool:
        is_included = any(locator.is_included_by_all(location, [ref]) for location in locations)
        return is_included or locator.locate(symbol, ref) in locations

    are_writable = all(location.insertion_points and location.path.isprintable() for location in locations)
    return are_writable and all(map(is_reached, definers))


def _missing_part(specifier: str, point: InsertionPoint) -> str:
    if "static" in point.specifiers:
        return ""
    if not point.specifiers.isdisjoint(("inline", "__forceinline__")):
        return specifier.removeprefix("inline").strip()
    return specifier


def _diff(path: str, text: str, insertions: Insertions) -> str:
    before = re.findall(r"[^\n]*\n|[^\n]+", text)  # `splitlines` would also split at form feeds
    after = list(before)
    for (line, column), specifier in sorted(insertions.items(), reverse=True):
        after[line - 1] = after[line - 1][:column] + specifier + after[line - 1][column:]
    if " " in path:
        path += "\t"  # which tells `patch` where the name ends
    lines = difflib.unified_diff(before, after, f"a/{path}", f"b/{path}")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
