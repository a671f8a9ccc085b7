"""From a result's faults, which repeat for each target and each file, to one finding for each cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from linkscope.diagnose import collisions, whereabouts
from linkscope.diagnose.collisions import distinct, targets_of
from linkscope.diagnose.model import Cause, Finding, Severity
from linkscope.diagnose.risks import risk_findings
from linkscope.formats import names
from linkscope.link.files import is_device_runtime
from linkscope.link.model import Doubt, Fault, Kind, Skip
from linkscope.link.result import Result
from linkscope.model.targets import Target

MISMATCHES = (
    Kind.KERNEL_MISMATCH,
    Kind.SPACE_MISMATCH,
    Kind.MANAGED_MISMATCH,
    Kind.SIZE_MISMATCH,
    Kind.PROTOTYPE_MISMATCH,
    Kind.PARAMETER_MISMATCH,
    Kind.COMMON_TOO_LARGE,
)
UNKNOWN = "unknown"
PASSED_OVER = "passed-over"
_NOT_BY_SYMBOL = (Kind.STACK_UNKNOWN, Kind.CONSTANT_CRASH)
_WORTH_A_NOTE = (Skip.NO_TARGET, Skip.AFTER_FOREIGN_MEMBER, Skip.MERGED_OBJECT, Skip.HIDDEN, Skip.OFFLOADED)


def findings_of(result: Result, homes: whereabouts.Whereabouts) -> list[Finding]:
    """Errors first, led by the one that the real build stops at; then what is unknown, risks and notes."""
    colliding = [fault for fault in result.faults if fault.kind in collisions.KINDS]
    undefined = [fault for fault in result.faults if fault.kind in whereabouts.KINDS]
    others = [fault for fault in result.faults if fault.kind not in collisions.KINDS + whereabouts.KINDS]
    at_fault = {fault.symbol for fault in (*colliding, *others) if fault.is_error}
    findings = [
        *collisions.collision_findings(result, colliding),
        *homes.findings(result, undefined),
        *_other_faults(result, others),
        *_doubts(result.doubts),
        *risk_findings(result, at_fault),
        *_passed_over(result),
    ]
    if covered := {target for finding in findings if finding.cause is Cause.NO_KERNELS for target in finding.targets}:
        findings = [finding for finding in findings if not _is_said_by_no_kernels(finding, covered)]
    first = result.first_error

    def order(finding: Finding) -> tuple[bool, bool, bool, bool]:
        is_first = finding.severity == "error" and any(fault is first for fault in finding.faults)
        return not is_first, finding.severity != "error", finding.kind != UNKNOWN, finding.severity != "risk"

    return sorted(findings, key=order)


def _is_said_by_no_kernels(finding: Finding, covered: set[Target]) -> bool:
    return (
        finding.kind == Kind.MISSING_TARGET.value and finding.severity == "note" and covered.issuperset(finding.targets)
    )


def _other_faults(result: Result, faults: Sequence[Fault]) -> Iterator[Finding]:
    groups: dict[tuple[object, str], list[Fault]] = {}
    overflowing = {fault.target for fault in faults if fault.kind is Kind.SHARED_LIMIT}
    for fault in faults:
        if fault.kind is Kind.DEBUG_SHARED_LIMIT and fault.target in overflowing:
            continue  # it follows from the kernel's
        if fault.kind in MISMATCHES:
            groups.setdefault((MISMATCHES, names.numbered_owner(fault.symbol) or fault.symbol), []).append(fault)
        elif fault.kind is not Kind.MISSING_TARGET or fault.is_error:
            subject = "" if fault.kind in _NOT_BY_SYMBOL else fault.symbol
            groups.setdefault(
                (fault.kind, str(fault.values[0]) if fault.kind is Kind.MISSING_INPUT else subject), []
            ).append(fault)
    for own in groups.values():
        first, cause = own[0], Cause.OTHER
        entries = [entry for fault in own for entry in fault.entries]
        if first.kind in MISMATCHES:
            cause = Cause.NUMBERED_INITIALIZER if names.numbered_owner(first.symbol) else Cause.DECLARATION
            runs = [run for run in result.runs if run.target == first.target]
            entries = [module.entry for run in runs for module in run.table.mentions(first.symbol)]
        symbols = list(dict.fromkeys(fault.symbol for fault in own if fault.symbol))
        severity: Severity = "error" if first.is_error else "note"
        yield Finding(
            first.kind.value, severity, first.stage, cause, symbols, targets_of(own), distinct(entries), faults=own
        )


def _doubts(doubts: Sequence[Doubt]) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Doubt]] = {}
    for doubt in doubts:
        groups.setdefault(
            (doubt.reason.replace(doubt.label, "") if doubt.label else doubt.reason, doubt.symbol), []
        ).append(doubt)
    for own in groups.values():
        labels = list(dict.fromkeys(doubt.label for doubt in own))
        targets = list(dict.fromkeys(doubt.target for doubt in own if doubt.target))
        # Inputs that are not built yet come in hundreds; a damaged one is always named.
        apart = own[:1] if own[0].kind == "not-built" else list({doubt.label: doubt for doubt in own}.values())
        for doubt in apart:
            others = [label for label in labels if label != doubt.label] if len(apart) == 1 else []
            yield Finding(
                UNKNOWN,
                "note",
                doubt.stage,
                symbols=[doubt.symbol] * bool(doubt.symbol),
                targets=targets,
                doubt=doubt,
                remark="\n".join(others),
            )


def _passed_over(result: Result) -> Iterator[Finding]:
    for why in _WORTH_A_NOTE:
        skipped = [one for one in result.skipped if one.why is why and not is_device_runtime(one.entry)]
        skipped = [one for one in skipped if one.entry.unit.outline.modules or one.entry.unit.outline.offloaded]
        if skipped:
            kind = Kind.MISSING_TARGET.value if why is Skip.NO_TARGET else PASSED_OVER
            targets = list(dict.fromkeys(one.target for one in skipped if one.target))
            yield Finding(
                kind,
                "note",
                "nvlink",
                targets=targets,
                entries=distinct(one.entry for one in skipped),
                remark=why.value,
            )
