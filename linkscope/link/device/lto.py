"""Link-time optimisation.

LTO code cannot be read. The PTX or machine code beside it has the same symbols, and failing that the host twins show
which functions are defined. Only what those prove is predicted.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from linkscope.errors import FormatError
from linkscope.link.device.call_graph import CallGraph, Node, node_in
from linkscope.link.device.images import best_of_kind, linkable_images
from linkscope.link.device.symbol_table import DeviceSymbolTable
from linkscope.link.inputs import InputFiles, InputObject
from linkscope.model.doubts import USE_VERIFY, Doubt
from linkscope.model.faults.base import Fault
from linkscope.model.faults.inputs import LtoIgnored, NoLtoLibrary
from linkscope.model.faults.limits import RegisterLimit
from linkscope.model.faults.symbols import (
    Conflict,
    LtoMultipleDefinition,
    LtoUndefinedReference,
    MultipleDefinition,
    UndefinedReference,
)
from linkscope.model.links import DeviceLink, Scope
from linkscope.model.objects import ObjectRef
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Rules


def has_code(obj: InputObject, target: Target, rules: Rules) -> bool:
    return best_of_kind(linkable_images(obj.unit.outline), "lto", target, rules) is not None


def check_optimiser(optimised: Sequence[InputObject], device: DeviceLink, files: InputFiles) -> list[Fault]:
    if _toolkit_lacks_optimiser(device, files):
        return [NoLtoLibrary()]
    return [] if optimised else [LtoIgnored()]


def _toolkit_lacks_optimiser(device: DeviceLink, files: InputFiles) -> bool:
    """Toolkits that are put together from wheels have `nvvm/bin` but no `nvvm/lib64`."""
    toolkit_folders = [folder.spelling for folder in device.folders if folder.scope is Scope.TOOLKIT]
    if not toolkit_folders:
        return False
    toolkit_root = toolkit_folders[0].partition("/bin/../")[0]  # nvcc spells its folders from its own `bin`
    return files.is_folder(f"{toolkit_root}/nvvm") and not files.exists(f"{toolkit_root}/nvvm/lib64/libnvvm.so")


def check_conflicts(
    conflicts: Sequence[Conflict], optimised: Sequence[InputObject], table: DeviceSymbolTable
) -> Iterator[Fault | Doubt]:
    optimised_refs = {obj.ref for obj in optimised}
    for fault in conflicts:
        if isinstance(fault, MultipleDefinition) and optimised_refs.issuperset(fault.objects):
            yield LtoMultipleDefinition(symbol=fault.symbol, culprit=fault.culprit, first=fault.first)
        elif optimised_refs.isdisjoint(fault.objects):
            yield fault
        else:
            reason = "its mentions disagree, and link-time optimisation may or may not mind"
            yield Doubt(reason=reason, remedy=USE_VERIFY, symbol=fault.symbol)
    readable = {module.ref for module in table.modules}
    if not optimised_refs <= readable:
        yield from _check_host_twins(optimised, readable)


def _check_host_twins(optimised: Sequence[InputObject], readable: set[ObjectRef]) -> Iterator[Fault | Doubt]:
    """Finds the duplicates that involve an object with nothing but LTO code."""
    first_definers: dict[str, ObjectRef] = {}
    for obj in optimised:
        if obj.ref not in readable:
            yield Doubt(
                reason=f"{obj.ref.label} holds only LTO code, which cannot be read",
                remedy="Use --verify, or compile with -dlto -arch=sm_NN, which stores PTX beside the LTO code.",
                label=obj.ref.label,
            )
        for name in _host_twins(obj):
            first = first_definers.setdefault(name, obj.ref)
            if first != obj.ref and not readable.issuperset((obj.ref, first)):
                yield LtoMultipleDefinition(symbol=name, culprit=obj.ref, first=first)


def _host_twins(obj: InputObject) -> list[str]:
    try:
        return obj.unit.device_twins()
    except FormatError:
        return []  # it proves nothing, and the object is in doubt already


def check_after_optimisation(
    problems: Sequence[Fault | Doubt], optimised: Sequence[InputObject], graph: CallGraph
) -> Iterator[Fault | Doubt]:
    """What is left of the problems that the unoptimised code has."""
    optimised_refs = {obj.ref for obj in optimised}
    if not optimised_refs.issubset(module.ref for module in graph.table.modules):
        return  # the unreadable code could define anything
    optimised_labels = {ref.label for ref in optimised_refs}
    for problem in problems:
        if isinstance(problem, Doubt):
            if problem.label not in optimised_labels:  # the optimiser honours register caps
                yield problem
        elif isinstance(problem, UndefinedReference) and _call_survives(problem.symbol, graph):
            is_optimised = problem.user in optimised_refs
            yield LtoUndefinedReference(symbol=problem.symbol, user=problem.user) if is_optimised else problem
        elif isinstance(problem, RegisterLimit) and optimised_refs.issuperset(problem.objects):
            continue
        elif problem.is_error:
            reason = f"link-time optimisation may or may not remove this: {problem.kind.phrase}"
            yield Doubt(reason=reason, remedy=USE_VERIFY, symbol=problem.symbol)


def _call_survives(name: str, graph: CallGraph) -> bool:
    """A call from a kernel survives if the optimiser learns nothing new about the code on the way to it."""
    callers = graph.path_to(Node(name))[:-1]
    if not callers or not graph.is_kernel(callers[0]) or any(node.is_prototype for node in callers):
        return False
    module = graph.definition(callers[0])
    assert module
    for caller in callers:
        used = [node_in(module, other) for other in module.detail.uses.get(caller.name, ())]
        uses_other_files = any(graph.definition(node) not in (module, None) for node in used)
        if graph.definition(caller) is not module or uses_other_files:
            return False
    return True
