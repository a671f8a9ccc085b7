"""A result in nvlink's own words: just the lines that it would print, in its order."""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkscope.formats.names import demangle, printable
from linkscope.link.lto import OPTIMISED
from linkscope.link.model import Fault, Kind
from linkscope.link.nvlink import Run
from linkscope.link.result import Result

_MESSAGES = {
    Kind.MISSING_INPUT: "Could not open input file '{0}'",
    Kind.WRONG_FILE: "Could not open input file '{0}'",
    Kind.THIN_ARCHIVE: "Could not open input file '{0}'",
    Kind.WRONG_TARGET: "Input file '{file}' arch does not match target '{target}'",
    Kind.WRONG_PTX: "elfLink fatbinary error",
    Kind.NEEDS_LTO: "LTO objects found, use -dlto",
    Kind.NO_LTO_LIBRARY: "elfLink linker library load error",
    Kind.AFTER_RUNTIME: "unexpected object after cudadevrt",
    Kind.KERNEL_MISMATCH: "Function '{name}' not declared __global__ in all source files",
    Kind.SPACE_MISMATCH: "Memory space doesn't match for '{symbol}' in '{file}', first specified in '{first}'",
    Kind.MANAGED_MISMATCH: "Managed attribute doesn't match for '{symbol}' in '{file}', first specified in '{first}'",
    Kind.SIZE_MISMATCH: "Size doesn't match for '{symbol}' in '{file}', first specified in '{first}'",
    Kind.MULTIPLE_DEFINITION: "Multiple definition of '{symbol}' in '{file}', first defined in '{first}'",
    Kind.PROTOTYPE_MISMATCH: "Prototype doesn't match for '{symbol}' in '{file}', first defined in '{first}'",
    Kind.PARAMETER_MISMATCH: "Duplicate weak parameter bank for '{symbol}' is not the same size",
    Kind.COMMON_TOO_LARGE: "Common symbol '{symbol}' in file '{file}' has larger size than initialization",
    Kind.UNDEFINED: "Undefined reference to '{symbol}' in '{file}'",
    Kind.CONSTANT_LIMIT: "File uses too much global constant data ({0:#x} bytes, {1:#x} max)",
    Kind.SHARED_LIMIT: "Entry function '{symbol}' uses too much shared data ({0:#x} bytes, {1:#x} max)",
    # It takes the section `.nv_debug.shared` for a kernel's `.nv.shared.NAME`.
    Kind.DEBUG_SHARED_LIMIT: "Entry function 'hared' uses too much shared data ({0:#x} bytes, {1:#x} max)",
    Kind.REGISTER_LIMIT: "entry function '{symbol}' with max regcount of {0} calls function '{1}' with regcount of {2}",
    Kind.LITERAL_LIMIT: "Entry function '{symbol}' uses too much data for compiler-generated constants; "
    "please recompile with -Xptxas --disable-optimizer-constants",
    Kind.MISSING_TARGET: "SM Arch ('{target}') not found in '{file}'",
    Kind.EMPTY_LIBRARY: "Skipping incompatible '{0}' when searching for -l{1}",
    Kind.LTO_IGNORED: "Ignoring -dlto option because no LTO objects found",
    Kind.STACK_UNKNOWN: "Stack size for entry function '{symbol}' cannot be statically determined",
}
_FATAL = (
    Kind.MISSING_INPUT,
    Kind.WRONG_FILE,
    Kind.THIN_ARCHIVE,
    Kind.WRONG_TARGET,
    Kind.WRONG_PTX,
    Kind.NEEDS_LTO,
    Kind.NO_LTO_LIBRARY,
    Kind.AFTER_RUNTIME,
)

Line = tuple[str, str]  # how grave it is, and the message


def nvlink_lines(result: Result) -> list[str]:
    device = result.link.device
    names_target = device is not None and (device.options.report_arch or len(result.runs) > 1)
    return [
        printable(f"nvlink {level:<8}: {message}" + (f" (target: {run.target})" if names_target else ""))
        for run in result.printed_runs
        for level, message in _lines_of(run)
    ]


def _lines_of(run: Run) -> Iterator[Line]:
    for fault in run.printed:
        yield from _lines_for(fault)
        if _is_lto_duplicate(fault):
            return
    if run.ending:
        yield "fatal", run.ending


def _is_lto_duplicate(fault: Fault) -> bool:
    return fault.kind is Kind.MULTIPLE_DEFINITION and fault.values == (OPTIMISED,)


def _lines_for(fault: Fault) -> list[Line]:
    labels = [entry.label for entry in fault.entries] or [""]
    if fault.kind is Kind.NEWER_TOOLKIT:
        return _too_new(fault, labels[0])
    if fault.kind is Kind.CONSTANT_CRASH:
        return []  # it dies of a floating point exception
    if _is_lto_duplicate(fault):
        detail = f"{labels[0]}: link error: error: Linking globals named '{fault.symbol}': symbol multiply defined!"
        return [("info", detail), ("fatal", "elfLink JIT compile failed")]
    message = _MESSAGES[fault.kind].format(
        *fault.values,
        symbol=fault.symbol,
        name=_as_nvlink_demangles(fault.symbol) if fault.kind is Kind.KERNEL_MISMATCH else "",
        file=OPTIMISED if fault.values == (OPTIMISED,) else labels[0],
        first=labels[-1],
        target=fault.target,
    )
    if fault.kind is Kind.THIN_ARCHIVE:
        message = "Memory allocation failure" if "/" in str(fault.values[0]) else message
        return [("fatal", message), ("fatal", "elfLink internal error")]
    return [("fatal" if fault.kind in _FATAL else "error" if fault.is_error else "warning", message)]


def _as_nvlink_demangles(symbol: str) -> str:
    name = demangle(symbol) if symbol.startswith("_Z") else symbol
    name = re.sub(r"((?:unsigned )?[\w:]+) (const|volatile)(?=[*&])", r"\2 \1", name)
    return re.sub(r"(?<=[\w>])([*&]+)", r" \1", name)


def _too_new(fault: Fault, label: str) -> list[Line]:
    built, linker, kind, codec = fault.values
    if kind == "ptx":
        return [("fatal", "elfLink fatbinary error")]
    if int(built) // 10 == int(linker) // 10:
        return [("fatal", f"Input file '{label}' newer than toolkit ({built} vs {linker})")]
    if int(linker) >= 128:
        return [("fatal", f"Input file '{label}' ABI version '8' is incompatible with target ABI version '7'")]
    if int(linker) >= 124 and codec == "zstd":
        return [("error", "Uncompress failed"), ("fatal", "elfLink fatbinary error")]
    return [("fatal", f"Input file '{label}' size does not match target '-m64'")]
