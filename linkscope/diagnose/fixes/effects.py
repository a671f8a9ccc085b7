"""What an edit mended or broke, and if neither, why not."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from linkscope.diagnose.analysis import Analysis
from linkscope.model import causes
from linkscope.model.edits import Edit, Move, SetTargets
from linkscope.model.findings import Finding
from linkscope.model.objects import ObjectRef


class Effect(NamedTuple):
    mended: Sequence[Finding]
    broken: Sequence[Finding]
    remark: str = ""  # why there is neither


def effect_of_edit(before: Analysis, after: Analysis) -> Effect:
    mended, broken = _problems_only_in(before, after), _problems_only_in(after, before)
    if mended or broken or not after.result.edits:
        return Effect(mended, broken)
    return Effect((), (), _why_unchanged(after.result.edits[-1], before, after))


def _problems_only_in(one: Analysis, other: Analysis) -> list[Finding]:
    """A finding that loses or gains a symbol is still the same problem."""
    in_other = {key for finding in other.findings if finding.is_problem for key in _keys(finding)}
    return [finding for finding in one.findings if finding.is_problem and in_other.isdisjoint(_keys(finding))]


def _keys(finding: Finding) -> list[tuple[str, str]]:
    if finding.symbols:
        return [(finding.kind.name, symbol) for symbol in finding.symbols]
    return [(finding.kind.name, finding.doubt.reason if finding.doubt else "")]


def _why_unchanged(edit: Edit, before: Analysis, after: Analysis) -> str:
    if isinstance(edit, Move):
        return _why_order_does_not_matter(edit, before, after)
    if len(after.result.faults) < len(before.result.faults):
        return "Fewer copies collide, but the problem remains."
    if isinstance(edit, SetTargets) and not after.errors:
        return "These targets link too."
    return f"No change: {edit.why_no_effect}."


def _why_order_does_not_matter(move: Move, before: Analysis, after: Analysis) -> str:
    for risk in after.risks:
        if risk.cause is causes.BODIES_DIFFER and _winners(risk.symbol, before) != _winners(risk.symbol, after):
            return "The verdict stands, but another weak copy wins now."
    if after.result.link.device is None:
        return "No change: the host linker finds the same definitions in this order."
    if before.result.device_objects == after.result.device_objects:
        return "No change: nvlink takes files first and -l libraries last, wherever they stand."
    if after.errors:
        return f"No change: {move.why_no_effect}, so order only decides which file its message names first."
    return f"No change: {move.why_no_effect}."


def _winners(symbol: str, analysis: Analysis) -> list[ObjectRef | None]:
    winners = (device.winner(symbol) for device in analysis.simulation.devices)
    return [module.ref if module else None for module in winners]
