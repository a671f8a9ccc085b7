"""`linkscope fix`: ranked fixes, or the best one as a patch."""

from __future__ import annotations

import argparse
import os

from linkscope.cli.output import write, write_error
from linkscope.cli.workspace import open_workspace
from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.fixes import find_fixes
from linkscope.diagnose.model import Fix
from linkscope.diagnose.words import joined
from linkscope.report.export import other_changes, where_to_apply
from linkscope.report.patch import source_patch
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
    troubled = [analysis for analysis in workspace.analyses() if not analysis.is_sound]
    troubled.sort(key=urgency, reverse=True)
    for analysis in troubled:
        if fixes := find_fixes(analysis):
            return analysis, fixes
    most_urgent = troubled[0] if troubled else workspace.most_urgent()
    return most_urgent, []


def _after(fix: Fix, analysis: Analysis) -> Analysis:
    return analysis.analyst.analyse((*analysis.result.edits, *fix.edits))


def _print_fixes(analysis: Analysis, fixes: list[Fix]) -> int:
    report = fixes_text(analysis, fixes)
    if not fixes:
        write(report)
        return _NO_WHOLE_FIX
    fixed = _after(fixes[0], analysis)
    patch = source_patch(fixed, os.getcwd())
    steps = []
    if patch.diff:
        steps.append("`linkscope fix --patch` prints the change to the source.")
    steps += other_changes(fixed, patch)
    write(report + joined(["", "To make the first one real:", *(f"  {step}" for step in steps)]))
    return 0


def _print_patch(analysis: Analysis, fix: Fix) -> int:
    """The status is 0 only if the diff is the whole fix."""
    fixed = _after(fix, analysis)
    patch = source_patch(fixed, os.getcwd())
    others = other_changes(fixed, patch)
    write(os.fsencode(patch.diff))
    notes = []
    if patch.diff and patch.folder != os.getcwd():
        notes.append(where_to_apply(patch))
    notes += fix.caveats
    if others:
        summary = f"The best fix is to {fix.title}."
        if patch.diff:
            summary += " The patch is only a part of it."
        notes += [summary, *others]
    write_error(joined(notes))
    return 0 if patch.diff and not others else _NO_WHOLE_FIX
