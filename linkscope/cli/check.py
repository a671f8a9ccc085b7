"""`linkscope check`: the verdict and the findings, without a screen."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, NamedTuple

from linkscope.cli.output import write, write_error
from linkscope.cli.workspace import open_workspace
from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.headlines import headline
from linkscope.diagnose.wording import as_text
from linkscope.logs.errors import LogWithoutInputs
from linkscope.model.faults.observed import RealFailure
from linkscope.model.results import Verdict
from linkscope.report.nvlink import nvlink_lines
from linkscope.report.text import check_text, wrapped
from linkscope.workspace import Workspace

if TYPE_CHECKING:
    from linkscope.relink.verify import Verification

_STRICT_REMARK = "--strict counts a risk as a failure."
_VERIFICATION_FIELDS = ("agrees", "passed", "lines", "command", "remark", "stages")


class _CheckedLink(NamedTuple):
    analysis: Analysis
    fails_for_risk: bool  # under --strict
    verification: Verification | None

    @property
    def verdict(self) -> Verdict:
        """The one that decides the exit status."""
        if self.verification and self.verification.agrees is not None:
            if not self.verification.passed:
                return Verdict.FAILS
            if not self.verification.agrees:
                return Verdict.UNKNOWN
        return Verdict.FAILS if self.fails_for_risk else self.analysis.result.verdict

    @property
    def remarks(self) -> list[list[str]]:
        """What --strict and --verify add to the report, each as its lines."""
        remarks = []
        if self.fails_for_risk:
            remarks.append([_STRICT_REMARK])
        if self.verification:
            real_lines = [f"  {line}" for line in self.verification.lines]
            remarks.append([*wrapped(self.verification.remark, "", "verify: "), *real_lines])
        return remarks


def run(args: argparse.Namespace) -> int:
    try:
        workspace = open_workspace(args)
    except LogWithoutInputs as log:
        if args.format == "text" and _explain_failure(log):
            return Verdict.FAILS.value
        raise
    links = [_check(workspace, analysis, args) for analysis in workspace.analyses()]
    links.sort(key=lambda link: link.verdict.urgency, reverse=True)
    if args.format == "json":
        _print_json(links)
    elif args.format == "nvlink":
        _print_as_nvlink(links)
    else:
        write("\n".join(_text_report(link, args.whole_names) for link in links))
    workspace.store.save()
    return links[0].verdict.value


def _explain_failure(log: LogWithoutInputs) -> bool:
    """Print the log's explanation, and say whether it shows a failed link."""
    from linkscope.cli.explain import explain

    return explain(log.data) == 0


def _check(workspace: Workspace, analysis: Analysis, args: argparse.Namespace) -> _CheckedLink:
    verification = None
    if args.verify:
        verification = workspace.verify(analysis)
        analysis = analysis.settled_by(verification.outcomes)
    has_risk = bool(analysis.risks or analysis.analyzer.stale_objects)
    fails_for_risk = args.strict and has_risk and analysis.result.verdict is not Verdict.FAILS
    return _CheckedLink(analysis, fails_for_risk, verification)


def _text_report(link: _CheckedLink, whole_names: bool) -> str:
    report = check_text(link.analysis, whole_names)
    for remark in link.remarks:
        report += as_text(["", *remark])
    return report


def _print_json(links: list[_CheckedLink]) -> None:
    from linkscope.diagnose.fixes.search import find_fixes
    from linkscope.report.as_json import json_text, link_data

    reports = []
    for link in links:
        report = link_data(link.analysis, find_fixes(link.analysis))
        if link.verification:
            report["verification"] = {name: getattr(link.verification, name) for name in _VERIFICATION_FIELDS}
        reports.append(report)
    write(json_text(reports))


def _print_as_nvlink(links: list[_CheckedLink]) -> None:
    """Standard output has nvlink's lines alone. Any other reason for the status goes to standard error."""
    for link in links:
        for finding in link.analysis.findings:
            is_in_nvlinks_lines = finding.stage == "nvlink" and finding.kind is not RealFailure.kind
            if finding.doubt or (finding.severity == "error" and not is_in_nvlinks_lines):
                write_error(as_text([f"linkscope: {headline(finding)}"]))
                break
        for remark in link.remarks:
            write_error(as_text(remark[:1]))
    write("".join(as_text(nvlink_lines(link.analysis.result)) for link in links))
