"""nvlink's first step: find the inputs and open them. None of this depends on the target.

Archives are never lazy: every member enters, needed or not. Files come first and `-l` libraries after them.
"""

from __future__ import annotations

import os
from collections import Counter

from linkscope.link.files import DEVICE_RUNTIME, USUAL_LIBRARIES, Files, Found, is_runtime, library_name
from linkscope.link.model import Doubt, Entry, Fault, Kind, Skip, Skipped, Stage
from linkscope.link.plan import Plan
from linkscope.model.links import DeviceLink, Driver, Input, Role, Scope, Standing
from linkscope.store.store import File
from linkscope.toolchain.releases import Rules

_HOST_OBJECTS = ("elf", "coff")
_BY_EXTENSION = {".cubin": "cubin", ".fatbin": "fatbin", ".ptx": "ptx"}


def damage(label: str, error: str, stage: Stage = "nvlink") -> Doubt:
    remedy = "Run the real link to settle it." if "optimisation" in error else "Rebuild it or copy it again."
    return Doubt(f"{label} could not be read: {error}", remedy, label=label, stage=stage)


def not_built(label: str, stage: Stage = "nvlink") -> Doubt:
    return Doubt(f"{label} is not built yet", "Build it, then look again.", label=label, stage=stage, kind="not-built")


def not_compiled(label: str, stage: Stage = "nvlink") -> Doubt:
    reason = f"{label} is compiled on the link line, so there is no object to read"
    return Doubt(reason, "Compile it with -dc, and link the object.", label=label, stage=stage)


