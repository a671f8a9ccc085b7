"""What becomes of a conflict when LTO code has a part in it. The optimiser compares less than nvlink's merge does."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from linkscope.errors import FormatError
from linkscope.link.device.symbol_table import DeviceSymbolTable
from linkscope.link.inputs import InputObject
from linkscope.model.doubts import Doubt
from linkscope.model.faults.base import Fault
from linkscope.model.faults.lto import LtoMultipleDefinition, LtoSizeMismatch, UncheckedSizeMismatch
from linkscope.model.faults.symbols import Conflict, MultipleDefinition, SizeMismatch
from linkscope.model.objects import ObjectRef
from linkscope.model.results import Rewrites


def check_conflicts(
    conflicts: Sequence[Conflict], optimised: Collection[InputObject], table: DeviceSymbolTable, rewrites: Rewrites
) -> list[Fault | Doubt]:
    """Those that the optimiser finds come first, since it runs before the merge."""
    optimised_refs = {obj.ref for obj in optimised}
    in_optimiser: list[Fault | Doubt] = []
    in_merge: list[Fault | Doubt] = []
    for fault in conflicts:
        if optimised_refs.issuperset(fault.objects):
            in_optimiser.append(_between_optimised(fault, optimised_refs, table))
        elif optimised_refs.isdisjoint(fault.objects):
            in_merge.append(fault)
        else:
            in_merge.append(_across_optimised(fault, optimised_refs, table))
    readable = {module.ref for module in table.modules}
    if not optimised_refs <= readable:
        edited = rewrites.symbols
        in_optimiser += [fault for fault in _check_host_twins(optimised, readable) if fault.symbol not in edited]
    return in_optimiser + in_merge


def _between_optimised(fault: Conflict, optimised: set[ObjectRef], table: DeviceSymbolTable) -> Fault | Doubt:
    name = fault.symbol
    if isinstance(fault, MultipleDefinition):
        return LtoMultipleDefinition(symbol=name, culprit=fault.culprit, first=fault.first)
    symbols = [module.code.symbols[name] for module in table.mentions(name) if module.ref in optimised]
    if isinstance(fault, SizeMismatch) and len({symbol.kind for symbol in symbols}) == 1:
        # The optimiser compares the sizes of all but weak definitions.
        has_weak_copy = any(symbol.binding == "weak" for symbol in symbols)
        compared_sizes = {symbol.size for symbol in symbols if symbol.size and symbol.binding != "weak"}
        if len(compared_sizes) > 1 and not has_weak_copy:
            return LtoSizeMismatch(symbol=name, culprit=fault.culprit, first=fault.first)
        if len(compared_sizes) <= 1 and has_weak_copy and len(symbols) == len(table.mentions(name)):
            return UncheckedSizeMismatch(symbol=name, culprit=fault.culprit, first=fault.first)
    return _may_not_mind(name)


def _across_optimised(fault: Conflict, optimised: set[ObjectRef], table: DeviceSymbolTable) -> Fault | Doubt:
    """A strong definition is sure to be in the optimiser's output. A declaration or a weak copy may be gone from it."""
    (optimised_ref,) = optimised.intersection(fault.objects)
    symbols = {module.ref: module.code.symbols[fault.symbol] for module in table.mentions(fault.symbol)}
    if symbols[optimised_ref].binding == "strong":
        return fault.replace(optimised=optimised_ref)
    return _may_not_mind(fault.symbol)


def _may_not_mind(name: str) -> Doubt:
    reason = "its mentions disagree, and link-time optimisation may or may not mind"
    return Doubt(reason=reason, remedy="Make them agree, or use --verify.", symbol=name)


def _check_host_twins(optimised: Collection[InputObject], readable: set[ObjectRef]) -> Iterator[Fault]:
    """Finds the duplicates that involve an object whose LTO code could not be read."""
    first_definers: dict[str, ObjectRef] = {}
    for obj in optimised:
        for name in _host_twins(obj):
            first = first_definers.setdefault(name, obj.ref)
            if first != obj.ref and not readable.issuperset((obj.ref, first)):
                yield LtoMultipleDefinition(symbol=name, culprit=obj.ref, first=first)


def _host_twins(obj: InputObject) -> list[str]:
    try:
        return obj.unit.device_twins()
    except FormatError:
        return []  # it proves nothing, and the object is in doubt already
