"""The edits that might mend each kind of finding, the safest first. Whether they do is for the simulation to say."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import NamedTuple

from linkscope.diagnose.analysis import Analysis
from linkscope.diagnose.explain_collisions import are_alike, kind_of
from linkscope.diagnose.headlines import own_symbols
from linkscope.diagnose.model import Cause, Finding
from linkscope.diagnose.words import counted, file_name, listed, party, short
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.formats.facts import CODE
from linkscope.link.edits import Action, Edit
from linkscope.link.files import DEVICE_RUNTIME, is_runtime
from linkscope.link.model import Entry, Kind
from linkscope.link.result import Result

_MOST_DROPS = 4
_FEW = 6


class Safety(IntEnum):
    SAFE = 0
    UNUSUAL = 1  # right, but not what a maintainer would expect to read
    CHANGES_PROGRAM = 2


class Remedy(NamedTuple):
    edits: tuple[Edit, ...]
    title: str
    safety: Safety = Safety.SAFE
    caveat: str = ""
    assurance: str = ""
    rebuilt: Sequence[Entry] = ()


def input_name(entry: Entry, result: Result, member: bool = False) -> str:
    """How an edit names the entry's file or the entry itself, without ambiguity."""
    spelling = entry.input.spelling
    if member and entry.unit.member:
        return f"{spelling}:{entry.unit.member}"
    line = result.link.lines[0].inputs
    same = [given for given in line if given.key == entry.input.key]
    return f"{spelling}#{entry.mention}" if len(same) > 1 else spelling


def remedies_for(finding: Finding, analysis: Analysis, look_at_sources: bool) -> list[Remedy]:
    return sorted(_remedies(finding, analysis, look_at_sources), key=lambda remedy: remedy.safety)


def _remedies(finding: Finding, analysis: Analysis, look_at_sources: bool) -> Iterator[Remedy]:
    cause, result = finding.cause, analysis.result
    if cause is Cause.SEPARATE_FILES:
        yield from _for_separate_files(finding, analysis, look_at_sources)
    elif cause in (Cause.ENTERS_TWICE, Cause.BUILT_TWICE):
        yield from _drops(finding, result, is_copy=True)
    elif cause in (Cause.NOT_ON_LINE, Cause.HOST_LINK_ONLY, Cause.HIDDEN_ARCHIVE):
        home = finding.elsewhere[0]
        yield Remedy((Edit("add", home.file_label),), f"add {file_name(home)}")
    elif cause in (Cause.NO_DEVICE_LINK, Cause.STALE_DEVICE_LINK, Cause.OVERLAPPING_LINKS):
        yield Remedy((Edit("device-link"),), "run one device link over all inputs")
    elif cause is Cause.NO_DEVICE_RUNTIME:
        yield Remedy((Edit("add", f"-l{DEVICE_RUNTIME}"),), f"add -l{DEVICE_RUNTIME}")
    elif cause is Cause.ALREADY_LINKED:
        earlier = [entry for entry in result.entries if entry.unit.outline.linked_ids]
        drops = tuple(Edit("drop", input_name(entry, result, member=True)) for entry in earlier)
        yield Remedy(drops, f"drop the earlier device link, {listed(map(party, earlier))}")
    elif cause is Cause.LIBRARY_ORDER:
        library, user = finding.elsewhere[0], finding.entries[-1]
        move = Edit("move", f"{library.input.spelling}:after:{user.input.spelling}")
        yield Remedy((move,), f"move {file_name(library)} after {file_name(user)}")
        yield Remedy((Edit("add", library.file_label),), f"name {file_name(library)} again, at the end")
    elif cause is Cause.EDITED_AWAY or (finding.doubt and finding.doubt.kind == "inlined-away"):
        yield _rewrite("weak", finding, finding.elsewhere, Safety.UNUSUAL)
    elif cause is Cause.BODIES_DIFFER and finding.symbol not in result.plan.rewrites.get(None, ()):
        if "<" not in names.readable(finding.symbol) and analysis.analyst.places.takes_static(
            finding.symbol, finding.entries[0]
        ):
            yield _rewrite("static", finding, finding.entries, Safety.UNUSUAL, "Each file keeps its own.")
    elif cause in (Cause.OTHER_TARGET, Cause.NO_KERNELS):
        yield from _other_targets(finding, result)
    elif finding.kind == Kind.AFTER_RUNTIME.value and result.link.device:
        runtime = finding.faults[0].entries[1].input.spelling
        last = [given for given in result.link.device.inputs if not is_runtime(given)][-1].spelling
        yield Remedy((Edit("move", f"{runtime}:after:{last}"),), f"move {runtime} to the end")
        yield Remedy(
            (Edit("drop", runtime), Edit("add", f"-l{DEVICE_RUNTIME}")),
            f"name the device runtime as -l{DEVICE_RUNTIME}, last",
        )


def _rewrite(
    action: Action,
    finding: Finding,
    rebuilt: Sequence[Entry],
    safety: Safety,
    assurance: str = "",
    where: Entry | None = None,
) -> Remedy:
    symbols = own_symbols(finding)
    subject = short(symbols[0], 60) if len(symbols) == 1 else counted(len(symbols), "symbol")
    copy = f"@{where.input.spelling}" + f":{where.unit.member}" * bool(where.unit.member) if where else ""
    title = f"make {subject} {action}" + (f" in {party(where)}" if where else "")
    return Remedy(tuple(Edit(action, symbol + copy) for symbol in symbols), title, safety, "", assurance, rebuilt)


