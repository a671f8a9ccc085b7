"""From the runs of a recorded command to the outcomes of its stages."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkscope.builds import paths
from linkscope.builds.recording.links_file import RecordedCommand
from linkscope.builds.recording.schema import ToolRun
from linkscope.model.faults.base import Stage
from linkscope.model.links import Link
from linkscope.model.outcomes import RealOutcome

_DEVICE_STAGES: tuple[Stage, ...] = ("nvcc", "nvlink", "stub")


def outcomes_of(command: RecordedCommand, link: Link, moves: paths.Moves) -> tuple[RealOutcome, ...]:
    failed = [run for run in command.runs if run.status]
    linker_run = next((run for run in command.runs if run.tool == "linker"), None)
    outcomes = []
    if linker_run:
        # The driver got this far, so it took the line, and its own device link has passed.
        outcomes.append(RealOutcome("record", _DEVICE_STAGES if link.device else ()))
        stages: tuple[Stage, ...] = ("host",) if linker_run.status or link.device else ("nvcc", "host")
        outcomes.append(RealOutcome("record", stages, linker_run.status, tuple(linker_run.messages)))
    elif failed and failed[0].tool == "nvcc":
        stages = ("nvlink", "stub", "host") if link.host else ("nvlink", "stub")
        outcomes.append(RealOutcome("record", stages, failed[0].status, tuple(failed[0].messages)))
    elif failed:
        run = failed[0]
        outcomes.append(RealOutcome("record", ("nvlink",), run.status, tuple(run.messages), run.target))
    elif command.runs and _was_changed_after(paths.rebase(command.output, moves), command.runs):
        # No hook sees the stub, or a host compiler other than gcc. Only the output shows that they passed.
        outcomes.append(RealOutcome("record", _DEVICE_STAGES))
        outcomes.append(RealOutcome("record", ("host",) if link.host else ()))
    return tuple(outcome for outcome in outcomes if outcome.stages)


def with_unseen_failure(command: RecordedCommand, status: int) -> RecordedCommand | None:
    """At the end of a failed build: the command with one more run, if nvlink passed and nvcc never wrote its output."""
    if not command.runs or any(run.status or run.tool != "nvlink" for run in command.runs):
        return None
    # An output that the build has deleted or renamed would have left its time on the folder.
    evidence = command.output if os.path.exists(command.output) else os.path.dirname(command.output)
    if _was_changed_after(evidence, command.runs):
        return None
    message = f"nvlink passed, but nvcc never wrote {command.output}. Its messages are in the build's output."
    return command._replace(runs=(ToolRun("nvcc", command.runs[-1].started, status, [message]),))


def _was_changed_after(path: str, runs: Sequence[ToolRun]) -> bool:
    try:
        return os.stat(path).st_mtime_ns >= max(run.started for run in runs)
    except OSError:
        return False
