"""The link commands of a what-if, ready to be run in the link's folder."""

from __future__ import annotations

import os
import shlex

from linkscope.link.edits.command_words import gencodes, with_inputs_of
from linkscope.model.links import DeviceLink, Role, Scope
from linkscope.model.results import Plan, Result
from linkscope.regex import regex

_TARGET_OPTION = regex(r"--?(?:arch|gpu-architecture|code|gpu-code|gencode|generate-code)(?P<value>=.*)?")


def corrected_commands(result: Result) -> list[str]:
    """Empty if the what-if leaves the lines as they are."""
    before, after = result.plan.original, result.link
    commands = _member_deletions(result.plan)

    has_device_command = before.device and before.device.command
    if after.device and before.lines != after.lines and not has_device_command:
        commands.append(_new_device_link(after.device, result))
    elif before.device and after.device and before.device != after.device:
        words = with_inputs_of(after.device, before.device)
        commands.append(words if after.device.targets == before.device.targets else _with_targets(words, result))

    if before.host and after.host and before.host != after.host:
        is_one_command = before.device and before.device.command == before.host.command
        is_printed_already = is_one_command and before.device != after.device
        if not is_printed_already:
            commands.append(with_inputs_of(after.host, before.host))
    return [shlex.join(command) for command in commands]


def _member_deletions(plan: Plan) -> list[list[str]]:
    paths_before = {given.path for line in plan.original.lines for given in line.inputs}
    paths_after = {given.path for line in plan.link.lines for given in line.inputs}
    dropped_files = paths_before - paths_after
    members = [unit for unit in plan.dropped_members if unit.member and unit.file not in dropped_files]
    return sorted(["ar", "d", os.path.relpath(unit.file, plan.link.folder), unit.member] for unit in members)


def _new_device_link(device: DeviceLink, result: Result) -> list[str]:
    words = ["nvcc", "-dlink", *gencodes(result)]
    if result.link.host and result.link.host.shared:
        words += ["-Xcompiler", "-fPIC"]
    words += [f"-L{folder.spelling}" for folder in device.folders if folder.scope is Scope.LINE]
    words += [given.spelling for given in device.inputs if given.role is Role.USER]
    return [*words, "-o", "device_link.o"]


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
    return [program, *gencodes(result), *kept]
