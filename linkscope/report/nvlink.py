"""A result in nvlink's own words: just the lines that it would print, in its order."""

from __future__ import annotations

import re
from collections.abc import Iterator

from linkscope.formats.names import demangle, printable
from linkscope.model.faults.base import Level
from linkscope.model.results import NvlinkResult, Result


def nvlink_lines(result: Result) -> list[str]:
    device = result.link.device
    names_target = device is not None and (device.options.report_arch or len(result.runs) > 1)
    lines = []
    for run in result.printed_runs:
        suffix = f" (target: {run.target})" if names_target else ""
        lines += [printable(f"nvlink {level:<8}: {message}{suffix}") for level, message in _messages(run)]
    return lines


def _messages(run: NvlinkResult) -> Iterator[tuple[Level, str]]:
    for fault in run.printed:
        for level, template in fault.nvlink_lines():
            fields = fault.fields()
            if "{demangled}" in template:
                fields["demangled"] = _as_nvlink_demangles(fault.symbol)
            yield level, template.format_map(fields)
    if run.last_words:
        yield "fatal", run.last_words


def _as_nvlink_demangles(symbol: str) -> str:
    """It writes `const int *` where other demanglers write `int const*`."""
    name = demangle(symbol) if symbol.startswith("_Z") else symbol
    name = re.sub(r"((?:unsigned )?[\w:]+) (const|volatile)(?=[*&])", r"\2 \1", name)
    return re.sub(r"(?<=[\w>])([*&]+)", r" \1", name)
