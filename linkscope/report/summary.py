"""The phrases that the text report and the screen both use."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence

from linkscope.diagnose.model import Finding, Fix, Place
from linkscope.diagnose.sources import Sources
from linkscope.diagnose.words import counted, listed
from linkscope.link.edits import Edit
from linkscope.link.model import Stage
from linkscope.link.result import Result
from linkscope.model.links import Standing
from linkscope.toolchain.releases import spelled

_LATER_STAGES: tuple[Stage, ...] = ("stub", "host")


def where(finding: Finding) -> list[str]:
    """The targets and later stages that a finding touches."""
    return [*map(str, finding.targets), *(stage for stage in _LATER_STAGES if stage in finding.stages)]


def tally(findings: Sequence[Finding]) -> str:
    labels = [finding.label for finding in findings]
    counts = [counted(labels.count(label), label) for label in ("error", "unknown", "risk", "note") if label in labels]
    return ", ".join(counts) or "no problems"


def release_of(result: Result) -> str:
    return f"CUDA {spelled(result.toolkit.release or result.rules.release)}"


def provenance(result: Result) -> str:
    """Where the link and its release come from, and how far each can be trusted."""
    link, rules = result.link, result.rules
    origin = link.origin or link.standing.value
    if link.standing is Standing.GUESSED and "guess" not in origin:
        origin = f"a guess: {origin}"
    release = f"{release_of(result)}, {result.toolkit.source}".rstrip(", ")
    if result.toolkit.release != rules.release:
        release += f"; never tested, so with the rules of {spelled(rules.release)}"
    return f"{origin}; {release}" + "; known from public reports only" * rules.from_reports


def coverage(result: Result) -> str:
    stages = ["nvlink"] * bool(result.link.device) + ["the registration stub"] * result.has_stub
    stages += ["the host link"] * bool(result.link.host)
    return listed(stages) + " alone" * (len(stages) == 1)


def flags(edits: Iterable[Edit]) -> str:
    return shlex.join(word for edit in edits for word in edit.flag)


def location(place: Place, sources: Sources) -> str:
    return sources.shown(place.path) + (f":{place.line}" if place.line else "")


def cost(fix: Fix) -> str:
    if not fix.rebuilds:
        return "Nothing to recompile."
    time = "" if fix.seconds is None else f" in about {_duration(fix.seconds)}"
    return f"Rebuilds {counted(fix.rebuilds, 'object')}{time}."


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 100 else f"{seconds / 60:.0f} min"
