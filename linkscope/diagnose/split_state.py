"""Variables that `static` would split into one copy for each file, although something writes to them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from linkscope.diagnose.code_comparison import ptx_image
from linkscope.diagnose.grouping import distinct
from linkscope.diagnose.wording import explanation
from linkscope.errors import FormatError
from linkscope.formats.cuda import fatbin, ptx_stores
from linkscope.formats.facts import CODE
from linkscope.link.device.view import DeviceView, Module
from linkscope.link.patterns import NamePatterns
from linkscope.link.simulation import Simulation
from linkscope.model import causes
from linkscope.model.faults import silent
from linkscope.model.findings import Explanation, Finding

if TYPE_CHECKING:
    from linkscope.diagnose.source.locator import SourceLocator


def split_device_variables(device: DeviceView) -> Iterator[Finding]:
    for name in sorted(device.rewritten):
        copies = [module for module in device.holders(name) if name in module.made_static]
        if len(copies) < 2 or copies[0].code.symbols[name].kind in CODE:
            continue
        if writer := _who_writes(copies, name):
            objects = distinct(module.ref for module in copies)
            yield Finding(
                silent.SPLIT_STATE,
                "risk",
                "nvlink",
                causes.SPLIT_STATE,
                (name,),
                (device.target,),
                objects,
                remark=writer,
            )


def split_host_variables(simulation: Simulation) -> Iterator[Finding]:
    """A host variable that is shared between files is not `const`, or it would have been private already."""
    host = simulation.host
    if not host:
        return
    for name, rewrite in simulation.result.plan.rewrites.everywhere.items():
        if rewrite != "static" or any(name in device.rewritten for device in simulation.devices):
            continue
        definers = tuple(ref for ref in host.loaded if host.defined_before_edits(ref, name))
        if len(definers) > 1 and simulation.symbol_kind(name, definers) not in CODE:
            remark = "host code may write to it"
            yield Finding(silent.SPLIT_STATE, "risk", "host", causes.SPLIT_STATE, (name,), (), definers, remark=remark)


def _who_writes(copies: list[Module], name: str) -> str:
    """Empty if it is only read."""
    symbol = copies[0].code.symbols[name]
    host_uses = [module.obj.unit.outline.host_uses for module in copies]
    used_by_host = NamePatterns(pattern for uses in host_uses if uses for pattern in (*uses.variables, *uses.constants))
    if symbol.managed or used_by_host.match(name):
        return "host code uses it"
    if symbol.kind == "constant":
        return ""
    for module in copies:
        ptx = _ptx_text(module)
        if not ptx:
            return "device code may write to it"
        if ptx_stores.may_write(ptx, name):
            return "device code writes to it"
    return ""


def _ptx_text(module: Module) -> bytes:
    if image := ptx_image(module):
        with suppress(FormatError):
            return module.obj.unit.read(lambda region: fatbin.payload(region, image))
    return b""


def explain_split_state(finding: Finding, locator: SourceLocator) -> Explanation:
    locations = locator.locate_copies(finding.symbol, finding.objects)
    return explanation(finding, finding.cause, locations=locations, details=[ref.label for ref in finding.objects])
