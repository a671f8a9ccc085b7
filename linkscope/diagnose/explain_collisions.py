"""Why two definitions collide."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from linkscope.diagnose.headlines import own_symbols
from linkscope.diagnose.model import Cause, Explanation, Finding, Place
from linkscope.diagnose.places import Places
from linkscope.diagnose.risks import body_of, excuse_for
from linkscope.diagnose.words import counted, listed, short
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.formats.facts import Kind
from linkscope.link.model import Module
from linkscope.link.result import Result
from linkscope.toolchain.releases import spelled

_MOST_NAMED = 12
_MAY_REPEAT = frozenset(("inline", "static", "__forceinline__"))


def explain_collision(finding: Finding, result: Result, places: Places) -> Explanation:
    if finding.cause is Cause.OVERLAPPING_LINKS:
        sources = listed(names.module_source(symbol.removeprefix(names.REGISTRATION)) for symbol in finding.symbols)
        why = f"Each device link passes, but both took in {sources}, so both outputs register it."
        advice = "Device-link once, at the final target, over all the libraries, and remove the other device links."
        return Explanation(finding.cause, why, facts=[entry.label for entry in finding.entries], advice=advice)
    explanation = (
        _separate(finding, result, places) if finding.cause is Cause.SEPARATE_FILES else _twice(finding, result, places)
    )
    symbols = own_symbols(finding)
    if len(symbols) < 2:
        return explanation
    named = [f"  {short(symbol)}" for symbol in symbols[:_MOST_NAMED]] + ["  …"] * (len(symbols) > _MOST_NAMED)
    return explanation._replace(facts=[*explanation.facts, f"{counted(len(symbols), 'symbol')} collide:", *named])


def definitions(finding: Finding, result: Result, symbol: str) -> list[Module]:
    runs = [run for run in result.runs if run.target in finding.targets[:1]]
    return [module for run in runs for module in run.table.definers(symbol)]


def kind_of(result: Result, symbol: str) -> Kind:
    kinds = (module.code.symbols[symbol].kind for run in result.runs for module in run.table.mentions(symbol))
    return next(kinds, "function" if "(" in names.readable(symbol) else "global")


def are_alike(finding: Finding, result: Result, symbol: str) -> bool | None:
    """Whether the copies could come from one text; None if there is no device code to compare."""
    copies = definitions(finding, result, symbol)
    if len(copies) < 2:
        return None
    first, *others = {body_of(module, symbol): module for module in copies[:_MOST_NAMED]}.values()
    return all(excuse_for(first, other, symbol) for other in others)


def _separate(finding: Finding, result: Result, places: Places) -> Explanation:
    symbol, entries = finding.symbol, finding.entries
    found = places.of_copies(symbol, entries)
    alike, is_code = are_alike(finding, result, symbol), kind_of(result, symbol) in ("function", "kernel")
    facts = [f"defined in {entry.label}" for entry in entries]
    host = _host_remark(finding)
    if (
        len(found) > 1
        or (alike is False and not _is_header(found, finding, places))
        or _is_own_source(found, finding, places)
    ):
        how = "with different bodies" if alike is False else "each with a definition of its own"
        advice = "Rename one, or give each internal linkage (`static` or an unnamed namespace)."
        advice += " If they are meant to be one thing, keep one definition and declare it elsewhere."
        return Explanation(Cause.UNRELATED, f"Separate files use this one name, {how}.{host}", found, facts, advice)
    where = (
        f"{places.sources.shown(found[0].path)}:{found[0].line} defines it" if found else "A header probably defines it"
    )
    everyone = "both objects include" if len(entries) == 2 else f"all {len(entries)} objects include"
    is_mended = found and found[0].spots and all(spot.specifiers & _MAY_REPEAT for spot in found[0].spots)
    if is_mended and any(map(places.sources.newer_than, entries)):
        why = f"{where} as it should now, but the objects are older than that."
        return Explanation(Cause.STALE_OBJECT, why, found, facts, "Rebuild them.")
    if found and found[0].has_extern_branch:
        why = f"{where} in every file that includes it, unless the library was configured for relocatable device code."
        advice = "Reconfigure and rebuild that library with its RDC option, or take -rdc=true off this target. "
        return Explanation(
            Cause.CONFIGURED_HEADER, why, found, facts, advice + "Making the definitions weak is not the fix."
        )
    why = f"{where} without `inline`, and {everyone} it.{host}"
    if alike is False:
        why += " The copies differ, so a macro probably changes it from file to file."
    advice = "Mark it `inline`, or move the definition to one source file and leave a declaration."
    if not is_code:
        advice = (
            "Mark it `inline` (C++17), or declare it `extern` and define it once. `static` suits a read-only table."
        )
    return Explanation(Cause.HEADER, why, found, facts, advice)


def _is_header(found: Sequence[Place], finding: Finding, places: Places) -> bool:
    return bool(found) and places.is_shared(found[0], finding.entries)


def _is_own_source(found: Sequence[Place], finding: Finding, places: Places) -> bool:
    is_source = bool(found) and any(
        found[0].path == places.sources.source(entry) for entry in finding.entries[:_MOST_NAMED]
    )
    return is_source and not _is_header(found, finding, places)


def _host_remark(finding: Finding) -> str:
    if finding.stages != {"host"}:
        return ""
    with suppress(FormatError):
        units = [entry.unit for entry in finding.entries[:_MOST_NAMED] if entry.unit.outline.format == "elf"]
        if any(finding.symbol in unit.device_twins() for unit in units):
            return (
                " It collides in the host link: nvcc gives even a `__device__` function a host twin of the same name."
            )
    return " It collides in the host link."


def _twice(finding: Finding, result: Result, places: Places) -> Explanation:
    from linkscope.diagnose.library_graph import routes

    entries = finding.entries
    files = list(dict.fromkeys((entry.file_label, entry.mention) for entry in entries))
    facts = (
        [f"from {entry.label}" for entry in entries]
        if len(entries) <= len(files) + 1
        else [f"from {label}" for label, _ in files]
    )
    facts += routes(result.link, [entry.unit.path for entry in entries])
    outcome = "nvlink takes every object that it is given and every member of every archive, needed or not."
    if "nvlink" not in finding.stages:
        outcome = "nvlink passes, as no strong device symbol clashes, but nvcc then registers the module twice."
        outcome = outcome if "stub" in finding.stages else "The host link takes both copies."
    found = places.of_copies(finding.symbol, entries[:1]) if own_symbols(finding) else []
    if finding.cause is Cause.BUILT_TWICE:
        advice = "Compile the source into one library only, and let the others link that."
        return Explanation(
            finding.cause, f"One source file is built into more than one input. {outcome}", found, facts, advice
        )
    if len({entry.unit.path for entry in entries}) == 1 and entries[0].unit.member and len(files) > 1:
        why = (
            f"CUDA {spelled(result.rules.release)} reads an archive again each time it is named; 11.8 and later do not."
        )
        why = why if result.rules.rereads_archives else outcome
        return Explanation(finding.cause, why, found, facts, "Name the library once.")
    return Explanation(
        finding.cause,
        f"The same compiled code arrives more than once. {outcome}",
        found,
        facts,
        "Keep one copy. No order helps.",
    )
