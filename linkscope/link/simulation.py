"""What the rest of LinkScope sees of a simulated link."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from linkscope.formats.facts import Kind
from linkscope.link.device.view import DeviceView
from linkscope.link.inputs import InputFiles
from linkscope.model.objects import ObjectRef
from linkscope.model.results import Result
from linkscope.model.targets import Target
from linkscope.store.unit import Unit
from linkscope.toolchain.releases import Rules

if TYPE_CHECKING:
    from linkscope.link.host.view import HostView


class Simulation(NamedTuple):
    """The frozen result, and read-only views for asking about its symbols and files."""

    result: Result
    rules: Rules
    files: InputFiles
    devices: tuple[DeviceView, ...] = ()  # one for each target
    host: HostView | None = None

    def unit(self, ref: ObjectRef) -> Unit:
        return self.files.object_of(ref).unit

    def devices_for(self, targets: Iterable[Target | None]) -> list[DeviceView]:
        wanted = set(targets)
        return [device for device in self.devices if device.target in wanted]

    def symbol_kind(self, symbol: str, definers: Iterable[ObjectRef]) -> Kind:
        """From the symbol tables. A host symbol is looked up in the objects that define it."""
        for device in self.devices:
            for module in device.mentions(symbol):
                return module.code.symbols[symbol].kind
        is_variable = any(symbol in self.files.host_symbols(self.unit(ref)).variables for ref in definers)
        return "global" if is_variable else "function"
