"""A link command as a what-if leaves it."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import SequenceMatcher

from linkscope.model.links import DeviceLink, HostLink, Input, Role
from linkscope.model.results import Result
from linkscope.regex import regex

_WRAPS_ONE_INPUT = regex(r"^(?:-Xlinker=|-Wl,)(?=[^,]*$)")


def gencodes(result: Result) -> list[str]:
    return [f"-gencode=arch=compute_{target.short},code={target}" for target in result.targets]


def with_inputs_of(after: DeviceLink | HostLink, before: DeviceLink | HostLink) -> list[str]:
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
