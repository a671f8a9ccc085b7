"""clang hands nvlink only some members of an archive, by rules that change between its releases."""

from __future__ import annotations

from collections.abc import Sequence

from linkscope.link.device.call_graph import CallGraph, Node
from linkscope.link.inputs import InputObject
from linkscope.model.doubts import RUN_THE_LINK, Doubt
from linkscope.model.faults.base import Fault
from linkscope.model.faults.limits import OverLimit
from linkscope.model.faults.symbols import UndefinedReference
from linkscope.model.objects import ObjectRef


def doubt_archive_members(
    problems: list[Fault | Doubt], objects: Sequence[InputObject], graph: CallGraph
) -> list[Fault | Doubt]:
    """Turns each error that a member has a part in into a doubt."""
    members = {obj.ref for obj in objects if obj.ref.member}
    if not members:
        return problems
    judged: list[Fault | Doubt] = []
    for problem in problems:
        if isinstance(problem, Fault) and problem.is_error and _depends_on(problem, members, graph):
            reason = f"clang may leave out the archive member that causes this: {problem.kind.phrase}"
            judged.append(Doubt(reason=reason, remedy=RUN_THE_LINK, symbol=problem.symbol))
        else:
            judged.append(problem)
    return judged


def _depends_on(fault: Fault, members: set[ObjectRef], graph: CallGraph) -> bool:
    if isinstance(fault, OverLimit) or members.intersection(fault.objects):
        return True
    if isinstance(fault, UndefinedReference):
        callers = map(graph.definition, graph.path_to(Node(fault.symbol)))
        return any(module.ref in members for module in callers if module)
    return False
