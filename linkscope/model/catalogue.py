"""Every kind and every cause that LinkScope can report. Tests hold the docs and the test cases to these lists."""

from __future__ import annotations

from linkscope.model import causes
from linkscope.model.causes import Cause
from linkscope.model.faults import inputs, limits, silent, symbols
from linkscope.model.faults.base import Fault, FindingKind


def fault_types() -> list[type[Fault]]:
    """Without the classes that only stand for a family."""
    members = [member for module in (inputs, symbols, limits) for member in vars(module).values()]
    classes = [member for member in members if isinstance(member, type) and issubclass(member, Fault)]
    return [fault_type for fault_type in classes if hasattr(fault_type, "kind")]


def all_kinds() -> list[FindingKind]:
    of_faults = [fault_type.kind for fault_type in fault_types()]
    silent_kinds = [member for member in vars(silent).values() if isinstance(member, FindingKind)]
    return list(dict.fromkeys(of_faults + silent_kinds))


def all_causes() -> list[Cause]:
    return [member for member in vars(causes).values() if isinstance(member, Cause)]
