"""nvlink's second step: merge the modules' symbols, name by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from linkscope.formats.facts import CODE, Symbol
from linkscope.link.index import Index, Placed
from linkscope.link.model import Fault, Kind, Module
from linkscope.model.targets import Target


class Table:
    """The symbols of some modules, for one target. A name is resolved when it is first asked about."""

    def __init__(self, target: Target, modules: Sequence[Module], index: Index) -> None:
        index.include(module.original for module in modules)
        self.target, self.modules, self.index = target, modules, index
        self.position = {module: position for position, module in enumerate(modules)}
        self.rewritten = frozenset().union(*{module.rewritten for module in modules})
        self._position_of = {module.original: position for position, module in enumerate(modules)}
        self._accepted: dict[str, list[Module]] = {}
        self._parties: dict[str, list[Module]] = {}  # of the suspects, which a diagnosis asks about again

    def has(self, original: Module) -> bool:
        return original in self._position_of

    def current(self, original: Module) -> Module:
        return self.modules[self._position_of[original]]

    def holders(self, name: str) -> list[Module]:
        """The modules with a symbol of this name, private or not, in link order."""
        modules = self._parties.get(name) or self._in_order(self.index.mentions(name))
        return [module for module in modules if name in module.code.symbols]

    def _in_order(self, originals: Iterable[Module]) -> list[Module]:
        position_of, modules = self._position_of, self.modules
        return [modules[place] for place in sorted([position_of[one] for one in originals if one in position_of])]

    def mentions(self, name: str) -> list[Module]:
        return [module for module in self.holders(name) if module.code.symbols[name].binding != "local"]

    def definers(self, name: str) -> list[Module]:
        return [module for module in self.mentions(name) if module.code.symbols[name].defined]

    def accepted(self, name: str) -> list[Module]:
        """Each copy that was the best so far when it arrived. The last one wins."""
        if name not in self._accepted:
            accepted = self._accepted[name] = []
            for module in self.definers(name):
                if not accepted or _rank(module, name) < _rank(accepted[-1], name):
                    accepted.append(module)
        return self._accepted[name]

    def winner(self, name: str) -> Module | None:
        accepted = self.accepted(name)
        return accepted[-1] if accepted else None

    @cached_property
    def undefined(self) -> dict[str, Module]:
        """Each name that nothing defines, with its first mention, in the order of those."""
        candidates = self.index.never_defined | self.rewritten
        for absent in self.index.modules.keys() - self._position_of.keys():
            candidates |= self.index.declared.intersection(absent.code.symbols)
        missing: dict[Module, set[str]] = {}
        for name in candidates:
            mentions = self.mentions(name)
            if mentions and not any(module.code.symbols[name].defined for module in mentions):
                missing.setdefault(mentions[0], set()).add(name)
        return {
            name: module
            for module in sorted(missing, key=self.position.__getitem__)
            for name in self.index.modules[module.original]
            if name in missing[module]
        }

    def conflicts(self) -> list[Fault]:
        """Every conflict, module by module. nvlink itself stops after the first module that has one."""
        by_module: dict[Module, list[Placed]] = {}
        for dispute in self.index.disputes:
            parties = self._in_order(dispute.originals)
            self._parties.update(dict.fromkeys(dispute.names, parties))
            if parties != dispute.parties:
                dispute.parties, dispute.faults = parties, self._faults_among(parties, dispute.names)
            for module, faults in dispute.faults.items():
                by_module.setdefault(module, []).extend(faults)
        ordered = (sorted(by_module[module], key=itemgetter(0)) for module in self.modules if module in by_module)
        return [fault for faults in ordered for _, fault in faults]

    def _faults_among(self, parties: list[Module], names: list[str]) -> dict[Module, list[Placed]]:
        """With each fault's place in its module: functions come first, then the order of the symbol table."""
        found: dict[Module, list[Placed]] = {}
        for name in names:
            sharers = [
                module for module in parties if (symbol := module.code.symbols.get(name)) and symbol[1] != "local"
            ]
            for module, fault in self._conflicts_of(name, sharers):
                place = module.code.symbols[name].kind not in CODE, self.index.suspect_rows(module.original)[name]
                found.setdefault(module, []).append((place, fault))
        return found

    def _conflicts_of(self, name: str, mentions: list[Module]) -> Iterator[tuple[Module, Fault]]:
        if len(mentions) < 2:
            return
        first = mentions[0]
        known = first.code.symbols[name]
        definer = first if known.defined else None
        for module in mentions[1:]:
            symbol = module.code.symbols[name]
            if symbol.defined and not definer:
                definer = module
            for kind in _disagreements(known, symbol):
                about_definition = known.kind in CODE and kind in (Kind.MULTIPLE_DEFINITION, Kind.PROTOTYPE_MISMATCH)
                blamed = (definer or first) if about_definition else first
                yield module, Fault(kind, name, (module.entry, blamed.entry), (known.kind,), "nvlink", self.target)
            known = _merged(known, symbol)


def _rank(module: Module, name: str) -> tuple[int, int, int]:
    """Strong beats weak. Of weak functions the one with the fewest registers wins, then the newer virtual target."""
    symbol = module.code.symbols[name]
    if symbol.binding == "common":
        return 2, -symbol.size, 0
    if symbol.binding == "strong" or symbol.kind not in CODE:
        return symbol.binding != "strong", 0, 0
    return 1, module.weak_registers.get(name, 0), -module.code.virtual


def _disagreements(known: Symbol, symbol: Symbol) -> Iterator[Kind]:
    both_code = known.kind in CODE and symbol.kind in CODE
    bindings = (known.binding, symbol.binding)
    if known.kind != symbol.kind:
        yield Kind.KERNEL_MISMATCH if both_code else Kind.SPACE_MISMATCH
    if symbol.kind not in CODE:
        if known.managed != symbol.managed:
            yield Kind.MANAGED_MISMATCH
        if "common" in bindings:
            common, other = (known, symbol) if known.binding == "common" else (symbol, known)
            if other.binding == "strong" and common.size > other.size:
                yield Kind.COMMON_TOO_LARGE
        elif known.kind in CODE or (known.size and symbol.size and known.size != symbol.size):
            yield Kind.SIZE_MISMATCH
    if bindings == ("strong", "strong"):
        yield Kind.MULTIPLE_DEFINITION
    # A file that takes the address is not checked; its prototype replaces the known one.
    if known.prototype and symbol.prototype and not symbol.addressed and known.prototype != symbol.prototype:
        yield Kind.PROTOTYPE_MISMATCH
    if bindings == ("weak", "weak") and known.kind == symbol.kind == "kernel" and known.size != symbol.size:
        yield Kind.PARAMETER_MISMATCH


def _merged(known: Symbol, symbol: Symbol) -> Symbol:
    """What the table holds after a further mention."""
    if symbol is known:
        return known
    takes_over = symbol.defined and (not known.defined or (symbol.binding == "strong" and known.binding != "strong"))
    return Symbol(
        known.kind,
        symbol.binding if takes_over else known.binding,
        symbol.size if takes_over else known.size,
        known.managed,
        symbol.prototype if symbol.addressed else known.prototype or symbol.prototype,
    )
