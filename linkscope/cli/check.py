"""`linkscope check`: the verdict and the findings, without a screen."""

from __future__ import annotations

import argparse
import sys
from typing import Any, NamedTuple

from linkscope.cli.output import write
from linkscope.cli.workspace import open_workspace
from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.headlines import headline
from linkscope.diagnose.words import joined
from linkscope.link.model import Verdict
from linkscope.logs.errors import LogWithoutInputs
from linkscope.report.nvlink import nvlink_lines
from linkscope.report.text import check_text, wrapped


class _Report(NamedTuple):
    verdict: Verdict
    text: str = ""
    data: dict[str, Any] = {}  # noqa: RUF012


def run(args: argparse.Namespace) -> int:
    try:
        workspace = open_workspace(args)
    except LogWithoutInputs as log:
        if args.format != "text":
            raise
        from linkscope.cli.explain import explain

        if explain(log.data):
            raise
        return Verdict.FAILS.value
    reports = sorted(
        (_report(analysis, args) for analysis in workspace.analyses()), key=lambda report: -report.verdict.urgency
    )
    if args.format == "json":
        from linkscope.report.as_json import json_text

        write(json_text([report.data for report in reports]))
    else:
        write(("\n" if args.format == "text" else "").join(report.text for report in reports))
    workspace.store.save()
    return reports[0].verdict.value


def _report(analysis: Analysis, args: argparse.Namespace) -> _Report:
    verdict = Verdict.FAILS if args.strict and analysis.risks else analysis.result.verdict
    verified: dict[str, Any] = {}
    remarks = ["", "--strict counts a risk as a failure."] * (verdict is not analysis.result.verdict)
    if args.verify:
        from linkscope.relink.verify import verify

        answer = verify(analysis.result)
        verified = {"verification": answer._asdict()}
        remarks += ["", *wrapped(answer.remark, "", "verify: "), *(f"  {line}" for line in answer.lines)]
        if answer.agrees is not None and not answer.passed:
            verdict = Verdict.FAILS
        elif answer.agrees is False:
            verdict = Verdict.UNKNOWN
    if args.format == "json":
        from linkscope.diagnose.fixes import find_fixes
        from linkscope.report.as_json import link_data

        return _Report(verdict, data=link_data(analysis, find_fixes(analysis)) | verified)
    if args.format == "text":
        return _Report(verdict, check_text(analysis, args.whole_names) + joined(remarks))
    # Standard output has nvlink's lines alone, so a verdict that they do not account for is explained beside it.
    silent = [
        finding
        for finding in analysis.findings
        if finding.doubt or (finding.severity == "error" and finding.stage != "nvlink")
    ]
    sys.stderr.write(joined([*(f"linkscope: {headline(finding)}" for finding in silent[:1]), *remarks[1:2]]))
    return _Report(verdict, joined(nvlink_lines(analysis.result)))
