"""Find the files of the host link."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from linkscope.link.inputs import FoundFile, InputFiles, InputObject, without_dropped
from linkscope.link.runtime_libraries import DEVICE_RUNTIME, is_runtime, library_name
from linkscope.model.doubts import Doubt, compiled_on_the_line, not_built, unreadable
from linkscope.model.faults.base import Fault
from linkscope.model.faults.inputs import MissingInput, NoArchiveIndex
from linkscope.model.links import HostLink, Input, Link, Role, Standing
from linkscope.model.results import Plan

_TOOLKIT_LIBRARIES = ("cudart", "cudart_static", "culibos", DEVICE_RUNTIME)


class HostFile(NamedTuple):
    input: Input
    objects: Sequence[InputObject]
    is_lazy: bool = False  # an archive, of which only the needed members are loaded


class HostInputs(NamedTuple):
    files: Sequence[HostFile]
    objects: Sequence[InputObject]
    absent: Sequence[Input]  # libraries that the build's own machine has, and this one lacks
    problems: Sequence[Fault | Doubt]


def find_inputs(plan: Plan, host: HostLink, files: InputFiles) -> HostInputs:
    host_files: list[HostFile] = []
    absent: list[Input] = []
    problems: list[Fault | Doubt] = []
    mentions: Counter[str] = Counter()
    for given in host.inputs:
        if given.role is Role.DEVICE_OUTPUT:
            host_files.append(HostFile(given, [files.device_link_output(given)]))
            continue
        if given.role is Role.SOURCE:
            problems.append(compiled_on_the_line(given.spelling, "host"))
            continue
        found = files.for_host(given, host.folders)
        if found and found.file.kind != "missing":
            mentions[found.file.path] += 1
            objects = without_dropped(files.objects_in(given, found, mentions[found.file.path]), plan.dropped_members)
            host_file = HostFile(given, objects, is_lazy=found.file.is_archive and not given.whole)
            host_files.append(host_file)
            problems += _check_file(host_file, found, host)
        elif problem := _judge_missing(given, plan.link, files):
            problems.append(problem)
        else:
            absent.append(given)
    return HostInputs(host_files, [obj for file in host_files for obj in file.objects], absent, problems)


def _check_file(host_file: HostFile, found: FoundFile, host: HostLink) -> list[Fault | Doubt]:
    problems: list[Fault | Doubt] = []
    if found.file.error:
        problems.append(unreadable(found.label, found.file.error, "host"))
    needs_index = host_file.is_lazy and not host.any_order  # lld and mold read the members themselves
    if needs_index and host_file.objects and not found.file.has_index:
        problems.append(NoArchiveIndex(culprit=host_file.objects[0].ref))
    return problems


def _judge_missing(given: Input, link: Link, files: InputFiles) -> Fault | Doubt | None:
    """None if the input is simply not on this machine."""
    if link.standing is not Standing.PASTED:
        if is_runtime(given) or not _is_made_by_build(given, link):
            return None
    elif given.path and not given.name.endswith(".lib"):
        return MissingInput(spelling=given.spelling, stage="host")
    elif is_runtime(given) and not _lacks_toolkit_folder(given, link, files):
        return None
    if given.path:
        return not_built(given.spelling, "host")
    reason = f"{given.spelling} was not found, unless the compiler searches further folders"
    return Doubt(reason=reason, remedy="Name its folder with -L.", label=given.spelling, stage="host")


def _lacks_toolkit_folder(given: Input, link: Link, files: InputFiles) -> bool:
    """Whether the line names a library of a toolkit that is on this machine, without the -L for it."""
    is_of_toolkit = given.role is Role.USER and library_name(given) in _TOOLKIT_LIBRARIES
    return is_of_toolkit and files.exists(link.toolkit.nvcc)


def _is_made_by_build(given: Input, link: Link) -> bool:
    root = link.records.root or link.folder
    return given.path.startswith(root.rstrip("/") + "/") or given.name.endswith((".o", ".obj"))


def objects_dropped(plan: Plan, present: Sequence[InputObject], files: InputFiles) -> list[InputObject]:
    """The objects that were in the host link before the edits."""
    original = plan.original.host
    if not original or (original is plan.link.host and not plan.dropped_members):
        return []
    present_units = {obj.unit for obj in present}
    dropped = []
    for given in original.inputs:
        if given.role is Role.USER and (found := files.for_host(given, original.folders)):
            dropped += [obj for obj in files.objects_in(given, found) if obj.unit not in present_units]
    return dropped
