"""Making one finding of many faults."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from linkscope.model.faults.base import Fault
from linkscope.model.findings import Finding
from linkscope.model.objects import ObjectRef, UnitId
from linkscope.model.targets import Target

MOST_APART = 6  # with more symbols than this between the same objects, one finding has them all


def merged(findings: Sequence[Finding]) -> Finding:
    """The first one gives the kind and the cause."""
    return findings[0]._replace(
        symbols=tuple(symbol for finding in findings for symbol in finding.symbols),
        targets=tuple(dict.fromkeys(target for finding in findings for target in finding.targets)),
        objects=distinct(ref for finding in findings for ref in finding.objects),
        defined_in=distinct(ref for finding in findings for ref in finding.defined_in),
        faults=tuple(fault for finding in findings for fault in finding.faults),
    )


def targets_of(faults: Iterable[Fault]) -> tuple[Target, ...]:
    return tuple(dict.fromkeys(fault.target for fault in faults if fault.target))


def distinct(refs: Iterable[ObjectRef]) -> tuple[ObjectRef, ...]:
    """The device link and the host link may spell one input in two ways. The first spelling is kept."""
    first_refs: dict[tuple[UnitId, int], ObjectRef] = {}
    for ref in dict.fromkeys(refs):
        first_refs.setdefault((ref.unit_id, ref.mention), ref)
    return tuple(first_refs.values())
