"""Each finding in one line."""

from __future__ import annotations

from linkscope.diagnose.findings import PASSED_OVER
from linkscope.diagnose.model import Cause, Finding
from linkscope.diagnose.words import counted, file_name, listed, party, short
from linkscope.formats import names
from linkscope.link.model import Kind

_BY_KIND = {
    Kind.REFUSED: "nvcc would refuse this line: {0}",
    Kind.MISSING_INPUT: "{0} does not exist",
    Kind.NO_INDEX: "the archive {file} has no index",
    Kind.WRONG_FILE: "{0} is neither an object nor an archive",
    Kind.THIN_ARCHIVE: "nvlink cannot find the members of the thin archive {file}",
    Kind.WRONG_TARGET: "{parties} is a cubin for another target",
    Kind.WRONG_PTX: "the PTX in {parties} is for one architecture alone",
    Kind.NEWER_TOOLKIT: "{parties} came from a newer toolkit than the linker's",
    Kind.NEEDS_LTO: "the link needs -dlto for {parties}",
    Kind.NO_LTO_LIBRARY: "this toolkit lacks libnvvm.so, which -dlto needs",
    Kind.AFTER_RUNTIME: "device code follows libcudadevrt.a",
    Kind.KERNEL_MISMATCH: "{name} is a kernel in one file and a function in another",
    Kind.SPACE_MISMATCH: "{name} is in different memory spaces",
    Kind.MANAGED_MISMATCH: "{name} is __managed__ in some files only",
    Kind.SIZE_MISMATCH: "{name} has different sizes",
    Kind.PROTOTYPE_MISMATCH: "{name} has different prototypes",
    Kind.PARAMETER_MISMATCH: "the parameters of {name} have different sizes",
    Kind.COMMON_TOO_LARGE: "the common symbol {name} is larger than its definition",
    Kind.CONSTANT_LIMIT: "constant memory overflows: {0:,} of {1:,} bytes",
    Kind.CONSTANT_CRASH: "constant memory overflows, and nvlink crashes as it trims it",
    Kind.SHARED_LIMIT: "{name} needs {0:,} of {1:,} bytes of shared memory",
    Kind.DEBUG_SHARED_LIMIT: "with -G, {name} needs {0:,} of {1:,} bytes of shared memory",
    Kind.REGISTER_LIMIT: "{name} may use {0} registers but calls code that needs {2}",
    Kind.LITERAL_LIMIT: "{name} needs {0:,} of {1:,} bytes of compiler-generated constants",
    Kind.EMPTY_LIBRARY: "nvlink skips {libraries}, with a harmless warning",
    Kind.LTO_IGNORED: "-dlto does nothing, since no object has LTO code",
    Kind.STACK_UNKNOWN: "recursion leaves the stack size of {name} unknown",
}
_BY_CAUSE = {
    Cause.NO_DEVICE_LINK: "no device link took in {parties}",
    Cause.STALE_DEVICE_LINK: "the device link is out of date",
    Cause.NO_DEVICE_RUNTIME: "the device runtime, libcudadevrt.a, is missing",
    Cause.OVERLAPPING_LINKS: "two device links took in the same object",
    Cause.BODIES_DIFFER: "the weak copies of {name} differ",
    Cause.OPTIONS_DIFFER: "the weak copies of {name} were compiled differently",
    Cause.SPLIT_STATE: "static splits {name} into {count} separate variables",
    Cause.NO_KERNELS: "the link leaves no kernel for {targets}",
}


def headline(finding: Finding, width: int = 100) -> str:
    """`width` is for the symbol's name."""
    more = len(own_symbols(finding)) - 1
    name = short(finding.symbol, width) + (f" and {counted(more, 'other')}" if more > 0 else "")
    entries, verb = finding.entries, "are" if more > 0 else "is"
    if finding.doubt:
        others = finding.remark.count("\n") + 1 if finding.remark else 0
        return (
            f"{name}: " * bool(name) + finding.doubt.reason + f", like {counted(others, 'other input')}" * bool(others)
        )
    if finding.cause in (Cause.ENTERS_TWICE, Cause.BUILT_TWICE):
        return _twice(finding, name)
    parties = listed(map(party, entries), 3)
    if finding.cause in _BY_CAUSE:
        return _BY_CAUSE[finding.cause].format(
            name=name, parties=parties, count=len(entries), targets=listed(finding.targets)
        )
    if finding.kind == PASSED_OVER:
        return f"nvlink passes over {parties}"
    if finding.kind == Kind.MISSING_TARGET.value:
        return f"no code for {listed(finding.targets)} in {parties}"
    if finding.kind == Kind.MULTIPLE_DEFINITION.value:
        return f"{name} {verb} defined in {len(entries)} objects"
    if finding.kind in (Kind.UNDEFINED.value, Kind.UNRESOLVED_AT_LOAD.value):
        return f"{name} {verb} not defined" + " when the library is loaded" * (finding.severity == "risk")
    libraries = (
        listed(f"-l{fault.values[1]}" for fault in finding.faults) if finding.kind == Kind.EMPTY_LIBRARY.value else ""
    )
    fault = max(finding.faults, key=lambda fault: fault.values[-1] if fault.kind is Kind.REGISTER_LIMIT else 0)
    file = file_name(entries[0]) if entries else ""
    return _BY_KIND[Kind(finding.kind)].format(
        *fault.values, name=name, parties=parties, file=file, libraries=libraries
    )


def own_symbols(finding: Finding) -> list[str]:
    """Without the ones that nvcc makes for registration."""
    return [symbol for symbol in finding.symbols if not names.is_registration(symbol)]


def _twice(finding: Finding, name: str) -> str:
    objects = list(dict.fromkeys(entry.name for entry in finding.entries))
    files = list(dict.fromkeys(map(file_name, finding.entries)))
    is_library = all(entry.unit.member for entry in finding.entries) and (len(objects) > 1 or len(files) == 1)
    count = len({(entry.file_label, entry.mention) for entry in finding.entries})
    times = f"{count} times" if count > 2 else "twice"
    if finding.cause is Cause.BUILT_TWICE:
        ids = (entry.unit.outline.module_ids for entry in finding.entries)
        sources = [names.module_source(one[0]) or "one source" for one in ids if one]
        what = f"{listed(sources or objects, 3)} {'are' if len(set(sources)) > 1 else 'is'} compiled {times}"
    elif is_library and len(files) > 1:
        what = f"{listed(files)} hold the same objects"
    else:
        what = f"{files[0] if is_library and count > 1 else objects[0]} enters the link {times}"
    return f"{what}: {name}" if own_symbols(finding) else what


def brief(finding: Finding) -> str:
    """As a noun, for saying that it has come or gone."""
    symbols = own_symbols(finding)
    subject = short(symbols[0], 40) if len(symbols) == 1 else counted(len(symbols), "symbol")
    if not symbols or finding.doubt or finding.severity != "error":
        return headline(finding, 40)
    return f"{finding.kind.replace('-', ' ')} {'to' if finding.kind == Kind.UNDEFINED.value else 'of'} {subject}"