def _for_separate_files(finding: Finding, analysis: Analysis, look_at_sources: bool) -> Iterator[Remedy]:
    result, entries = analysis.result, finding.entries
    explanation = analysis.explain(finding) if look_at_sources else None
    cause = explanation.cause if explanation else Cause.HEADER
    if cause in (Cause.CONFIGURED_HEADER, Cause.STALE_OBJECT):
        return
    kind = kind_of(result, finding.symbol)
    is_function, places = kind == "function", analysis.analyst.places
    can_be_static = look_at_sources and all(
        places.takes_static(symbol, entries[0]) for symbol in finding.symbols[:_FEW]
    )
    if cause is Cause.HEADER:
        assurance = (
            "The copies are identical." if look_at_sources and are_alike(finding, result, finding.symbol) else ""
        )
        inline = _rewrite("inline", finding, entries, Safety.SAFE, assurance)
        if kind == "kernel":
            warning = (
                "nvcc warns that `inline` is ignored on a kernel (20050), though it works. -Werror would stop there."
            )
            inline = inline._replace(safety=Safety.UNUSUAL, caveat=warning)
        yield inline if kind in CODE else inline._replace(assurance=f"{assurance} It needs C++17.".strip())
        if is_function:
            yield _rewrite("weak", finding, entries, Safety.UNUSUAL, assurance)
        if can_be_static:
            safety = Safety.SAFE if kind == "kernel" else Safety.UNUSUAL
            yield _rewrite("static", finding, entries, safety, "Each file keeps a copy of its own.")
    else:
        if can_be_static:
            yield _rewrite("static", finding, entries, Safety.SAFE, "Each file keeps its own.")
            for entry in entries[::-1] if len(entries) == 2 else ():
                caveat = "Files that only declare it get the other definition."
                yield _rewrite("static", finding, [entry], Safety.UNUSUAL, where=entry)._replace(caveat=caveat)
        yield _rewrite("weak" if is_function else "inline", finding, entries, Safety.CHANGES_PROGRAM)
    if look_at_sources:
        yield from _drops(finding, result, is_copy=False)


def _drops(finding: Finding, result: Result, is_copy: bool) -> Iterator[Remedy]:
    """For each file, the edits that leave it as the only one with these definitions."""
    by_file: dict[tuple[str, int], list[Entry]] = {}
    for entry in finding.entries:
        by_file.setdefault((entry.file_label, entry.mention), []).append(entry)
    groups = list(by_file.values()) if len(by_file) > 1 else [[entry] for entry in finding.entries]
    for kept in groups if len(groups) <= _MOST_DROPS else ():
        others = [group for group in reversed(groups) if group is not kept]
        caveat = "" if finding.cause is Cause.ENTERS_TWICE else f"Every user gets the definitions of {party(kept[0])}."
        safety = Safety.CHANGES_PROGRAM if not is_copy else Safety.UNUSUAL if caveat else Safety.SAFE
        members = [entry for group in others for entry in group]
        whole = [
            entry
            for entry in _entries(result)
            if any((entry.file_label, entry.mention) == (group[0].file_label, group[0].mention) for group in others)
        ]
        if len(by_file) > 1 and _can_go(whole, result):
            drops = tuple(Edit("drop", input_name(group[0], result)) for group in others)
            yield Remedy(drops, f"drop {listed(edit.argument for edit in drops)}", safety, caveat)
        if (
            is_copy
            and len(whole) > len(members)
            and all(entry.unit.member and entry.unit is not kept[0].unit for entry in members)
        ):
            suffix = f"#{len(groups)}" * (len(by_file) == 1 and members[0].name == kept[0].name)
            drops = tuple(Edit("drop", input_name(entry, result, member=True) + suffix) for entry in members)
            yield Remedy(drops, f"drop {listed(map(party, members))}", max(safety, Safety.UNUSUAL), caveat)


def _entries(result: Result) -> Sequence[Entry]:
    return result.entries or (result.host.entries if result.host else ())


def _can_go(entries: Sequence[Entry], result: Result) -> bool:
    """Without a program's host link to say what is needed, only what is defined elsewhere too may go."""
    if (
        result.host
        and result.link.host
        and not result.link.host.shared
        and not any(entry.unit.member == "" for entry in entries)
    ):
        return True
    leaving = set(entries)
    with suppress(FormatError):
        lost = {
            name
            for entry in entries
            for name in entry.unit.host_symbols().strong
            if not name.startswith(names.FATBIN_WRAPPER)
        }
        for entry in _entries(result):
            if entry not in leaving and lost:
                lost.difference_update(entry.unit.host_symbols().strong)
        return not lost
    return False


def _other_targets(finding: Finding, result: Result) -> Iterator[Remedy]:
    remaining = [target for target in result.targets if target not in finding.targets]
    entries = finding.elsewhere or finding.entries
    built = sorted({image.target for entry in entries for image in entry.unit.outline.images})
    if remaining:
        caveat = f"The program no longer has code for {listed(finding.targets)}."
        yield Remedy(
            (Edit("arch", ",".join(target.short for target in remaining)),),
            f"link for {listed(remaining)} only",
            Safety.CHANGES_PROGRAM,
            caveat,
        )
    elif built:
        yield Remedy(
            (Edit("arch", ",".join(target.short for target in built)),), f"link for {listed(built)}, as compiled"
        )
