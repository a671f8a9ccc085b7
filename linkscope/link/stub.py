"""The registration stub: a C file that nvcc compiles after nvlink, with one function for each module."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.facts import HostSymbols
from linkscope.formats.host.facts import Relocations
from linkscope.formats.names import FATBIN_WRAPPER, REGISTRATION, is_launch_stub
from linkscope.link.inputs import InputObject
from linkscope.model.faults.symbols import RegisteredTwice
from linkscope.model.results import Rewrites
from linkscope.toolchain.releases import Rules

# nvcc wraps each in a temporary object, and registers that. No later host link finds what the stub then refers to.
_BARE_FORMATS = ("ptx", "cubin", "fatbin")
_CALLS_TO_REGISTER = ("__cudaRegisterFatBinary", "__cudaRegisterFatBinaryEnd", "__cudaUnregisterFatBinary", "atexit")


class Registration(NamedTuple):
    module_id: str
    obj: InputObject


def registrations(objects: Iterable[InputObject], rules: Rules) -> list[Registration]:
    found = []
    for obj in objects:
        module_ids = obj.unit.outline.module_ids  # more than one after `ld -r`
        if obj.unit.outline.format in _BARE_FORMATS:
            module_ids = [f"_temporary_{obj.ref.mention}_{obj.ref.label}"]
        if not rules.registers_every_merged_id:
            module_ids = module_ids[:1]
        found += [Registration(module_id, obj) for module_id in module_ids]
    return found


def find_repeated_modules(registered: Sequence[Registration], rewrites: Rewrites) -> list[RegisteredTwice]:
    """The stub would define such a module's function twice, and so fail to compile."""
    first_with_id: dict[str, InputObject] = {}
    faults = []
    for module_id, obj in registered:
        first = first_with_id.setdefault(module_id, obj)
        if first is not obj and not _would_get_new_ids(obj, first, rewrites):
            faults.append(RegisteredTwice(symbol=REGISTRATION + module_id, culprit=obj.ref, first=first.ref))
    return faults


def _would_get_new_ids(one: InputObject, other: InputObject, rewrites: Rewrites) -> bool:
    """An id is made from a strong symbol. A file that the edits leave with none gets a new id in each compilation."""
    if rewrites.is_empty:
        return False
    try:
        host_symbols = one.unit.host_symbols()
        is_one_compilation = host_symbols.compilation == other.unit.host_symbols().compilation
    except FormatError:
        return False
    strong = {name for name in host_symbols.strong if not name.startswith(FATBIN_WRAPPER) and not is_launch_stub(name)}
    loses_every_strong_symbol = bool(strong) and strong == rewrites.of(one.ref.unit_id, strong).keys()
    return loses_every_strong_symbol and not is_one_compilation


class CompiledStub(NamedTuple):
    """The host code in the device link's output."""

    symbols: HostSymbols = HostSymbols()
    relocations: Relocations = Relocations()
    is_known: bool = True


def compile_stub(registered: Sequence[Registration], is_pic: bool) -> CompiledStub:
    """The stub refers to each module's device code, which pulls every registered member into the host link."""
    module_ids = list(dict.fromkeys(registration.module_id for registration in registered))
    wrappers = [FATBIN_WRAPPER + module_id for module_id in module_ids]
    runtime_calls = _CALLS_TO_REGISTER if module_ids else ()
    symbols = HostSymbols(
        strong=[REGISTRATION + module_id for module_id in module_ids],
        undefined=[*wrappers, *runtime_calls],
    )
    return CompiledStub(symbols, Relocations(relative=() if is_pic else wrappers))
