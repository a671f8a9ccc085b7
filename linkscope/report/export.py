"""Everything that makes a what-if real."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.source.patch import Patch, source_patch
from linkscope.report.cmake_changes import cmake_changes
from linkscope.report.corrected_commands import corrected_commands


class Export(NamedTuple):
    patch: Patch
    other_changes: list[str]  # what the patch does not cover

    @property
    def how_to_apply(self) -> str:
        return f"Apply the patch with `patch -p1 -d {shlex.quote(self.patch.folder)}`."


def export(analysis: Analysis, current_folder: str) -> Export:
    patch = source_patch(analysis.simulation, analysis.analyzer.locator, current_folder)
    lines = list(patch.by_hand)
    if changes := list(dict.fromkeys(cmake_changes(analysis.simulation))):
        lines += ["In CMake:", *(f"  {change}" for change in changes)]
    if commands := corrected_commands(analysis.result):
        lines += [f"The corrected link, in {analysis.result.link.folder}:", *(f"  {line}" for line in commands)]
    return Export(patch, lines)
