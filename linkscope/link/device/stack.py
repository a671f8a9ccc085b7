"""Find the kernels whose stack size nvlink cannot work out, because they reach recursion."""

from __future__ import annotations

from linkscope.link.device.call_graph import CallGraph, Node, node_in
from linkscope.link.device.cycles import reaching_cycles
from linkscope.model.faults.limits import UnknownStackSize


def check_stack_sizes(graph: CallGraph) -> list[UnknownStackSize]:
    candidates = graph.table.index.names.recursion.names
    nodes = {node_in(module, name) for name in candidates for module in graph.table.holders(name)}
    nodes.update(node for node in map(Node, candidates) if node.is_prototype)
    recursive = reaching_cycles({node: graph.callees(node) for node in nodes})
    if not recursive:
        return []
    kernels = graph.live_kernels(lambda module: filter(candidates.__contains__, module.code.symbols))
    faults = [UnknownStackSize(symbol=kernel.name) for kernel, _ in kernels if kernel in recursive]
    return faults[::-1]  # nvlink's order
