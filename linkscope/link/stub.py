"""The registration stub: a C file that nvcc compiles after nvlink, with one function for each module."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from linkscope.errors import FormatError
from linkscope.formats.facts import HostSymbols
from linkscope.formats.names import FATBIN_WRAPPER, REGISTRATION
from linkscope.link.model import Entry, Fault, Kind
from linkscope.link.plan import Plan
from linkscope.toolchain.releases import Rules


def registrations(entries: Iterable[Entry], rules: Rules) -> list[tuple[str, Entry]]:
    return [
        (module_id, entry)
        for entry in entries
        for module_id in entry.unit.outline.module_ids[: None if rules.registers_every_merged_id else 1]
    ]


def stub_faults(registered: Sequence[tuple[str, Entry]], plan: Plan) -> list[Fault]:
    first: dict[str, Entry] = {}
    return [
        Fault(Kind.REGISTERED_TWICE, REGISTRATION + module_id, (entry, earlier), stage="stub")
        for module_id, entry in registered
        if (earlier := first.setdefault(module_id, entry)) is not entry and not _get_new_ids(entry, earlier, plan)
    ]


def _get_new_ids(one: Entry, other: Entry, plan: Plan) -> bool:
    """An id is made from a strong symbol. A file that the edits leave with none gets a new id in each compilation."""
    if not plan.rewrites:
        return False
    try:
        symbols = one.unit.host_symbols()
        if symbols.compilation == other.unit.host_symbols().compilation:
            return False
    except FormatError:
        return False
    strong = {name for name in symbols.strong if not name.startswith(FATBIN_WRAPPER) and "__device_stub__" not in name}
    return bool(strong) and strong == plan.rewrites_in(one.unit, strong).keys()


def stub_symbols(registered: Sequence[tuple[str, Entry]]) -> HostSymbols:
    """The stub refers to each module's device code, which pulls every registered member into the host link."""
    ids = list(dict.fromkeys(module_id for module_id, _ in registered))
    return HostSymbols(
        strong=[REGISTRATION + module_id for module_id in ids],
        undefined=[FATBIN_WRAPPER + module_id for module_id in ids],
    )
