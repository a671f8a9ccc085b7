"""The limits on constant memory, registers and literals. Each first tries a bound that healthy links meet."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from linkscope.formats.facts import NO_REGISTER_CAP
from linkscope.link.graph import Graph, Node, node_in
from linkscope.link.host_info import HostInfo
from linkscope.link.model import Doubt, Fault, Kind, Module
from linkscope.toolchain.releases import Rules

BANK_SIZE = 0x10000


class Share(NamedTuple):
    """What one symbol adds towards a limit."""

    name: str
    module: Module
    amount: int


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


def constant_faults(graph: Graph, host_info: HostInfo, rules: Rules) -> Iterator[Fault]:
    size = 0
    for module in graph.table.modules:
        if module.code.constant_size:
            size = aligned(size, module.code.constant_alignment) + module.code.constant_size
    if size > BANK_SIZE and rules.compacts_constants:
        plain_size, size = size, 0
        for share in constant_shares(graph, host_info, rules):
            is_unaligned = host_info.removes_constants and _is_trailing(share, graph, rules)
            if is_unaligned and rules.crashes_on_trailing_constants:
                yield Fault(Kind.CONSTANT_CRASH, share.name, (share.module.entry,), (plain_size, BANK_SIZE))
                return
            size = aligned(size, 1 if is_unaligned else min(share.amount, 8) or 1) + share.amount
    if size > BANK_SIZE:
        yield Fault(Kind.CONSTANT_LIMIT, values=(size, BANK_SIZE))


def constant_shares(graph: Graph, host_info: HostInfo, rules: Rules) -> list[Share]:
    """In the order of the compact layout, which nvlink tries when the plain one overflows."""
    shares = [
        Share(name, module, module.code.symbols[name].size)
        for module in graph.table.modules
        for name in module.code.constants
    ]
    if not rules.compacts_constants:
        return shares
    shares = [share for share in shares if graph.definition(node_in(share.module, share.name)) is share.module]
    if host_info.removes_constants:
        shares = [share for share in shares if host_info.keeps_constant(share.name, partial(_is_used, share, graph))]

    def place(share: Share) -> tuple[int, int]:
        return 1 if _is_trailing(share, graph, rules) else -min(share.amount, 8), share.amount

    return sorted(shares, key=place)


def _is_trailing(share: Share, graph: Graph, rules: Rules) -> bool:
    """The first mention decides, even if it is a declaration or a copy that lost."""
    first = node_in(share.module, share.name).owner or graph.table.mentions(share.name)[0]
    return first.code.symbols[share.name].binding in rules.trailing_constants


def _is_used(share: Share, graph: Graph) -> bool:
    if share.module.image.debug:
        return True  # by its debug information
    node = node_in(share.module, share.name)
    for module in [share.module] if node.owner else graph.table.mentions(share.name):
        for name, used in module.detail.uses.items():
            if share.name in used and name in module.code.symbols:
                user = node_in(module, name)
                if not graph.is_code(user) or (graph.definition(user) is module and graph.is_kept(user)):
                    return True
    return False


def register_faults(graph: Graph) -> Iterator[Fault | Doubt]:
    modules = graph.table.modules
    if not any(module.code.register_caps for module in modules):
        return
    most = max(module.most_registers for module in modules)
    for kernel, home in graph.live_kernels(
        lambda module: [name for name, cap in module.code.register_caps.items() if cap < most]
    ):
        cap = highest = home.code.register_caps[kernel.name]
        heavy = [callee for callee in graph.reach(kernel)[1:] if _registers(graph, callee) > cap]
        for callee in sorted(heavy, key=graph.merge_order):
            if not (module := graph.definition(callee)):
                continue
            if module is not home and module.image.kind == "ptx":
                reason = (
                    f"{module.entry.label} is compiled from PTX during the link, so its register count is not known"
                )
                yield Doubt(reason, "Compile it for this target, or use --verify.", callee.name, module.entry.label)
            elif (count := module.code.registers.get(callee.name, 0)) > highest:
                highest = count
                yield Fault(Kind.REGISTER_LIMIT, kernel.name, (home.entry, module.entry), (cap, callee.name, count))


def _registers(graph: Graph, function: Node) -> int:
    module = graph.definition(function)
    return module.code.registers.get(function.name, NO_REGISTER_CAP) if module else 0


def literal_faults(graph: Graph) -> Iterator[Fault | Doubt]:
    if sum(module.literal_bytes for module in graph.table.modules) <= BANK_SIZE:
        return
    for kernel, home in graph.live_kernels(lambda module: (*module.code.calls, *module.code.indirect_calls)):
        shares = literal_shares(graph, kernel)
        if sum(share.amount for share in shares) <= BANK_SIZE:
            continue
        # Equal literals share one place.
        size = 8 * len({value for share in shares for value in share.module.detail.literals[share.name]})
        if size > BANK_SIZE and any(share.module.image.kind == "ptx" for share in shares):
            yield Doubt("its literals may overflow their bank once the PTX is compiled", "Use --verify.", kernel.name)
        elif size > BANK_SIZE:
            yield Fault(Kind.LITERAL_LIMIT, kernel.name, (home.entry,), (size, BANK_SIZE))


def literal_shares(graph: Graph, kernel: Node) -> list[Share]:
    reached = ((node.name, graph.definition(node)) for node in graph.reach(kernel))
    return [
        Share(name, module, module.code.literals[name])
        for name, module in reached
        if module and name in module.code.literals
    ]
