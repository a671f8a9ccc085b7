"""`linkscope fix`: ranked fixes, or the best one as a patch."""

from __future__ import annotations

import argparse
import os
import sys

from linkscope.cli.output import write
from linkscope.cli.workspace import open_workspace
from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.fixes import find_fixes
from linkscope.diagnose.model import Fix
from linkscope.diagnose.words import joined
from linkscope.report.export import other_changes, where_to_apply
from linkscope.report.patch import source_patch
from linkscope.report.text import fixes_text
from linkscope.workspace import urgency


def run(args: argparse.Namespace) -> int:
    workspace = open_workspace(args)
    # One link's failure may lie in another, as when a shared library lacks its device link.
    troubled = sorted((one for one in workspace.analyses() if not one.is_sound), key=urgency, reverse=True)
    searched = ((one, find_fixes(one)) for one in troubled)
    fallback = troubled[0] if troubled else workspace.most_urgent()
    analysis, fixes = next((pair for pair in searched if pair[1]), (fallback, []))
    workspace.store.save()
    if args.patch and (fixes or (analysis.result.edits and not analysis.errors)):
        return _print_patch(analysis, fixes[0] if fixes else Fix((), "the edits that were given"))
    report = fixes_text(analysis, fixes)
    if args.patch:
        sys.stderr.write(report)
        return 1
    if fixes:
        mended = analysis.analyst.analyse((*analysis.result.edits, *fixes[0].edits))
        patch = source_patch(mended, os.getcwd())
        steps = ["`linkscope fix --patch` prints the change to the source."] * bool(patch.diff) + other_changes(
            mended, patch
        )
        report += joined(["", "To make the first one real:", *(f"  {step}" for step in steps)])
    write(report)
    return 0 if fixes else 1


def _print_patch(analysis: Analysis, fix: Fix) -> int:
    """The status is 0 only if the diff is the whole fix."""
    mended = analysis.analyst.analyse((*analysis.result.edits, *fix.edits))
    patch = source_patch(mended, os.getcwd())
    others = other_changes(mended, patch)
    write(os.fsencode(patch.diff))
    notes = [where_to_apply(patch)] * bool(patch.diff and patch.folder != os.getcwd()) + list(fix.caveats)
    if others:
        notes += [f"The best fix is to {fix.title}." + " The patch is only a part of it." * bool(patch.diff), *others]
    sys.stderr.write(joined(notes))
    return 0 if patch.diff and not others else 1
