"""The outcome of one simulated link step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from linkscope.link.edits import Edit
from linkscope.link.host import HostRun
from linkscope.link.model import Doubt, Entry, Fault, Skipped, Stage, Verdict
from linkscope.link.nvlink import Run
from linkscope.link.plan import Plan
from linkscope.model.links import Link, Toolkit
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Rules


class Result(NamedTuple):
    plan: Plan
    toolkit: Toolkit
    rules: Rules
    edits: tuple[Edit, ...] = ()
    entries: Sequence[Entry] = ()  # of the device link, in nvlink's order
    runs: Sequence[Run] = ()
    has_stub: bool = False
    host: HostRun | None = None
    faults: Sequence[Fault] = ()  # of every stage and target
    doubts: Sequence[Doubt] = ()
    skipped: Sequence[Skipped] = ()

    @property
    def link(self) -> Link:
        return self.plan.link

    @property
    def targets(self) -> list[Target]:
        return [run.target for run in self.runs]

    @property
    def verdict(self) -> Verdict:
        return _verdict(self.faults, self.doubts)

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """For each target, and for each later stage that the link has."""
        verdicts = {str(run.target): _verdict(run.faults, run.doubts) for run in self.runs}
        stages: dict[Stage, bool] = {"nvcc": False, "stub": self.has_stub, "host": self.host is not None}
        for stage, is_present in stages.items():
            faults = [fault for fault in self.faults if fault.stage == stage]
            doubts = [doubt for doubt in self.doubts if doubt.stage == stage]
            if is_present or faults or doubts:
                verdicts[stage] = _verdict(faults, doubts)
        return verdicts

    @property
    def printed_runs(self) -> list[Run]:
        """nvcc stops at the first target that fails."""
        failed = [any(fault.is_error for fault in run.printed) for run in self.runs]
        return list(self.runs[: failed.index(True) + 1 if True in failed else None])

    @property
    def first_error(self) -> Fault | None:
        """The one that the real build would stop at."""
        printed = [fault for run in self.printed_runs for fault in run.printed]
        return next((fault for fault in (*printed, *self.faults) if fault.is_error), None)


def _verdict(faults: Sequence[Fault], doubts: Sequence[Doubt]) -> Verdict:
    if any(fault.is_error for fault in faults):
        return Verdict.FAILS
    return Verdict.UNKNOWN if doubts else Verdict.LINKS
