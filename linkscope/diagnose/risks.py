"""It links, but it is wrong. nvlink says nothing of these."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from linkscope.diagnose.collisions import MOST_APART, distinct, merged
from linkscope.diagnose.model import Cause, Finding
from linkscope.errors import FormatError
from linkscope.formats import names
from linkscope.formats.cuda import fatbin, ptx_stores
from linkscope.formats.facts import CODE, Image
from linkscope.link.files import is_device_runtime
from linkscope.link.graph import Node
from linkscope.link.host_info import Patterns
from linkscope.link.model import Entry, Module, Skip
from linkscope.link.nvlink import Run
from linkscope.link.result import Result

_SAME_SOURCE = "their PTX is the same"


def risk_findings(result: Result, colliding: set[str]) -> Iterator[Finding]:
    by_symbol: dict[tuple[Cause, str], list[Finding]] = {}
    for run in result.runs:
        for finding in (*_unequal_copies(run, colliding), *_split_states(run), *_no_kernels(run)):
            by_symbol.setdefault((finding.cause, finding.symbol), []).append(finding)
    for finding in _split_host_states(result):
        by_symbol.setdefault((finding.cause, finding.symbol), []).append(finding)
    by_parties: dict[tuple[Cause, Sequence[Entry]], list[Finding]] = {}
    for (cause, symbol), findings in by_symbol.items():
        if cause is not Cause.OPTIONS_DIFFER or (Cause.BODIES_DIFFER, symbol) not in by_symbol:
            finding = merged(findings)._replace(symbols=findings[0].symbols)
            by_parties.setdefault((cause, () if finding.severity == "note" else finding.entries), []).append(finding)
    for (_, entries), group in by_parties.items():
        yield from group if entries and len(group) <= MOST_APART else [merged(group)]


def body_of(module: Module, name: str) -> int | None:
    return _body_in(module.image, module, name, module.rewritten)


def _body_in(image: Image, module: Module, name: str, next_names: Iterable[str]) -> int | None:
    with suppress(FormatError):
        return module.entry.unit.body(image, name, filter(module.original.code.symbols.__contains__, next_names))
    return None


def copies_of(run: Run, name: str) -> list[Module]:
    """The definitions as compiled. After `inline` they must be one function, even where no copy is emitted."""
    modules = [run.table.current(module) for module in run.table.index.mentions(name) if run.table.has(module)]
    return [
        module
        for module in sorted(modules, key=run.table.position.__getitem__)
        if module.original.code.symbols[name].binding in ("strong", "weak") and name not in module.private
    ]


def _versions(run: Run, name: str) -> list[Module]:
    """The first copy with each body, if there are several that matter."""
    copies = [] if names.is_noise(name) else copies_of(run, name)
    versions: dict[int | None, Module] = {}
    for module in copies if len(copies) > 1 else ():
        versions.setdefault(body_of(module, name), module)
    if len(versions) < 2:
        return []
    is_code = copies[0].original.code.symbols[name].kind in CODE
    is_dead = is_code and name not in run.table.rewritten and not run.graph.is_kept(Node(name))
    return [] if is_dead else list(versions.values())


def _unequal_copies(run: Run, colliding: set[str]) -> Iterator[Finding]:
    candidates = sorted((run.table.index.unequal_bodies | run.table.rewritten) - colliding)
    unequal = {name: versions for name in candidates if (versions := _versions(run, name))}
    for name, (first, *others) in unequal.items():
        is_code = first.original.code.symbols[name].kind in CODE
        excuses = [
            excuse_for(first, other, name, unequal) if is_code else _data_excuse(first, other) for other in others
        ]
        entries = distinct(module.entry for module in copies_of(run, name))
        if not all(excuses):
            yield Finding("weak-copies-differ", "risk", "nvlink", Cause.BODIES_DIFFER, [name], [run.target], entries)
        elif remark := next((excuse for excuse in excuses if excuse != _SAME_SOURCE), ""):
            yield Finding(
                "weak-copies-differ",
                "note",
                "nvlink",
                Cause.OPTIONS_DIFFER,
                [name],
                [run.target],
                entries,
                remark=remark,
            )


def _data_excuse(one: Module, other: Module) -> str:
    is_comparable = (one.image.kind, one.code.release, one.image.target.major) == (
        other.image.kind,
        other.code.release,
        other.image.target.major,
    )
    return "" if is_comparable else "they come from different compilers or targets"


def excuse_for(one: Module, other: Module, name: str, next_names: Collection[str] = ()) -> str:
    """Why one source could have given these two bodies; empty if nothing explains it."""
    ours, theirs = _ptx_of(one), _ptx_of(other)
    if not ours or not theirs:
        ours = theirs = None  # one file's PTX alone tells nothing
    elif _body_in(ours, one, name, next_names) == _body_in(theirs, other, name, next_names) is not None:
        return _SAME_SOURCE
    if one.image.debug != other.image.debug:
        return "one was compiled with -G"
    if (one.image.kind, one.image.target, one.code.virtual) != (
        other.image.kind,
        other.image.target,
        other.code.virtual,
    ):
        return "they were compiled for different targets"
    if one.code.release != other.code.release:
        return "they were compiled by different releases"
    if _options(one, ours) != _options(other, theirs):
        return "they were compiled with different options"
    if not ours and any(_has_capped_caller(module, name) for module in (one, other)):
        return "a caller's register limit shaped one of them"
    if _sees_more(one, other, name) or _sees_more(other, one, name):
        return "one file could inline a function that the other only declares"
    return ""


def _ptx_of(module: Module) -> Image | None:
    images = [image for images in module.entry.unit.outline.modules[:1] for image in images if image.kind == "ptx"]
    fitting = [image for image in images if image.target.number == module.code.virtual]
    return next(iter(fitting or images), None)


def _ptx_text(module: Module) -> bytes:
    with suppress(FormatError):
        if image := _ptx_of(module):
            return module.entry.unit.read(lambda region: fatbin.payload(region, image))
    return b""


def _options(module: Module, ptx: Image | None) -> tuple[object, ...]:
    """Fast math and -fmad show only in the PTX. With PTX to compare, the other options of ptxas explain nothing."""
    options = module.code.options.replace("-lineinfo", "").split()
    with suppress(FormatError):
        if ptx:
            return "-fmad" in options, *module.entry.unit.math_marks(ptx)
    return tuple(options)


def _has_capped_caller(module: Module, name: str) -> bool:
    callers = [name]
    for callee in callers:
        callers += [caller for caller in module.original.callers.get(callee, ()) if caller not in callers]
    return any(caller in module.code.register_caps for caller in callers)


def _sees_more(one: Module, other: Module, name: str) -> bool:
    ours, theirs = one.original.code, other.original.code
    declared = [callee for callee in theirs.calls.get(name, ()) if not theirs.symbols[callee].defined]
    return any(callee in ours.symbols and ours.symbols[callee].defined for callee in declared)


def _split_states(run: Run) -> Iterator[Finding]:
    for name in sorted(run.table.rewritten):
        copies = [module for module in run.table.holders(name) if name in module.private]
        if len(copies) > 1 and copies[0].code.symbols[name].kind not in CODE and (how := _how_written(copies, name)):
            entries = distinct(module.entry for module in copies)
            yield Finding("split-state", "risk", "nvlink", Cause.SPLIT_STATE, [name], [run.target], entries, remark=how)


def _split_host_states(result: Result) -> Iterator[Finding]:
    """A host variable that is not `const`, or it would have been private already."""
    for name, rewrite in result.plan.rewrites.get(None, {}).items():
        if result.host and rewrite == "static" and not any(name in run.table.rewritten for run in result.runs):
            entries = [entry for entry in result.host.included if name in result.host.view(entry).once_defined]
            if len(entries) > 1 and "(" not in names.readable(name):
                remark = "host code may write to it"
                yield Finding("split-state", "risk", "host", Cause.SPLIT_STATE, [name], (), entries, remark=remark)


def _how_written(copies: list[Module], name: str) -> str:
    symbol = copies[0].code.symbols[name]
    uses = filter(None, (module.entry.unit.outline.host_uses for module in copies))
    if symbol.managed or Patterns(pattern for one in uses for pattern in (*one.variables, *one.constants)).match(name):
        return "host code uses it"
    for module in copies if symbol.kind != "constant" else ():
        if not (text := _ptx_text(module)):
            return "device code may write to it"
        if ptx_stores.may_write(text, name):
            return "device code writes to it"
    return ""


def _no_kernels(run: Run) -> Iterator[Finding]:
    lacking = [
        skipped.entry
        for skipped in run.skipped
        if skipped.why is Skip.NO_TARGET and not is_device_runtime(skipped.entry)
    ]
    modules = (module for module in run.table.modules if not is_device_runtime(module.entry))
    kernels = (symbol.kind == "kernel" for module in modules for symbol in module.code.symbols.values())
    if lacking and not any(kernels) and any(map(_has_kernels, lacking)):
        yield Finding("no-kernels", "risk", "nvlink", Cause.NO_KERNELS, (), [run.target], distinct(lacking))


def _has_kernels(entry: Entry) -> bool:
    images = entry.unit.outline.readable_images
    with suppress(FormatError):
        return any(
            symbol.kind == "kernel" for image in images[:1] for symbol in entry.unit.code(image).symbols.values()
        )
    return False
