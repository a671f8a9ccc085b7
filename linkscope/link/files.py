"""From the words on a link line to files and entries."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.link.model import Entry
from linkscope.model.links import Input, LibraryFolder, Link, Role, Scope
from linkscope.store.store import File, Store, Unit

DEVICE_RUNTIME = "cudadevrt"
# What CUDA programs link as a matter of course. They hold no device code, so their absence here hides nothing.
USUAL_LIBRARIES = frozenset(
    "c m rt dl pthread util stdc++ stdc++fs gcc gcc_s gomp atomic cuda cudart cudart_static culibos".split()
)


class Found(NamedTuple):
    label: str
    file: File
    scope: Scope = Scope.LINE


class Files:
    """Entries are made once, so that what is worked out for one what-if serves the next."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._host_names: dict[Unit, frozenset[str]] = {}
        self._entries: dict[tuple[str, str, int, str], tuple[Entry, ...]] = {}

    def named(self, given: Input) -> Found:
        return Found(given.spelling, self.store.file(given.path))

    def search(self, names: Sequence[str], folders: Iterable[LibraryFolder]) -> Iterator[Found]:
        for folder in folders:
            for name in names:
                if name in (self.store.listing(folder.path) or ()):
                    file = self.store.file(os.path.join(folder.path, name))
                    if file.kind != "missing":
                        yield Found(f"{folder.spelling}/{name}", file, folder.scope)

    def for_host(self, given: Input, folders: Sequence[LibraryFolder]) -> Found | None:
        if given.path:
            return self.named(given)
        library = given.library
        names = [f"lib{library}.a", f"{library}.lib"]
        if library.startswith(":"):
            names = [library[1:]]
        elif not given.static:
            names.insert(0, f"lib{library}.so")
        return next(self.search(names, folders), None)

    def entries(self, given: Input, found: Found, mention: int = 1) -> tuple[Entry, ...]:
        key = (given.spelling, found.label, mention, found.file.path)
        if key not in self._entries:
            self._entries[key] = tuple(Entry(given, mention, found.label, unit) for unit in found.file.units)
        return self._entries[key]

    def of_link(self, link: Link) -> Iterator[tuple[Input, Found]]:
        """Every file that an input of either line could stand for."""
        for line in link.lines:
            for given in line.inputs:
                if given.role in (Role.DEVICE_OUTPUT, Role.SOURCE):
                    continue
                if given.path:
                    yield given, self.named(given)
                elif found := next(self.search([f"lib{given.library}.a"], line.folders), None):
                    yield given, found

    def own_entries(self, link: Link) -> list[Entry]:
        """The link's objects, each once, without the toolkit's and the system's."""
        entries: dict[Unit, Entry] = {}
        for given, found in self.of_link(link):
            if not is_foreign(given, found):
                for entry in self.entries(given, found):
                    entries.setdefault(entry.unit, entry)
        return list(entries.values())

    def host_names(self, unit: Unit) -> frozenset[str]:
        """What an object defines for the host; nothing if it cannot be read."""
        if unit not in self._host_names:
            self._host_names[unit] = frozenset()
            with suppress(FormatError):
                symbols = unit.host_symbols()
                self._host_names[unit] = frozenset((*symbols.strong, *symbols.weak, *symbols.comdat))
        return self._host_names[unit]

    def unreachable_folders(self, folders: Iterable[LibraryFolder]) -> list[LibraryFolder]:
        return [folder for folder in folders if folder.scope is Scope.LINE and self.store.listing(folder.path) is None]


def library_name(given: Input) -> str:
    """`m`, for both `-lm` and `/usr/lib/libm.so.6`."""
    return given.library or given.name.removeprefix("lib").partition(".")[0]


def is_device_runtime(entry: Entry) -> bool:
    """nvlink goes by the path alone."""
    return bool(entry.unit.member) and DEVICE_RUNTIME in entry.file_label


def is_runtime(given: Input) -> bool:
    """Whether this is one of the libraries that close every CUDA link line."""
    library = library_name(given)
    is_library = not given.path or given.name.startswith("lib") or given.name.endswith(".lib")
    return is_library and (library in USUAL_LIBRARIES or library == DEVICE_RUNTIME)


def is_foreign(given: Input, found: Found) -> bool:
    """Whether the file is the toolkit's or the system's rather than the build's."""
    return found.scope in (Scope.TOOLKIT, Scope.SYSTEM) or (is_runtime(given) and _is_runtime_file(found.file))


def _is_runtime_file(file: File) -> bool:
    # A project may well call its own library `util` or `c`.
    return DEVICE_RUNTIME in os.path.basename(file.path) or not any(unit.outline.modules for unit in file.units)
