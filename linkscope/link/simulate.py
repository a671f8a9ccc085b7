"""The whole link step: nvlink for each target, then the registration stub, then the host link."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from linkscope.errors import FormatError
from linkscope.formats import facts, names
from linkscope.formats.facts import HostSymbols
from linkscope.link import stub
from linkscope.link.edits import Edit
from linkscope.link.files import Files, is_device_runtime, is_foreign
from linkscope.link.host import HostRun
from linkscope.link.host_info import HostInfo
from linkscope.link.host_symbols import HostIndex
from linkscope.link.intake import Intake
from linkscope.link.model import Doubt, Fault, Kind, Skip, Skipped, Verdict
from linkscope.link.modules import Modules
from linkscope.link.naming import find_symbols
from linkscope.link.nvlink import Run, Setting
from linkscope.link.plan import Plan, common_targets, make_plan
from linkscope.link.result import Result
from linkscope.link.versions import toolkit_of
from linkscope.model.links import DeviceLink, Driver, Input, Link, Role, Standing, Toolkit
from linkscope.model.targets import Target
from linkscope.store.store import Store, Unit
from linkscope.toolchain import releases
from linkscope.toolchain.releases import Rules


class Simulator:
    """Simulates one link under any edits. It keeps what it has read, so only the first what-if waits for the disk."""

    def __init__(self, link: Link, store: Store) -> None:
        self.link = link
        self.files = Files(store)
        self.modules = Modules()
        self._host_index = HostIndex()
        self._seen: set[tuple[Input, tuple[str, ...]]] = set()
        self._last_searched: Link | None = None

    def simulate(self, edits: Sequence[Edit] = ()) -> Result:
        """Raises LinkScopeError if an edit names something that is unknown or ambiguous."""
        return self._run(self.plan(edits))._replace(edits=tuple(edits))

    def plan(self, edits: Sequence[Edit]) -> Plan:
        return make_plan(self.link, edits, self.files, self._find_symbols)

    def involves_cuda(self) -> bool:
        """A host link alone is of interest if it has device code in it."""
        return bool(self.link.device) or any(
            _has_device_code(entry.unit) for entry in self.files.own_entries(self.link)
        )

    def is_begun(self) -> bool:
        """Whether any of its own inputs is built yet."""
        inputs = self.files.of_link(self.link)
        return any(found.file.kind != "missing" and not is_foreign(given, found) for given, found in inputs)

    def _run(self, plan: Plan) -> Result:
        self._seen.update(_contents(plan.link))
        toolkit = plan.link.toolkit
        if not toolkit.release:
            toolkit = toolkit_of(entry.unit for entry in self.files.own_entries(plan.link))
        nearest, *others = releases.neighbours(toolkit.release or releases.NEWEST.release)
        result = self._run_with(plan, toolkit, nearest)
        for rules in others:
            if (other := self._run_with(plan, toolkit, rules)).verdict is not result.verdict:
                return _undecided(result, other)
        return result

    def _run_with(self, plan: Plan, toolkit: Toolkit, rules: Rules) -> Result:
        link = plan.link
        result = Result(plan, toolkit, rules, doubts=[Doubt(reason, stage="nvcc") for reason in link.doubts])
        if link.refusal:
            return result._replace(faults=[Fault(Kind.REFUSED, values=(link.refusal,), stage="nvcc")])
        registered: HostSymbols | None = None
        if link.device:
            result, registered = self._device_link(result, link.device)
        if link.host:
            is_known = registered is not None or not link.device
            host = HostRun(
                plan, link.host, (registered or HostSymbols()) if is_known else None, self.files, self._host_index
            )
            result = result._replace(
                host=host,
                faults=[*result.faults, *host.faults],
                doubts=[*result.doubts, *host.doubts],
                skipped=[*result.skipped, *_host_only(result, host)],
            )
        return result

    def _device_link(self, result: Result, device: DeviceLink) -> tuple[Result, HostSymbols | None]:
        plan, rules = result.plan, result.rules
        targets, is_virtual = self._targets(plan.link, device, rules)
        is_named_release = bool(plan.link.toolkit.release and plan.link.toolkit.release <= releases.NEWEST.release)
        if unsupported := [target for target in targets if is_named_release and not rules.supports(target)]:
            refusal = f"Unsupported gpu architecture '{unsupported[0]}' in CUDA {releases.spelled(rules.release)}"
            return result._replace(faults=[Fault(Kind.REFUSED, values=(refusal,), stage="nvcc")]), None
        intake = Intake(plan, device, rules, self.files)
        if not is_virtual:
            self.files.store.read_ahead(self.modules.errands(intake.entries, targets, rules, bool(plan.link.host)))
        # Another release as a what-if stands for a rebuild with it, so the objects' own release does not count.
        release = plan.link.toolkit.release if plan.link.toolkit == plan.original.toolkit else None
        host_info = HostInfo(intake.entries, device.options, intake.has_unseen_host_code)
        setting = Setting(plan, device, rules, release, intake, host_info, self.modules)
        runs = [Run(setting, target, links_nothing=is_virtual) for target in targets]
        registered = stub.registrations(runs[-1].registered, rules)
        has_stub = device.driver in (Driver.NVCC, Driver.NVHPC) and device.options.registers
        faults = [fault for run in runs for fault in run.faults]
        result = result._replace(
            entries=intake.entries,
            runs=runs,
            has_stub=has_stub,
            faults=faults + (stub.stub_faults(registered, plan) if has_stub else []),
            doubts=[*result.doubts, *(doubt for run in runs for doubt in run.doubts)],
            skipped=[*intake.skipped, *dict.fromkeys(skipped for run in runs for skipped in run.skipped)],
        )
        return result, stub.stub_symbols(registered) if intake.is_whole and device.driver is Driver.NVCC else None

    def _targets(self, link: Link, device: DeviceLink, rules: Rules) -> tuple[list[Target], bool]:
        words = device.targets
        # `native` was settled by a GPU that this machine may lack. With none, a pasted line gets the default target.
        is_native = words == ("native",) and (link.standing is not Standing.PASTED or os.path.exists("/dev/nvidiactl"))
        if is_native or (not words and (link.standing is Standing.GUESSED or device.driver is not Driver.NVCC)):
            words = common_targets(link, self.files)
        real = [word for word in words if not word.startswith("compute_")]
        targets = [target for word in real or words[:1] or ("",) for target in rules.targets_for(word)]
        if rules.names_90a_as_90 and device.driver is Driver.NVCC:
            targets = [
                Target(90) if target == Target(90, "a") and rules.supports(target) else target for target in targets
            ]
        return list(dict.fromkeys(targets)), bool(words) and not real

    def _find_symbols(self, link: Link, text: str) -> Mapping[str, facts.Kind]:
        for version in (self.link, link) if link is not self._last_searched else ():
            if not self._seen.issuperset(_contents(version)):
                self._run(Plan(version, self.link))
        self._last_searched = link
        survey = self.modules.survey
        kinds: dict[str, facts.Kind] = {}
        for name in find_symbols(text, survey.first, self._host_index.strong):
            if name in survey.first:
                kinds[name] = survey.symbol(name).kind
            else:
                is_variable = name.startswith(("_Z", "?")) and "(" not in names.readable(name)
                kinds[name] = "global" if is_variable else "function"
        return kinds


def _host_only(result: Result, host: HostRun) -> list[Skipped]:
    given = {entry.unit for entry in (*result.entries, *(skipped.entry for skipped in result.skipped))}
    others = (entry for entry in host.entries if result.runs and entry.unit.outline.modules and entry.unit not in given)
    return [Skipped(Skip.HOST_ONLY, entry) for entry in others if not is_device_runtime(entry)]


def _has_device_code(unit: Unit) -> bool:
    """A shared library counts if it leaves its registration to whoever links it."""
    if unit.outline.format != "shared":
        return bool(unit.outline.modules or unit.outline.finished or unit.outline.offloaded)
    with suppress(FormatError):
        return any(name.startswith(names.REGISTRATION) for name in unit.host_symbols().undefined)
    return False


def _contents(link: Link) -> set[tuple[Input, tuple[str, ...]]]:
    targets = link.device.targets if link.device else ()
    return {
        (Input(given.spelling, given.path), targets)
        for line in link.lines
        for given in line.inputs
        if given.role is Role.USER
    }


def _undecided(result: Result, other: Result) -> Result:
    def says(one: Result) -> str:
        return f"{one.verdict.name.lower()} on {releases.spelled(one.rules.release)}"

    release = releases.spelled(result.toolkit.release or result.rules.release)
    doubt = Doubt(
        f"CUDA {release} was never tested, and this link {says(result)} but {says(other)}",
        "Use --verify.",
        stage="nvcc",
    )
    passing = other if result.verdict is Verdict.FAILS else result
    return passing._replace(doubts=[*passing.doubts, doubt])
