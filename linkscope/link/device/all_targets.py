"""A device link: the inputs are opened once, and nvlink runs once for each target."""

from __future__ import annotations

from typing import NamedTuple

from linkscope.link.device.host_uses import HostUsage
from linkscope.link.device.modules import ModuleCache
from linkscope.link.device.nvlink import run_nvlink
from linkscope.link.device.open_inputs import open_inputs
from linkscope.link.device.setting import Setting
from linkscope.link.device.view import DeviceView
from linkscope.link.inputs import InputFiles, InputObject, compiled_targets
from linkscope.model.doubts import Doubt
from linkscope.model.faults.base import Fault
from linkscope.model.faults.inputs import Refused
from linkscope.model.links import DeviceLink, Driver, Link, Standing
from linkscope.model.objects import ObjectRef, SkippedObject
from linkscope.model.releases import release_name
from linkscope.model.results import NvlinkResult, Plan
from linkscope.model.targets import Target
from linkscope.toolchain import releases
from linkscope.toolchain.releases import Rules


class LinkedDevice(NamedTuple):
    faults: tuple[Fault, ...]
    doubts: tuple[Doubt, ...] = ()
    objects: tuple[ObjectRef, ...] = ()
    skipped: tuple[SkippedObject, ...] = ()
    runs: tuple[NvlinkResult, ...] = ()
    views: tuple[DeviceView, ...] = ()
    registered: tuple[InputObject, ...] = ()  # by the last run, which is the one that writes the stub's list
    read_every_input: bool = False


def link_device(plan: Plan, device: DeviceLink, rules: Rules, files: InputFiles, modules: ModuleCache) -> LinkedDevice:
    words = _target_words(plan.link, device, files)
    real_words = [word for word in words if not word.startswith("compute_")]
    is_virtual = bool(words) and not real_words
    targets = _targets(real_words or words[:1], device, rules)
    if refusal := _refusal_of_targets(targets, plan.link, rules):
        return LinkedDevice(faults=(refusal,))

    inputs = open_inputs(plan, device, rules, files)
    if not is_virtual:
        files.store.read_ahead(modules.read_jobs(inputs.objects, targets, rules, with_host=bool(plan.link.host)))
    host_usage = HostUsage(inputs.objects, device.options, inputs.has_unseen_host_code)
    setting = Setting(plan, device, rules, files, modules, inputs, host_usage, is_virtual)
    runs = [run_nvlink(setting, target) for target in targets]

    skipped_by_runs = dict.fromkeys(skipped for run in runs for skipped in run.skipped)
    return LinkedDevice(
        faults=tuple(fault for run in runs for fault in run.result.faults),
        doubts=tuple(doubt for run in runs for doubt in run.result.doubts),
        objects=tuple(obj.ref for obj in inputs.objects),
        skipped=(*inputs.skipped, *skipped_by_runs),
        runs=tuple(run.result for run in runs),
        views=tuple(run.view for run in runs),
        registered=tuple(runs[-1].registered),
        read_every_input=inputs.is_complete,
    )


def _target_words(link: Link, device: DeviceLink, files: InputFiles) -> list[str]:
    """Where the line does not settle the targets, the objects do."""
    if device.targets == ("native",):
        # Only a line that is pasted on a machine without a GPU is known to get the default target.
        is_unsettled = link.standing is not Standing.PASTED or files.machine.has_gpu
    else:
        is_unsettled = not device.targets and (link.standing is Standing.GUESSED or device.driver is not Driver.NVCC)
    return list(compiled_targets(link, files) if is_unsettled else device.targets)


def _targets(words: list[str], device: DeviceLink, rules: Rules) -> list[Target]:
    targets = [target for word in words for target in rules.targets_for(word)] if words else [rules.default_target]
    hopper_only = Target(90, "a")
    if rules.names_90a_as_90 and device.driver is Driver.NVCC and rules.supports(hopper_only):
        targets = [Target(90) if target == hopper_only else target for target in targets]
    return list(dict.fromkeys(targets))


def _refusal_of_targets(targets: list[Target], link: Link, rules: Rules) -> Refused | None:
    release = link.toolkit.release
    if not release or release > releases.NEWEST.release:
        return None  # its targets are not known
    for target in targets:
        if not rules.supports(target):
            return Refused(reason=f"Unsupported gpu architecture '{target}' in CUDA {release_name(rules.release)}")
    return None
