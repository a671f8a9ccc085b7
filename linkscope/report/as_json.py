"""The JSON report. docs/commands.md describes its fields."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.headlines import headline
from linkscope.diagnose.model import Finding, Fix
from linkscope.formats import names
from linkscope.report import summary
from linkscope.toolchain.releases import spelled

SCHEMA = 1
MOST_EXPLAINED = 500


def json_text(links: Sequence[dict[str, Any]]) -> str:
    return json.dumps({"schema": SCHEMA, "links": links}, indent=2) + "\n"


def link_data(analysis: Analysis, fixes: Sequence[Fix]) -> dict[str, Any]:
    result = analysis.result
    return {
        "name": result.link.name,
        "verdict": result.verdict.name,
        "targets": list(map(str, result.targets)),
        "parts": {part: verdict.name for part, verdict in result.verdicts.items()},
        "standing": result.link.standing.value,
        "release": spelled(result.toolkit.release or result.rules.release),
        "provenance": summary.provenance(result),
        "edits": [word for edit in result.edits for word in edit.flag],
        "findings": [
            _finding(analysis, finding, count < MOST_EXPLAINED) for count, finding in enumerate(analysis.findings)
        ],
        "fixes": list(map(_fix, fixes)),
    }


def _finding(analysis: Analysis, finding: Finding, is_explained: bool) -> dict[str, Any]:
    explanation = analysis.explain(finding) if is_explained else None
    places = [
        {"file": place.path, "line": place.line, "text": place.text, "certain": place.is_certain}
        for place in (explanation.places if explanation else ())
    ]
    labels = [finding.doubt.label] if finding.doubt else [entry.label for entry in finding.entries]
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "stage": finding.stage,
        "cause": (explanation.cause if explanation else finding.cause).value,
        "symbol": finding.symbol or None,
        "name": names.readable(finding.symbol) or None,
        "symbols": list(finding.symbols),
        "targets": list(map(str, finding.targets)),
        "inputs": list(filter(None, labels)),
        "defined_in": [entry.label for entry in finding.elsewhere],
        "source": next(iter(places), None),
        "places": places,
        "first": analysis.stops_build(finding),
        "message": " ".join(filter(None, (f"{headline(finding)}.", explanation and explanation.why))),
        "details": list(explanation.facts) if explanation else [],
        "advice": explanation.advice if explanation else "",
    }


def _fix(fix: Fix) -> dict[str, Any]:
    return {
        "title": fix.title,
        "flags": [word for edit in fix.edits for word in edit.flag],
        "verdict": fix.verdict.name,
        "caveats": list(fix.caveats),
        "rebuilds": fix.rebuilds,
        "seconds": fix.seconds,
    }
