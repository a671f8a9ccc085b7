"""What to change in CMakeLists.txt to make a what-if real."""

from __future__ import annotations

import os
from collections.abc import Iterator

from linkscope.link.runtime_libraries import DEVICE_RUNTIME, library_name
from linkscope.link.simulation import Simulation
from linkscope.model.edits import Move, RunDeviceLink, SetTargets
from linkscope.model.links import Input, Link, Records, Role
from linkscope.model.releases import release_name


def cmake_changes(simulation: Simulation) -> Iterator[str]:
    result = simulation.result
    before, after = result.plan.original, result.link
    records = before.records
    if records.system != "CMake":
        return
    target = records.target_of(before.host.output if before.host else "") or before.name

    yield from _changed_inputs(before, after, target)
    yield from _dropped_members(simulation, records)
    for edit in result.edits:
        if isinstance(edit, Move):
            yield from _changed_order(edit, before)
    if any(isinstance(edit, RunDeviceLink) for edit in result.edits):
        yield f"set_target_properties({target} PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)"
    if any(isinstance(edit, SetTargets) for edit in result.edits):
        architectures = ";".join(gpu_target.short for gpu_target in result.targets)
        yield f'set(CMAKE_CUDA_ARCHITECTURES "{architectures}")'
    if after.toolkit != before.toolkit and after.toolkit.release:
        release = release_name(after.toolkit.release)
        yield f"Configure a fresh build with CMAKE_CUDA_COMPILER set to the nvcc of CUDA {release}."


def _changed_inputs(before: Link, after: Link, target: str) -> Iterator[str]:
    records = before.records
    old, new = _user_inputs(before), _user_inputs(after)
    for key, given in new.items():
        if key not in old and library_name(given) != DEVICE_RUNTIME:
            yield _link_library(target, _cmake_name(given, records))
    for key, given in old.items():
        if key in new:
            continue
        if given.name.endswith((".o", ".obj")):
            yield _remove_object(given.path, target, records)
        else:
            library = _cmake_name(given, records)
            yield f"Take {library} out of target_link_libraries, for {target} and whatever passes it on."


def _dropped_members(simulation: Simulation, records: Records) -> Iterator[str]:
    for unit_id in sorted(simulation.result.plan.dropped_members):
        library = records.target_of(unit_id.file) or os.path.basename(unit_id.file)
        if simulation.files.unit(unit_id).outline.linked_ids:
            yield f"set_target_properties({library} PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)"
        else:
            paths = (path for path in records.objects_in(unit_id.file) if os.path.basename(path) == unit_id.member)
            yield _remove_object(next(paths, unit_id.member), library, records)


def _changed_order(move: Move, link: Link) -> Iterator[str]:
    order = (move.anchor, move.input) if move.side == "after" else (move.input, move.anchor)
    inputs = _user_inputs(link).values()
    pair = [
        _cmake_name(given, link.records) for name in order for given in inputs if name in (given.spelling, given.name)
    ]
    if len(pair) != 2:
        return
    earlier, later = pair
    # CMake puts a library after the libraries that link it.
    yield _link_library(earlier, later) if earlier in link.records.library_graph() else f"Name {later} after {earlier}."


def _link_library(target: str, library: str) -> str:
    return f"target_link_libraries({target} PRIVATE {library})  # without PRIVATE if its other calls have no keyword"


def _remove_object(object_path: str, target: str, records: Records) -> str:
    maker = records.target_of(object_path)
    if maker and maker != target:
        return f"Do not give {target} the objects of {maker}: they reach this link by another route too."
    source = records.source_of(object_path) or os.path.splitext(object_path)[0]
    return f"Take {os.path.basename(source)} out of the sources of {target}."


def _user_inputs(link: Link) -> dict[str, Input]:
    return {given.key: given for line in link.lines for given in line.inputs if given.role is Role.USER}


def _cmake_name(given: Input, records: Records) -> str:
    return records.target_of(given.path) or given.library or given.path
