"""The link commands of a what-if, ready to be run in the link's folder."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from difflib import SequenceMatcher

from linkscope.model.links import DeviceLink, HostLink, Input, Role, Scope
from linkscope.model.results import Plan, Result

_TARGET_OPTION = re.compile(r"--?(?:arch|gpu-architecture|code|gpu-code|gencode|generate-code)(?P<value>=.*)?")
_WRAPS_ONE_INPUT = re.compile(r"^(?:-Xlinker=|-Wl,)(?=[^,]*$)")


def corrected_commands(result: Result) -> list[str]:
    """Empty if the what-if leaves the lines as they are."""
    before, after = result.plan.original, result.link
    commands = _member_deletions(result.plan)

    has_device_command = before.device and before.device.command
    if after.device and before.lines != after.lines and not has_device_command:
        commands.append(_new_device_link(after.device, result))
    elif before.device and after.device and before.device != after.device:
        words = _with_inputs_of(after.device, before.device)
        commands.append(words if after.device.targets == before.device.targets else _with_targets(words, result))

    if before.host and after.host and before.host != after.host:
        is_one_command = before.device and before.device.command == before.host.command
        is_printed_already = is_one_command and before.device != after.device
        if not is_printed_already:
            commands.append(_with_inputs_of(after.host, before.host))
    return [shlex.join(command) for command in commands]


def _member_deletions(plan: Plan) -> list[list[str]]:
    paths_before = {given.path for line in plan.original.lines for given in line.inputs}
    paths_after = {given.path for line in plan.link.lines for given in line.inputs}
    dropped_files = paths_before - paths_after
    members = [unit for unit in plan.dropped_members if unit.member and unit.file not in dropped_files]
    return sorted(["ar", "d", os.path.relpath(unit.file, plan.link.folder), unit.member] for unit in members)


def _new_device_link(device: DeviceLink, result: Result) -> list[str]:
    words = ["nvcc", "-dlink", *_gencodes(result)]
    if result.link.host and result.link.host.shared:
        words += ["-Xcompiler", "-fPIC"]
    words += [f"-L{folder.spelling}" for folder in device.folders if folder.scope is Scope.LINE]
    words += [given.spelling for given in device.inputs if given.role is Role.USER]
    return [*words, "-o", "device_link.o"]


def _gencodes(result: Result) -> list[str]:
    return [f"-gencode=arch=compute_{target.short},code={target}" for target in result.targets]


def _with_targets(command: list[str], result: Result) -> list[str]:
    program, *arguments = command
    kept = []
    words = iter(arguments)
    for word in words:
        option = _TARGET_OPTION.fullmatch(word)
        if not option:
            kept.append(word)
        elif not option["value"]:
            next(words, None)
    return [program, *_gencodes(result), *kept]


def _with_inputs_of(after: DeviceLink | HostLink, before: DeviceLink | HostLink) -> list[str]:
    """The command with just those words changed that the edits touch, so that its options stay in their places."""
    old, new = _written_inputs(before.inputs, after.inputs), _written_inputs(after.inputs, before.inputs)
    positions = _word_positions(old, before.command)
    replacements = [[word] for word in before.command]
    for operation, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if operation == "equal":
            continue
        for position in filter(None, positions[start:end]):
            replacements[position] = []
            if before.command[position - 1] in ("-l", "-Xlinker"):
                replacements[position - 1] = []
        preceding = [position for position in positions[:start] if position]
        replacements[preceding[-1] if preceding else 0] += new[new_start:new_end]
    return [word for words in replacements for word in words]


def _written_inputs(inputs: Sequence[Input], other_version: Sequence[Input]) -> list[str]:
    """What the driver adds by itself is not on the line, unless an edit put it there."""
    in_both = {given.spelling for given in other_version}
    return [given.spelling for given in inputs if given.role is not Role.DRIVER or given.spelling not in in_both]


def _word_positions(spellings: Sequence[str], command: Sequence[str]) -> list[int | None]:
    """Which word of the command each input is."""
    unclaimed: dict[str, list[int]] = {}
    for position in range(1, len(command)):
        previous, word = command[position - 1], command[position]
        if previous != "-o":
            spelling = f"-l{word}" if previous == "-l" else _WRAPS_ONE_INPUT.sub("", word)
            unclaimed.setdefault(spelling, []).append(position)
    return [unclaimed[spelling].pop(0) if unclaimed.get(spelling) else None for spelling in spellings]
