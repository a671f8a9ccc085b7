"""What `inline`, weak and `static` in the source do to an object's device code.

An `inline` or `static` function is emitted only where it is still needed. A copy that its own file neither calls nor
takes the address of is gone, and with it whatever only that copy needed. A copy that is called may yet be inlined.
"""

from __future__ import annotations

from collections.abc import Mapping

from linkscope.formats.facts import Binding, Symbol
from linkscope.link.model import Module, Rewrite

_BINDINGS: dict[Rewrite, Binding] = {"inline": "weak", "weak": "weak", "comdat": "weak", "static": "local"}


def rewritten(module: Module, rewrites: Mapping[str, Rewrite]) -> Module:
    code = module.code
    symbols = dict(code.symbols)
    for name, rewrite in rewrites.items():
        symbols[name] = symbols[name]._replace(binding=_BINDINGS[rewrite])
    emitted_on_demand = {
        name
        for name, rewrite in rewrites.items()
        if rewrite in ("inline", "static") and symbols[name].kind == "function"
    }
    gone = _gone(module, emitted_on_demand, symbols) if emitted_on_demand else set()
    for name in gone:
        del symbols[name]
    calls = (
        code.calls
        if gone.isdisjoint(code.calls)
        else {name: called for name, called in code.calls.items() if name not in gone}
    )
    result = Module(module.entry, module.image, code._replace(symbols=symbols, calls=calls))
    result.original = module
    result.rewritten = frozenset(gone.union(rewrites))
    result.private = frozenset(name for name, rewrite in rewrites.items() if rewrite == "static")
    result.optional = frozenset(name for name in emitted_on_demand - gone if not _is_surely_kept(module, name))
    return result


def _gone(module: Module, edited: set[str], symbols: Mapping[str, Symbol]) -> set[str]:
    code = module.code
    on_demand, candidates = set(edited), list(edited)
    for name in candidates:
        for callee in code.calls.get(name, ()):
            if symbols[callee].binding in ("local", "declared") and callee not in on_demand:
                on_demand.add(callee)
                candidates.append(callee)
    needed = [
        name
        for name in candidates
        if name in code.address_taken or not on_demand.issuperset(module.callers.get(name, ()))
    ]
    gone = on_demand.difference(needed)
    for name in needed:
        revived = gone.intersection(code.calls.get(name, ()))
        gone -= revived
        needed += revived
    if gone and any(
        symbol.binding == "declared" and symbol.kind in ("global", "constant") for symbol in symbols.values()
    ):
        uses = module.detail.uses
        orphans = {used for name in gone for used in uses.get(name, ()) if not symbols[used].defined}
        gone |= orphans.difference(code.address_taken, *(used for name, used in uses.items() if name not in gone))
    return gone


def _is_surely_kept(module: Module, name: str) -> bool:
    code = module.code
    return module.image.debug or name in code.address_taken or name in code.calls.get(name, ())
