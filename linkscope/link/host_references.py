"""Which of the host link's undefined symbols are errors.

The system's libraries and start files are not on the line, so a symbol is judged only if they cannot be its home: it is
CUDA's own, the build defines it somewhere out of reach, or it is a C++ name from outside the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from linkscope.formats.names import FATBIN_WRAPPER, is_registration
from linkscope.link.files import DEVICE_RUNTIME, USUAL_LIBRARIES, is_runtime, library_name
from linkscope.link.model import Doubt, Entry, Fault, Kind
from linkscope.model.links import Input, Scope, Standing

if TYPE_CHECKING:
    from linkscope.link.host import HostRun

SYSTEM_LIBRARIES = ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1")
_RUNTIME_SYMBOL = re.compile(r"__cuda(?:Register|Unregister|Push|Pop|InitModule|GetKernel|LaunchKernel)")
_STANDARD_CXX = re.compile(
    r"_Z(?:T[A-Z]|G[A-Z]t?|T[hvc][\dn_]+)*[PNVKRO]*(?:S[tabsiod]|\d+__|nw|na|dl|da|D?[a-z]$|[bcde][NM]\d)|_ZGV"
)
# What a compiler's start files, static support libraries and options such as -fopenmp supply.
_COMPILERS_OWN = re.compile(
    r"_|at_?(?:quick_)?exit$|pthread_atfork$|[fl]?stat(?:at)?(?:64)?$|G?OMP_|omp_|GOACC_|acc_|cu[A-Zd]"
)
_PLAIN_DRIVER = re.compile(r"(?:^|[/-])(?:nvcc|gcc|[gc]\+\+|clang(?:\+\+)?)(?:-\d+)?$|^/usr/bin/cc$")
_OWN_START = ("-nostartfiles", "-nostdlib", "-r", "-e", "--entry")
_OWN_NAMES = ("--defsym", "--wrap", "-wrap", "-T", "--script", "-R", "--just-symbols", "-specs")


class References:
    def __init__(self, run: HostRun) -> None:
        self._run, self._host = run, run.host
        self._unseen = [given for given in run.absent if not is_runtime(given)]

    def judge(self) -> Iterator[Fault | Doubt]:
        run = self._run
        out_of_reach = {
            name: entry
            for entry in reversed(run.entries + run.left_out)
            for name in run.undefined.keys() & run.view(entry).once_defined
        }
        for name, user in run.undefined.items() if not self._host.allow_undefined else ():
            registers = is_registration(name)
            if (registers and not self._can_judge_registration(name)) or not self._counts(user):
                continue
            if self._unseen and (registers or name in out_of_reach):
                yield _doubt(name, f"{self._unseen[0].spelling} is not on this machine, and may define it")
            elif not self._unseen and (registers or self._is_homeless(name, user, name in out_of_reach)):
                yield from self._unresolved(name, user, out_of_reach.get(name))
        yield from self._fragile()

    def _can_judge_registration(self, name: str) -> bool:
        is_of_absent_runtime = "cuda_device_runtime" in name and DEVICE_RUNTIME in map(library_name, self._run.absent)
        return self._run.stub_is_known and not is_of_absent_runtime

    def _counts(self, user: Entry | None) -> bool:
        """A shared library's references count in a program's link, if every library that it needs is in view."""
        if not user or user.unit.outline.format != "shared":
            return True
        if self._host.shared or user in self._run.unneeded or self._has_option("--allow-shlib-undefined"):
            return False
        in_view = USUAL_LIBRARIES.union(map(library_name, self._host.inputs))
        needed = (library_name(Input(name, name)) for name in self._run.view(user).needed)
        return all(name in in_view or name.startswith("ld-linux") for name in needed)

    def _is_homeless(self, name: str, user: Entry | None, is_out_of_reach: bool) -> bool:
        if is_out_of_reach:
            return not self._is_in_system(name)
        if self._is_hidden(name, user):
            return True
        if not self._is_plain_line or (self._host.shared and not self._host.no_undefined):
            return False
        if name == "main":
            return not any(map(self._has_option, _OWN_START))
        if _RUNTIME_SYMBOL.match(name):
            return {"cudart", "cudart_static"}.isdisjoint(map(library_name, self._run.absent))
        if name.startswith("_Z"):
            return not _STANDARD_CXX.match(name)
        return not _COMPILERS_OWN.match(name) and not self._is_in_system(name, if_unknown=True) and self._is_built(name)

    def _is_hidden(self, name: str, user: Entry | None) -> bool:
        # The linker and its start files supply hidden names of their own, such as `__dso_handle`.
        return user is not None and name.startswith("_Z") and name in self._run.view(user).hidden

    def _unresolved(self, name: str, user: Entry | None, definer: Entry | None) -> Iterator[Fault | Doubt]:
        entries = tuple(filter(None, (user, definer)))
        is_optimised = user is not None and self._run.view(user).is_intermediate
        if self._host.shared and not self._host.no_undefined and not self._is_hidden(name, user):
            yield Fault(Kind.UNRESOLVED_AT_LOAD, name, entries, stage="host")
        elif (self._host.drops_unused or is_optimised) and not name.startswith(("__cuda", FATBIN_WRAPPER, "main")):
            remover = "link-time optimisation" if is_optimised else "--gc-sections"
            yield _doubt(name, f"it is undefined, but {remover} may remove the code that needs it")
        elif user or name == "main":
            yield Fault(Kind.UNDEFINED, name, entries, stage="host")

    def _fragile(self) -> Iterator[Doubt]:
        """Definitions that are there only if the compiler, or its default linker options, happen to keep them."""
        run = self._run
        may_drop = not self._host.shared and not self._has_option("--no-as-needed")
        fragile = {entry: run.view(entry).optional for entry in run.included if run.view(entry).optional}
        fragile.update({entry: run.view(entry).defined for entry in run.unneeded if may_drop})
        wanted = {name for entry in run.included for name in run.view(entry).undefined} if fragile else set()
        for entry, names in fragile.items():
            others = [run.view(other) for other in run.included if other is not entry]
            needed = (name for name in sorted(wanted & names) if not self._is_in_system(name))
            alone = (
                name
                for name in needed
                if not any(name in view.defined and name not in view.optional for view in others)
            )
            if name := next(alone, ""):
                late = f"{entry.label} comes before its user, and compilers that pass --as-needed then leave it out"
                yield _doubt(
                    name,
                    late if entry in run.unneeded else "the host optimiser decides whether a copy survives `inline`",
                )

    def _has_option(self, option: str) -> bool:
        return option in self._options

    @cached_property
    def _options(self) -> set[str]:
        return {part for word in self._host.command if word.startswith("-") for part in re.split("[,=]", word)}

    @cached_property
    def _is_plain_line(self) -> bool:
        """Whether the driver is known to add nothing but the C and C++ runtimes, and every input could be read."""
        has_script = any(
            entry.unit.outline.format == "other" and not is_runtime(entry.input) for entry in self._run.entries
        )
        if self._run.plan.link.standing is Standing.GUESSED or has_script or any(map(self._has_option, _OWN_NAMES)):
            return False
        uses_mpi_wrapper = self._has_option("-ccbin") and any("mpi" in word for word in self._host.command)
        return any(map(_PLAIN_DRIVER.search, self._host.command[:1])) and not uses_mpi_wrapper

    def _is_in_system(self, name: str, if_unknown: bool = False) -> bool:
        """A build may define what the system does too, as with `malloc` or a standard template."""
        folders = [folder for folder in self._host.folders if folder.scope is Scope.SYSTEM]
        units = [unit for found in self._run.files.search(SYSTEM_LIBRARIES, folders) for unit in found.file.units]
        return any(name in self._run.files.host_names(unit) for unit in units) if units else if_unknown

    def _is_built(self, name: str) -> bool:
        """Whether a library of the build that is not on the line defines it."""
        files = self._run.files
        libraries = (path for path in self._run.plan.link.records.products() if not path.endswith((".o", ".obj")))
        return any(name in files.host_names(unit) for path in libraries for unit in files.store.file(path).units)


def _doubt(name: str, reason: str) -> Doubt:
    return Doubt(reason, "Run the real link to settle it.", name, stage="host")
