"""Remedies that make a definition inline, weak or static."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.collision_causes import copies_are_alike
from linkscope.diagnose.fixes.drops import drop_remedies
from linkscope.diagnose.fixes.remedy import Remedy, Safety
from linkscope.diagnose.wording import short_name, user_symbols
from linkscope.formats.facts import Kind
from linkscope.model import causes
from linkscope.model.edits import MakeInline, MakeStatic, MakeWeak, SymbolEdit
from linkscope.model.findings import Finding
from linkscope.model.objects import ObjectRef
from linkscope.model.wording import counted, sentences

_MOST_SYMBOLS_CHECKED = 6
_INLINE_KERNEL_CAVEAT = (
    "nvcc warns that `inline` is ignored on a kernel (20050), though it works. -Werror would stop there."
)


def source_edit(
    edit_type: type[SymbolEdit],
    finding: Finding,
    recompiled: Sequence[ObjectRef],
    safety: Safety,
    assurance: str = "",
    only_in: ObjectRef | None = None,
) -> Remedy:
    symbols = user_symbols(finding)
    subject = short_name(symbols[0], 60) if len(symbols) == 1 else counted(len(symbols), "symbol")
    title = f"make {subject} {edit_type.action}"
    copy = ""
    if only_in:
        title += f" in {only_in.short_label}"
        copy = f"{only_in.spelling}:{only_in.member}" if only_in.member else only_in.spelling
    edits = tuple(edit_type(symbol=symbol, only_in=copy) for symbol in symbols)
    return Remedy(edits, title, safety, assurance=assurance, recompiled=recompiled)


def remedies_for_separate_files(finding: Finding, analysis: Analysis, reads_sources: bool) -> Iterator[Remedy]:
    """Without a look at the sources, a header is taken to be the cause."""
    kind = analysis.simulation.symbol_kind(finding.symbol, finding.objects)
    if not reads_sources:
        yield from _for_header(finding, kind, are_identical=False, can_be_static=False)
        return

    cause = analysis.explain(finding).cause
    if cause in (causes.HEADER_CONFIGURED_WITHOUT_RDC, causes.HEADER_ALREADY_MENDED):
        return  # the source is right, and has to be built again
    locator = analysis.analyzer.locator
    symbols = finding.symbols[:_MOST_SYMBOLS_CHECKED]
    can_be_static = all(locator.needs_only_static(symbol, finding.objects[0]) for symbol in symbols)
    if cause is causes.UNRELATED_DEFINITIONS:
        yield from _for_unrelated(finding, kind, can_be_static)
    else:
        are_identical = bool(copies_are_alike(finding, analysis.simulation))
        yield from _for_header(finding, kind, are_identical, can_be_static)
    yield from drop_remedies(finding, analysis.simulation)


def _for_header(finding: Finding, kind: Kind, are_identical: bool, can_be_static: bool) -> Iterator[Remedy]:
    objects = finding.objects
    assurance = "The copies are identical." if are_identical else ""
    if kind == "function":
        yield source_edit(MakeInline, finding, objects, Safety.SAFE, assurance)
        yield source_edit(MakeWeak, finding, objects, Safety.UNUSUAL, assurance)
    elif kind == "kernel":
        inline = source_edit(MakeInline, finding, objects, Safety.UNUSUAL, assurance)
        yield inline._replace(caveat=_INLINE_KERNEL_CAVEAT)
    else:
        yield source_edit(MakeInline, finding, objects, Safety.SAFE, sentences(assurance, "It needs C++17."))
    if can_be_static:
        safety = Safety.SAFE if kind == "kernel" else Safety.UNUSUAL
        yield source_edit(MakeStatic, finding, objects, safety, "Each file keeps a copy of its own.")


def _for_unrelated(finding: Finding, kind: Kind, can_be_static: bool) -> Iterator[Remedy]:
    objects = finding.objects
    if can_be_static:
        yield source_edit(MakeStatic, finding, objects, Safety.SAFE, "Each file keeps its own.")
    if can_be_static and len(objects) == 2:
        for ref in reversed(objects):
            one_copy = source_edit(MakeStatic, finding, [ref], Safety.UNUSUAL, only_in=ref)
            yield one_copy._replace(caveat="Files that only declare it get the other definition.")
    yield source_edit(MakeWeak if kind == "function" else MakeInline, finding, objects, Safety.CHANGES_PROGRAM)
