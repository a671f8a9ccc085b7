"""What a command line needs around it to be understood: its folder, its environment and a way to read its files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from linkscope.builds import paths
from linkscope.model.links import Input, LibraryFolder, LineSource, Role, Scope
from linkscope.store.small_files import MEBIBYTE, read_bytes
from linkscope.toolchain.installations import Installation

if TYPE_CHECKING:
    from linkscope.toolchain.host_compilers import HostRuntime

LARGEST_RESPONSE_FILE = 32 * MEBIBYTE


def read_response_file(path: str) -> bytes:
    return read_bytes(path, LARGEST_RESPONSE_FILE)


class Context(NamedTuple):
    folder: str
    line_source: LineSource = LineSource.PASTED
    environment: Mapping[str, str] = os.environ
    moves: paths.Moves = ()
    installation: Installation | None = None  # from the build's records
    windows: bool = False
    may_have_new_folders: bool = False  # an earlier command of the same shell line may make some
    read: Callable[[str], bytes] = read_response_file  # Ninja and `record` keep files that are gone from the disk
    host_runtimes: Mapping[str, HostRuntime] = {}  # from the build's records, by the path of the compiler
    may_ask_tools: bool = True

    def locate(self, spelling: str) -> str:
        if self.windows:
            return paths.locate_from_windows(spelling, self.folder, self.moves)
        return paths.locate(spelling, self.folder, self.moves)

    def file(self, spelling: str, role: Role = Role.USER) -> Input:
        return Input(spelling, self.locate(spelling), role)

    def temporary_device_output(self) -> Input:
        """The object from a device link that the driver runs by itself, before its host link."""
        return self.file("a_dlink.o", Role.DEVICE_OUTPUT)

    def folders(self, spellings: Iterable[str], scope: Scope = Scope.LINE) -> tuple[LibraryFolder, ...]:
        return tuple(LibraryFolder(spelling, self.locate(spelling), scope) for spelling in spellings if spelling)

    def environment_folders(self) -> tuple[LibraryFolder, ...]:
        return self.folders(self.environment.get("LIBRARY_PATH", "").split(":"), Scope.ENVIRONMENT)