class Intake:
    def __init__(self, plan: Plan, device: DeviceLink, rules: Rules, files: Files) -> None:
        self.steps: list[Entry | Fault] = []  # what nvlink meets, in order
        self.gaps: list[Doubt] = []  # inputs that may hold anything
        self.doubts: list[Doubt] = []  # those that are surely of no use
        self.skipped: list[Skipped] = []
        self.runtime_is_absent = False  # named, but not on this machine
        self.has_unseen_host_code = False
        self._plan, self._device, self._rules, self._files = plan, device, rules, files
        self._archives: set[tuple[int, int]] = set()
        self._mentions: Counter[str] = Counter()
        for given in sorted(device.inputs, key=lambda given: not given.path):
            if given.role is Role.SOURCE:
                self.gaps.append(not_compiled(given.spelling))
            elif given.path:
                self._take_file(given)
            else:
                self._take_library(given)
        # The search for libraries is over before any file is read.
        self.steps.sort(key=lambda step: not (isinstance(step, Fault) and step.kind is Kind.EMPTY_LIBRARY))
        self.is_whole = not self.gaps and not any(isinstance(step, Fault) and step.is_error for step in self.steps)
        self.entries = [step for step in self.steps if isinstance(step, Entry)]
        earlier_links = self.entries if device.options.registers else []
        self.linked_ids = {linked for entry in earlier_links for linked in entry.unit.outline.linked_ids}

    def _take_file(self, given: Input) -> None:
        found, extension = self._files.named(given), os.path.splitext(given.spelling)[1]
        if extension in (".so", "") or (extension == ".ptx" and not self._rules.links_ptx_files):
            if extension == ".so":
                self._skip(Skip.SHARED, given, found)
        elif found.file.kind != "missing":
            self._open(given, found)
        elif self._plan.link.standing is Standing.PASTED and not self._is_for_windows():
            self.steps.append(Fault(Kind.MISSING_INPUT, values=(given.spelling,)))
        elif is_runtime(given):
            self._assume(given)
        else:
            self.gaps.append(not_built(given.spelling))

    def _is_for_windows(self) -> bool:
        return any(given.name.endswith((".obj", ".lib")) for given in self._device.inputs)

    def _take_library(self, given: Input) -> None:
        scopes = (Scope.LINE, Scope.TOOLKIT, *((Scope.ENVIRONMENT,) * self._rules.searches_library_path))
        folders = [folder for folder in self._device.folders if folder.scope in scopes]
        archives = self._files.search([f"lib{given.library}.a", f"{given.library}.lib"], folders)
        if any(f"lib{given.library}.so" in (self._files.store.listing(folder.path) or ()) for folder in folders):
            hidden = None if is_runtime(given) else next(archives, None)
            if hidden:
                self._skip(Skip.HIDDEN, given, hidden)
            return
        for found in archives:
            if found.file.units or found.file.error:
                self._open(given, found)
                return
            self.steps.append(Fault(Kind.EMPTY_LIBRARY, values=(found.label, given.library)))
        if is_runtime(given):
            self._assume(given)
        elif self._plan.link.standing is not Standing.PASTED and (gone := self._files.unreachable_folders(folders)):
            reason = f"{given.spelling} was not found, and the folder {gone[0].spelling} is not on this machine"
            self.gaps.append(
                Doubt(reason, f"Add the library with --add, or leave it out with --drop={given.spelling}.")
            )

    def _assume(self, given: Input) -> None:
        """Without the toolkit at hand, go by what its libraries are known to be."""
        folders = [folder for folder in self._device.folders if folder.scope is Scope.TOOLKIT]
        if given.path or not any(self._files.store.listing(folder.path) for folder in folders):
            self.runtime_is_absent |= library_name(given) == DEVICE_RUNTIME
            self.has_unseen_host_code |= library_name(given) in USUAL_LIBRARIES & {"cudart_static", "culibos"}

    def _open(self, given: Input, found: Found) -> None:
        file = found.file
        if file.is_archive and file.stamp and not self._rules.rereads_archives:
            if file.stamp[:2] in self._archives:
                return
            self._archives.add(file.stamp[:2])
        self._mentions[file.path] += 1
        entries = self._plan.kept(self._files.entries(given, found, self._mentions[file.path]))
        if file.error:
            self.gaps.append(damage(found.label, file.error))
        if file.kind == "thin" and self._device.driver is not Driver.CLANG:
            self._take_thin(file, entries)
        elif file.is_archive:
            self._take_members(entries)
        elif entries:
            self._take_object(entries[0])

    def _take_object(self, entry: Entry) -> None:
        found, promised = entry.unit.outline.format, _BY_EXTENSION.get(os.path.splitext(entry.label)[1])
        if entry.unit.error:
            self.gaps.append(damage(entry.label, entry.unit.error))
        elif found == "empty" and self._rules.skips_empty_files:
            self.doubts.append(damage(entry.label, "it is empty"))
        elif found == promised or (not promised and found in (*_HOST_OBJECTS, "shared", "cubin")):
            self.steps.append(entry)
        elif promised or self._device.driver in (Driver.CLANG, Driver.NVHPC):
            self.gaps.append(damage(entry.label, f"it is not {'a ' + promised if promised else 'an object'}"))
        else:
            self.steps.append(Fault(Kind.WRONG_FILE, entries=(entry,), values=(entry.label,)))

    def _take_members(self, entries: list[Entry]) -> None:
        for position, entry in enumerate(entries):
            found = entry.unit.outline.format
            if entry.unit.error:
                self.gaps.append(damage(entry.label, entry.unit.error))
            elif found in (*_HOST_OBJECTS, "shared"):
                self.steps.append(entry)
            elif found not in ("cubin", "import"):
                if entry.name.endswith((".o", ".obj")) and found != "intermediate":
                    self.gaps.append(damage(entry.label, "it is not an object"))
                self.skipped += [Skipped(Skip.AFTER_FOREIGN_MEMBER, later) for later in entries[position + 1 :]]
                return

    def _take_thin(self, file: File, entries: list[Entry]) -> None:
        """nvlink looks for the members in the current folder, not beside the archive."""
        for entry in entries:
            nearby = self._files.store.file(os.path.join(self._plan.link.folder, entry.unit.member))
            if "/" in entry.unit.member or nearby.kind == "missing":
                self.steps.append(Fault(Kind.THIN_ARCHIVE, entries=(entry,), values=(entry.unit.member,)))
                return
            if nearby.stamp != entry.unit.stamp:
                self.gaps.append(damage(entry.label, f"nvlink would read another file of that name, {nearby.path}"))
        self._take_members(entries)

    def _skip(self, why: Skip, given: Input, found: Found) -> None:
        self.skipped += [Skipped(why, entry) for entry in self._files.entries(given, found)]
