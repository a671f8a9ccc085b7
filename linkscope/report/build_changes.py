"""A what-if's changes to the build: the corrected commands, and what to change in CMake."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from linkscope.link.edits import parse_move
from linkscope.link.files import is_runtime
from linkscope.link.result import Result
from linkscope.model.links import DeviceLink, HostLink, Input, Link, Records, Role, Scope
from linkscope.toolchain.releases import spelled

_TARGET_OPTION = re.compile(r"--?(?:arch|gpu-architecture|code|gpu-code|gencode|generate-code)(=.*)?")


def corrected_commands(result: Result) -> list[str]:
    """To be run in the link's folder. Empty if the what-if leaves the lines as they are."""
    before, after = result.plan.original, result.link
    loose = {given.path for line in before.lines for given in line.inputs} - {
        given.path for line in after.lines for given in line.inputs
    }
    members = sorted(
        (os.path.relpath(unit.path, after.folder), unit.member)
        for unit in result.plan.dropped
        if unit.member and unit.path not in loose
    )
    commands = [["ar", "d", *member] for member in members]
    if before.lines != after.lines and after.device and not (before.device and before.device.command):
        inputs = [given.spelling for given in after.device.inputs if given.role is Role.USER]
        folders = [f"-L{folder.spelling}" for folder in after.device.folders if folder.scope is Scope.LINE]
        shared = ["-Xcompiler", "-fPIC"] * bool(after.host and after.host.shared)
        commands.append(["nvcc", "-dlink", *_gencodes(result), *shared, *folders, *inputs, "-o", "device_link.o"])
    elif before.device and after.device and before.device != after.device:
        commands.append(_retargeted(_reworded(before.device, after.device), before.device, result))
    is_one_command = before.device and before.host and before.device.command == before.host.command
    if (
        before.host
        and after.host
        and before.host != after.host
        and not (is_one_command and before.device != after.device)
    ):
        commands.append(_reworded(before.host, after.host))
    return [shlex.join(command) for command in commands]


def _gencodes(result: Result) -> list[str]:
    return [f"-gencode=arch=compute_{target.short},code={target}" for target in result.targets]


def _retargeted(words: list[str], before: DeviceLink, result: Result) -> list[str]:
    if result.link.device and result.link.device.targets == before.targets:
        return words
    kept, rest = [], iter(words)
    for word in rest:
        if not (option := _TARGET_OPTION.fullmatch(word)):
            kept.append(word)
        elif not option[1]:
            next(rest, None)
    return [*kept[:1], *_gencodes(result), *kept[1:]]


def _reworded(before: DeviceLink | HostLink, after: DeviceLink | HostLink) -> list[str]:
    """The command with just those words changed that the edits touch, so that its options stay in their places."""
    old, new = _written(before.inputs, after.inputs), _written(after.inputs, before.inputs)
    words = [[word] for word in before.command]
    places = _places(old, before.command)
    for operation, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if operation != "equal":
            for place in filter(None, places[start:end]):
                words[place] = []
                if before.command[place - 1] in ("-l", "-Xlinker"):
                    words[place - 1] = []
            anchor = next(filter(None, reversed(places[:start])), 0)
            words[anchor] += new[new_start:new_end]
    return [word for group in words for word in group]


def _written(inputs: Sequence[Input], others: Sequence[Input]) -> list[str]:
    """What the driver adds by itself is not on the line, unless an edit put it there."""
    return [
        given.spelling
        for given in inputs
        if given.role is not Role.DRIVER or given.spelling not in {other.spelling for other in others}
    ]


def _places(spellings: Sequence[str], command: Sequence[str]) -> list[int]:
    """Which word of the command each input is; 0 if none."""
    free: dict[str, list[int]] = {}
    for place, word in enumerate(command[1:], 1):
        spelling = f"-l{word}" if command[place - 1] == "-l" else re.sub(r"^(?:-Xlinker=|-Wl,)(?=[^,]*$)", "", word)
        if command[place - 1] != "-o":
            free.setdefault(spelling, []).append(place)
    return [free[spelling].pop(0) if free.get(spelling) else 0 for spelling in spellings]


def cmake_advice(result: Result) -> Iterator[str]:
    before, after = result.plan.original, result.link
    records = before.records
    if records.system != "CMake":
        return
    old, new = _user_inputs(before), _user_inputs(after)
    target = records.target_of(before.host.output if before.host else "") or before.name
    for given in (given for key, given in new.items() if key not in old and not is_runtime(given)):
        yield _linking(target, _cmake_name(given, before))
    for given in (given for key, given in old.items() if key not in new):
        if given.name.endswith((".o", ".obj")):
            yield _leaving(given.path, target, records)
        else:
            yield (
                f"Take {_cmake_name(given, before)} out of target_link_libraries, "
                f"for {target} and whatever passes it on."
            )
    for unit in sorted(result.plan.dropped, key=lambda unit: (unit.path, unit.member)):
        owner = records.target_of(unit.path) or os.path.basename(unit.path)
        if unit.outline.linked_ids:
            yield f"set_target_properties({owner} PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)"
        else:
            paths = (path for path in records.objects_in(unit.path) if os.path.basename(path) == unit.member)
            yield _leaving(next(paths, unit.member), owner, records)
    for edit in (edit for edit in result.edits if edit.action == "move"):
        moved, side, anchor = parse_move(edit.argument)
        pair = [given for name in (anchor, moved) for given in old.values() if name in (given.spelling, given.name)]
        if len(pair) == 2:
            earlier, later = (_cmake_name(given, before) for given in (pair if side == "after" else pair[::-1]))
            yield _linking(earlier, later) if earlier in records.library_graph() else f"Name {later} after {earlier}."
    if any(edit.action == "device-link" for edit in result.edits):
        yield f"set_target_properties({target} PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS ON)"
    if any(edit.action == "arch" for edit in result.edits):
        yield f'set(CMAKE_CUDA_ARCHITECTURES "{";".join(one.short for one in result.targets)}")'
    if after.toolkit != before.toolkit and after.toolkit.release:
        yield (
            "Configure a fresh build with CMAKE_CUDA_COMPILER set to the nvcc of CUDA "
            f"{spelled(after.toolkit.release)}."
        )


def _linking(target: str, library: str) -> str:
    return f"target_link_libraries({target} PRIVATE {library})  # without PRIVATE if its other calls have no keyword"


def _leaving(object_path: str, holder: str, records: Records) -> str:
    maker = records.target_of(object_path)
    if maker and maker != holder:
        return f"Do not give {holder} the objects of {maker}: they reach this link by another route too."
    source = records.source_of(object_path) or os.path.splitext(object_path)[0]
    return f"Take {os.path.basename(source)} out of the sources of {holder}."


def _user_inputs(link: Link) -> dict[str, Input]:
    return {given.key: given for line in link.lines for given in line.inputs if given.role is Role.USER}


def _cmake_name(given: Input, link: Link) -> str:
    return link.records.target_of(given.path) or given.library or given.path
