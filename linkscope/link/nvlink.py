"""One run of nvlink, for one target: read, merge, remove dead code, report."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.facts import CODE, Image
from linkscope.link import limits, lto
from linkscope.link.files import is_device_runtime
from linkscope.link.graph import Graph, Node
from linkscope.link.hedging import hedged
from linkscope.link.host_info import HostInfo
from linkscope.link.intake import Intake, damage
from linkscope.link.model import Doubt, Entry, Fault, Kind, Module, Skip, Skipped
from linkscope.link.modules import Modules
from linkscope.link.plan import Plan
from linkscope.link.shared_memory import shared_faults
from linkscope.link.table import Table
from linkscope.link.versions import newer_than
from linkscope.model.links import DeviceLink, Driver
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Release, Rules

_RUNTIME_FUNCTION = re.compile(r"__cudaCDP2|__cudaDeviceSynchronize|cuda[A-Z]")


class Setting(NamedTuple):
    """What the runs for all targets share."""

    plan: Plan
    device: DeviceLink
    rules: Rules
    release: Release | None  # None where objects from any release are taken as they are
    intake: Intake
    host_info: HostInfo
    modules: Modules


class Run:
    """`faults` has every fault; `printed` has those that nvlink would get to."""

    def __init__(self, setting: Setting, target: Target, links_nothing: bool) -> None:
        self._plan, self._device, self._rules, self._release, self._intake, self.host_info, self._modules = setting
        self.target, self.options = target, self._device.options
        self.doubts: list[Doubt] = []
        self.skipped: list[Skipped] = []
        self.registered: list[Entry] = []
        self.optimised: list[Entry] = []  # those that go through link-time optimisation
        self._gaps = list(self._intake.gaps)
        self._merge_faults: list[Fault] = []
        self.links_nothing = links_nothing  # a line with virtual targets only

        self._taken: list[tuple[Entry, Module | None]] = []
        reading = self._settled(self._read())
        self.table = self._table(self._merge_order())
        merging = self._settled(self._with_lazy_archives(self._merge()))
        self.graph = Graph(self.table, self.host_info.keeps_kernel, self.options.debug)
        reporting = self._settled(self._with_lazy_archives(self._report(merging)))

        self.doubts += self._gaps + self._intake.doubts
        self.faults = reading + merging + reporting
        self.printed, self.ending = self._until_stopped(reading, merging, reporting)

    def _until_stopped(
        self, reading: list[Fault], merging: list[Fault], reporting: list[Fault]
    ) -> tuple[list[Fault], str]:
        """A fault in reading is fatal. So is the first module with a conflict, after all of its own conflicts."""
        for count, fault in enumerate(reading, 1):
            if fault.promoted and fault.kind is not Kind.LTO_IGNORED:
                return reading[:count], "elfLink internal error"
            if fault.is_error:
                return reading[:count], ""
        if not merging:
            crashes = [count for count, fault in enumerate(reporting, 1) if fault.kind is Kind.CONSTANT_CRASH]
            return reading + reporting[: min(crashes, default=None)], ""
        culprit = merging[0].entries[0]
        if merging[0].kind is Kind.AFTER_RUNTIME:
            return reading + merging[:1], ""
        return reading + list(takewhile(lambda fault: fault.entries[0] is culprit, merging)), "merge_elf failed"

    def _table(self, modules: list[Module]) -> Table:
        return Table(self.target, modules, self._modules.indexes[self.target])

    def _settled(self, found: Iterable[Fault | Doubt]) -> list[Fault]:
        """Put the doubts aside, and apply the options that silence warnings or make them errors."""
        options, faults = self.options, []
        suppressed = (Kind.MISSING_TARGET,) * options.suppress_arch_warning + (
            Kind.STACK_UNKNOWN,
        ) * options.suppress_stack_warning
        for item in found:
            if isinstance(item, Doubt):
                self.doubts.append(item._replace(target=self.target))
            elif item.is_error:
                faults.append(item if item.target else item._replace(target=self.target))
            elif item.kind not in suppressed and not (options.disable_warnings and self._rules.w_silences_warnings):
                faults.append(item._replace(target=self.target, promoted=options.warnings_are_errors))
        return faults

    def _with_lazy_archives(self, found: Iterable[Fault | Doubt]) -> Iterable[Fault | Doubt]:
        """clang hands nvlink only some members of an archive, by rules that change between its releases."""
        if self._device.driver is not Driver.CLANG:
            return found
        members = {entry for entry in self.registered if entry.unit.member}
        reason = "clang may leave out the archive member that causes this: "
        return [
            Doubt(reason + item.kind.value.replace("-", " "), "Run the real link to settle it.", item.symbol)
            if members and isinstance(item, Fault) and item.is_error and self._depends_on(item, members)
            else item
            for item in found
        ]

    def _depends_on(self, fault: Fault, entries: set[Entry]) -> bool:
        if fault.kind is Kind.UNDEFINED:
            callers = map(self.graph.definition, self.graph.path_to(Node(fault.symbol)))
            return not entries.isdisjoint((*fault.entries, *(module.entry for module in callers if module)))
        return fault.kind.value.endswith("-limit") or not entries.isdisjoint(fault.entries)

    def _read(self) -> Iterator[Fault | Doubt]:
        for step in self._intake.steps:
            if isinstance(step, Fault):
                yield step
                continue
            outline = step.unit.outline
            if self._intake.linked_ids and not self._intake.linked_ids.isdisjoint(outline.module_ids):
                self.skipped.append(Skipped(Skip.ALREADY_LINKED, step))
            elif outline.modules or (outline.offloaded and self._device.driver is Driver.CLANG):
                yield from self._read_entry(step)
            elif outline.offloaded or (outline.finished and not outline.linked_ids):
                self.skipped.append(Skipped(Skip.OFFLOADED if outline.offloaded else Skip.NOT_RELOCATABLE, step))
        if self.options.lto:
            yield from lto.reading_faults(self.optimised, self._plan.link)

    def _read_entry(self, entry: Entry) -> Iterator[Fault | Doubt]:
        outline = entry.unit.outline
        if self.links_nothing:
            self.registered.append(entry)
            return
        if len(outline.modules) > 1:
            self.skipped.append(Skipped(Skip.MERGED_OBJECT, entry))
        image = self._modules.image(entry, self.target, self._rules)
        has_lto_code = (self.options.lto or not image) and lto.has_code(entry, self.target, self._rules)
        if has_lto_code and self.options.lto:
            self.optimised.append(entry)
        elif has_lto_code:
            yield Fault(Kind.NEEDS_LTO, entries=(entry,))
        elif image and image.kind == "ptx" and image.target.suffix == "a" and image.target != self.target:
            yield Fault(Kind.WRONG_PTX, entries=(entry,))
        elif not image and outline.format == "cubin":
            yield Fault(Kind.WRONG_TARGET, entries=(entry,))
        elif not image:
            self.skipped.append(Skipped(Skip.NO_TARGET, entry, self.target))
            if not entry.unit.member:
                yield Fault(Kind.MISSING_TARGET, entries=(entry,))
        if is_device_runtime(entry):
            self._taken.append((entry, None))  # read only if it is needed
            return
        module = self._module(entry, image) if image else None
        self._taken.append((entry, module))
        if module and self._release and (newer := newer_than(self._release, module)):
            yield newer

    def _module(self, entry: Entry, image: Image) -> Module | None:
        try:
            return self._modules.module(entry, image, self._plan)
        except FormatError as error:
            self._gaps.append(damage(entry.label, str(error)))
            return None

    def _merge_order(self) -> list[Module]:
        """The device runtime is merged only if some function is unresolved when its turn comes."""
        merged: list[Module] = []
        dropped: Entry | None = None
        for entry, module in self._taken:
            if is_device_runtime(entry):
                if not self.registered and self._rules.ignores_early_runtime:
                    continue
                if not self.options.keep_system_libraries and not self._lacks_function(merged):
                    dropped = entry
                    continue
                image = self._modules.image(entry, self.target, self._rules)
                module = self._module(entry, image) if image else None
            elif dropped and module and not self._gaps and not self._merge_faults:
                self._merge_faults.append(Fault(Kind.AFTER_RUNTIME, entries=(entry, dropped)))
            self.registered.append(entry)
            if module:
                merged.append(module)
        return merged

    def _lacks_function(self, modules: list[Module]) -> bool:
        return any(
            module.code.symbols[name].kind in CODE and not self._rules.driver_provides(name)
            for name, module in self._table(modules).undefined.items()
        )

    def _merge(self) -> Iterator[Fault | Doubt]:
        conflicts = self.table.conflicts()
        if self.optimised:
            yield from lto.merging_faults(conflicts, self.optimised, self.table)
            return
        position = {module.entry: position for module, position in self.table.position.items()}
        yield from sorted(self._merge_faults + conflicts, key=lambda fault: position[fault.entries[0]])

    def _report(self, conflicts: list[Fault]) -> Iterator[Fault | Doubt]:
        if self._gaps or not self._intake.is_whole or self.options.relocatable:
            return  # the unread part could define anything
        graph, rules = self.graph, self._rules
        try:
            # After a conflict nvlink never gets to this warning, and it takes a look at every call.
            recursive = graph.recursive_kernels() if not conflicts or self.options.warnings_are_errors else []
            stack = [Fault(Kind.STACK_UNKNOWN, kernel.name) for kernel in reversed(recursive)]
            shared = shared_faults(graph, rules.shared_limit(self.target), self.options.debug)
            memory = [*shared, *limits.literal_faults(graph)]
            if not any(fault.values[:1] == ("constant",) for fault in conflicts):
                for fault in limits.constant_faults(graph, self.host_info, rules):
                    # The crash comes before any limit is reported.
                    memory.insert(0 if fault.kind is Kind.CONSTANT_CRASH else len(memory), fault)
            registers = list(limits.register_faults(graph))
            others = [*memory, *self._undefined()]
            found = [*stack, *(registers + others if rules.reports_registers_first else others + registers)]
            if self.optimised:
                yield from lto.reporting_faults(found, self.optimised, graph)
            else:
                yield from hedged(found, graph)
        except FormatError as error:
            yield Doubt(f"an object could not be read again: {error}", "Reload the build.")

    def _undefined(self) -> Iterator[Fault | Doubt]:
        for name, module in self.table.undefined.items():
            symbol = module.code.symbols[name]
            if symbol.kind in CODE:
                if self._rules.driver_provides(name) or not self.graph.is_needed(Node(name)):
                    continue
            elif symbol.kind == "shared" and not symbol.size:
                continue
            if self._intake.runtime_is_absent and _RUNTIME_FUNCTION.match(name):
                reason = "it should come from libcudadevrt.a, which is not on this machine"
                yield Doubt(reason, "Add the toolkit's libcudadevrt.a with --add.", name)
            else:
                yield Fault(Kind.UNDEFINED, name, (module.entry,))
