"""`linkscope fix`: ranked fixes, or the best one as a patch."""

from __future__ import annotations

import argparse
import os

from linkscope.cli.output import write, write_error
from linkscope.cli.workspace import open_workspace
from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.fixes.search import find_fixes
from linkscope.diagnose.wording import as_text
from linkscope.model.findings import Fix
from linkscope.report.export import export
from linkscope.report.text import fixes_text
from linkscope.workspace import Workspace, urgency

_NO_WHOLE_FIX = 1


def run(args: argparse.Namespace) -> int:
    workspace = open_workspace(args)
    analysis, fixes = _most_urgent_with_fixes(workspace)
    workspace.store.save()
    if not args.patch:
        return _print_fixes(analysis, fixes)
    if fixes:
        return _print_patch(analysis, fixes[0])
    if analysis.result.edits and not analysis.errors:
        return _print_patch(analysis, Fix((), "the edits that were given"))
    write_error(fixes_text(analysis, fixes))
    return _NO_WHOLE_FIX


def _most_urgent_with_fixes(workspace: Workspace) -> tuple[Analysis, list[Fix]]:
    """One link's failure may be fixed in another, as when a shared library lacks its device link."""
    troubled = [analysis for analysis in workspace.analyses() if not analysis.links_without_risk]
    troubled.sort(key=urgency, reverse=True)
    for analysis in troubled:
        if fixes := find_fixes(analysis):
            return analysis, fixes
    most_urgent = troubled[0] if troubled else workspace.most_urgent()
    return most_urgent, []


def _print_fixes(analysis: Analysis, fixes: list[Fix]) -> int:
    report = fixes_text(analysis, fixes)
    if not fixes:
        write(report)
        return _NO_WHOLE_FIX
    patch, other_changes = export(analysis.with_more_edits(fixes[0].edits), os.getcwd())
    steps = []
    if patch.diff:
        steps.append("`linkscope fix --patch` prints the change to the source.")
    steps += other_changes
    write(report + as_text(["", "To make the first one real:", *(f"  {step}" for step in steps)]))
    return 0


def _print_patch(analysis: Analysis, fix: Fix) -> int:
    """The status is 0 only if the diff is the whole fix."""
    changes = export(analysis.with_more_edits(fix.edits), os.getcwd())
    patch, others = changes
    write(os.fsencode(patch.diff))
    notes = []
    if patch.diff and patch.folder != os.getcwd():
        notes.append(changes.how_to_apply)
    notes += fix.caveats
    if others:
        summary = f"The best fix is to {fix.title}."
        if patch.diff:
            summary += " The patch is only a part of it."
        notes += [summary, *others]
    write_error(as_text(notes))
    return 0 if patch.diff and not others else _NO_WHOLE_FIX
