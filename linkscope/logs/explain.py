"""Explaining a build log with no build at hand: gather the messages by symbol, then group them by cause."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Sequence

from linkscope.builds.commands.tools import Tool, tool_named
from linkscope.builds.paths import file_name
from linkscope.formats import names
from linkscope.logs import device_advice, host_advice, input_advice
from linkscope.logs.commands import LoggedCommand, find_commands
from linkscope.logs.log_text import positions
from linkscope.logs.messages import Message, find_messages
from linkscope.logs.problems import Advice, Explanation, Place, Problem, Subject, Surroundings, hides_inputs

_CONFIGURED = re.compile(r"""ARCHITECTURES(?::\w+)?=["']?([\w;-]{1,200})""")
_DEVICE_SECTIONS = (".nvFatBinSegment", ".nv_fatbin", "__nv_relfatbin")
_HPC_COMPILERS = ("pgacclnk", "acclnk:", "nvfortran", "pgfortran", "pgf90", "nvc++ ")
_HOST_TOOLS = ("host linker", "loader")


def explain_log(text: str) -> Explanation:
    """`text` has been through `log_text.clean`."""
    messages, is_complete = find_messages(text)
    if not messages:
        return Explanation(())
    around = _surroundings(text, messages)
    commands = _Commands(find_commands(text))
    has_cause = any(message.is_error and message.kind != "sequel" for message in messages if message.tool != "nvcc")
    gathered: dict[object, list[Message]] = {}
    for message in messages:
        if not (message.kind == "sequel" and has_cause):
            gathered.setdefault(_subject_key(message), []).append(message)
    grouped: dict[tuple[str, Advice, bool], list[Subject]] = {}
    for said in gathered.values():
        subject = _subject(said, commands, around)
        advice = _advise(subject, around)
        key = (subject.message.tool, advice._replace(facts=tuple(advice.facts)), subject.message.is_error)
        grouped.setdefault(key, []).append(subject)
    problems = [Problem(stage, advice, subjects, is_error) for (stage, advice, is_error), subjects in grouped.items()]
    return Explanation(sorted(problems, key=lambda problem: not problem.is_error), is_complete)


def _subject_key(message: Message) -> object:
    if message.kind == "relocation overflow":
        return message.kind
    # GNU ld demangles a name in one message and not in the next.
    symbol = names.readable(message.symbol) if message.symbol.startswith("_Z") else message.symbol
    about = symbol or message.files or tuple(message.detail.values()) or message.text.partition(" (target")[0]
    return message.kind, message.tool, message.is_error, about


def _subject(said: Sequence[Message], commands: _Commands, around: Surroundings) -> Subject:
    first = said[0]
    places = tuple(dict.fromkeys(Place.of(name) for message in said for name in message.files))
    name = names.readable(first.symbol)
    if name == first.symbol or name.endswith("(…)"):  # not decoded, or without its parameters
        name = first.detail.get("name") or (around.is_from_hpc_compiler and names.fortran_meaning(name)) or name
    return Subject(
        first,
        name,
        places,
        tuple(dict.fromkeys(message.target for message in said if message.target)),
        any(len(message.files) == 2 and message.files[0] == message.files[1] for message in said),
        any("hidden symbol" in message.text for message in said),
        commands.behind(first, places),
    )


def _advise(subject: Subject, around: Surroundings) -> Advice:
    kind = subject.message.kind
    if subject.message.tool in _HOST_TOOLS or kind == "registered twice":
        return host_advice.ADVISERS[kind](subject, around)
    adviser = device_advice.ADVISERS.get(kind) or input_advice.ADVISERS.get(kind) or input_advice.unrecognised
    return adviser(subject, around)


def _surroundings(text: str, messages: Sequence[Message]) -> Surroundings:
    by_kind: dict[str, list[Message]] = {}
    for message in messages:
        by_kind.setdefault(message.kind, []).append(message)
    missing = [message.symbol for message in by_kind.get("undefined reference", ())]

    def modules(prefix: str) -> dict[str, str]:
        ids = (symbol.removeprefix(prefix) for symbol in missing if symbol.startswith(prefix))
        return {names.module_origin(module): module for module in ids}

    overflows = "relocation overflow" in by_kind
    settings = (_CONFIGURED.match(text, position) for position in positions(text, "ARCHITECTURES") if overflows)
    return Surroundings(
        by_kind,
        modules(names.REGISTRATION),
        modules(names.FATBIN_WRAPPER),
        next((found[1] for found in settings if found), ""),
        overflows and any(section in text for section in _DEVICE_SECTIONS),
        any(name in text for name in _HPC_COMPILERS),
    )


class _Commands:
    """Finds the command behind a message. In a parallel build that need not be the line before it."""

    def __init__(self, commands: Sequence[LoggedCommand]) -> None:
        self.commands = commands
        self.naming: dict[tuple[bool, str], list[int]] = {}
        for index, command in enumerate(commands):
            tool = tool_named(command.words[0])
            stages = [True] if {"-dlink", "--device-link"}.intersection(command.words) else [True, False]
            if tool in (Tool.COMPILER, Tool.LINKER, Tool.MSVC):
                stages = [False]
            for name in {"", "@" * hides_inputs(command.words), *map(file_name, command.words)}:
                for on_device in stages:
                    self.naming.setdefault((on_device, name), []).append(index)
        self.positions = [command.position for command in commands]

    def behind(self, message: Message, places: Sequence[Place]) -> tuple[str, ...]:
        on_device = message.tool not in _HOST_TOOLS
        last_before = bisect(self.positions, message.position) - 1
        for name in (places[0].name, "@") if places else ("",):
            candidates = self.naming.get((on_device, name), [])
            earlier = bisect(candidates, last_before)
            # MSBuild quotes the command after its errors.
            if earlier or (candidates and self.commands[candidates[0]].is_windows):
                return self.commands[candidates[max(earlier - 1, 0)]].words
        return ()
