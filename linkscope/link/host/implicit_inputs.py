"""What the compiler driver may add to a host link by itself: start files, libc and its own libraries."""

from __future__ import annotations

import re
from functools import cached_property

from linkscope.link.inputs import InputFiles
from linkscope.model.links import HostLink, Scope
from linkscope.store.unit import Unit

SYSTEM_LIBRARIES = ("libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1")

_STANDARD_CXX = re.compile(
    r"_Z(?:T[A-Z]|G[A-Z]t?|T[hvc][\dn_]+)*[PNVKRO]*(?:S[tabsiod]|\d+__|nw|na|dl|da|D?[a-z]$|[bcde][NM]\d)|_ZGV"
)
# From the linker, the start files, the static support libraries, and options such as -fopenmp.
_COMPILER_SUPPORT = re.compile(
    r"_|at_?(?:quick_)?exit$|pthread_atfork$|[fl]?stat(?:at)?(?:64)?$|e(?:text|data|nd)$"
    r"|G?OMP_|omp_|GOACC_|acc_|cu[A-Zd]"
)
_PLAIN_DRIVER = re.compile(r"(?:^|[/-])(?:nvcc|gcc|[gc]\+\+|clang(?:\+\+)?)(?:-\d+)?$|^/usr/bin/cc$")
_REPLACE_START_FILES = ("-nostartfiles", "-nostdlib", "-r", "-e", "--entry")
_DEFINE_SYMBOLS = ("--defsym", "--wrap", "-wrap", "-T", "--script", "-R", "--just-symbols", "-specs")


class ImplicitInputs:
    def __init__(self, host: HostLink, files: InputFiles) -> None:
        self._host = host
        self._files = files

    def has_option(self, *options: str) -> bool:
        return not self._options.isdisjoint(options)

    @property
    def needs_main(self) -> bool:
        return not self.has_option(*_REPLACE_START_FILES)

    @cached_property
    def are_only_the_usual(self) -> bool:
        """Whether the driver is known to add nothing but the C and C++ runtimes."""
        command = self._host.command
        if not command or not _PLAIN_DRIVER.search(command[0]) or self.has_option(*_DEFINE_SYMBOLS):
            return False
        uses_mpi_wrapper = self.has_option("-ccbin") and any("mpi" in word for word in command)
        return not uses_mpi_wrapper

    def system_defines(self, name: str) -> bool:
        return any(name in self._files.host_definitions(unit) for unit in self._system_libraries)

    def may_define_c_symbol(self, name: str) -> bool:
        return bool(_COMPILER_SUPPORT.match(name)) or not self._system_libraries or self.system_defines(name)

    def may_define_cxx_symbol(self, name: str) -> bool:
        return bool(_STANDARD_CXX.match(name))

    @cached_property
    def _system_libraries(self) -> list[Unit]:
        folders = [folder for folder in self._host.folders if folder.scope is Scope.SYSTEM]
        return [unit for found in self._files.search(SYSTEM_LIBRARIES, folders) for unit in found.file.units]

    @cached_property
    def _options(self) -> set[str]:
        """Also those inside `-Wl,`."""
        return {part for word in self._host.command if word.startswith("-") for part in re.split("[,=]", word)}
