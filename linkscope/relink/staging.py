"""A what-if laid out as files for the real nvlink: links to what is unchanged, and copies of the rest.

The line keeps its files, folders and `-l` words, so that nvlink does its own searching and reading.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkscope.errors import FormatError, LinkScopeError
from linkscope.formats.archive_writer import full_archive, thin_archive
from linkscope.formats.region import Region
from linkscope.link.files import DEVICE_RUNTIME
from linkscope.link.model import Module
from linkscope.link.nvlink import Run
from linkscope.link.result import Result
from linkscope.model.links import DeviceLink, Input, LibraryFolder, Role, Scope
from linkscope.packs.facts import StandIn
from linkscope.relink import rebinding
from linkscope.store.store import File, Store, Unit

_SHELF = re.compile(r"(staged-\d+-\w*)(/?)")


class Stage:
    """For one target. Raises LinkScopeError if the what-if cannot be laid out."""

    def __init__(self, folder: str, result: Result, run: Run, toolkit_folders: Sequence[str]) -> None:
        self._folder, self._result, self._toolkit_folders = folder, result, toolkit_folders
        self._store = Store()
        self._prefixes: dict[str, str] = {}
        self._archives: dict[tuple[int, int], str] = {}
        self._dropped = set(map(_identity, result.plan.dropped))
        self._patched = {_identity(module.entry.unit): module for module in run.table.modules if module.rewritten}
        self._known = {entry.unit.path: entry.unit for entry in result.entries}
        if run.optimised and result.plan.rewrites:
            raise LinkScopeError("code for link-time optimisation cannot be patched")

    @property
    def is_patched(self) -> bool:
        return bool(self._patched)

    def lay_out(self, device: DeviceLink) -> tuple[list[str], list[str]]:
        """The words for nvlink, and the folders for its LIBRARY_PATH."""
        libraries = [given.library for given in device.inputs if given.library]
        toolkit = [LibraryFolder(path, os.path.realpath(path), Scope.TOOLKIT) for path in self._toolkit_folders]
        on_line = [folder for folder in device.folders if folder.scope is Scope.LINE] + toolkit
        words = [f"-L{self._library_folder(folder, libraries)}" for folder in on_line]
        words += [self._file(given) if given.path else given.spelling for given in device.inputs]
        environment = (folder for folder in device.folders if folder.scope is Scope.ENVIRONMENT)
        return words, [self._library_folder(folder, libraries) for folder in environment]

    def relabelled(self, text: str) -> str:
        def spelled(found: re.Match[str]) -> str:
            prefix = self._prefixes.get(found[1], found[0])
            return prefix if found[2] else prefix.removesuffix("/")

        return _SHELF.sub(spelled, text)

    def _shelf(self, prefix: str) -> str:
        """A folder that stands for the part of a spelling before the file's name."""
        name = f"staged-{len(self._prefixes)}-{DEVICE_RUNTIME * (DEVICE_RUNTIME in prefix)}"
        self._prefixes[name] = prefix
        os.mkdir(os.path.join(self._folder, name))
        return name

    def _file(self, given: Input) -> str:
        if given.role is Role.SOURCE:
            raise LinkScopeError(f"{given.spelling} is compiled on the link line")
        staged = f"{self._shelf(given.spelling.removesuffix(given.name))}/{given.name}"
        self._place(given.path, staged)
        return staged

    def _library_folder(self, folder: LibraryFolder, libraries: Sequence[str]) -> str:
        shelf = self._shelf(folder.spelling + "/")
        for name in {f"lib{library}{extension}" for library in libraries for extension in (".a", ".so")}:
            if name in (self._store.listing(folder.path) or ()):
                self._place(os.path.join(folder.path, name), f"{shelf}/{name}")
        return shelf

    def _place(self, path: str, staged: str) -> None:
        staged = os.path.join(self._folder, staged)
        file = self._store.file(self._source_of(path))
        if file.is_archive and file.stamp and (first := self._archives.setdefault(file.stamp[:2], staged)) != staged:
            os.symlink(first, staged)
        elif (content := self._edited(file)) is None:
            os.symlink(file.path, staged)
        else:
            with open(staged, "xb") as copy:
                copy.write(content)

    def _source_of(self, path: str) -> str:
        """The file as it was simulated. For one that a pack only describes, the toolkit may have the real thing."""
        known, file = self._known.get(path), self._store.file(path)
        if isinstance(known, StandIn):
            paths = (os.path.join(folder, os.path.basename(path)) for folder in self._toolkit_folders)
            if not (real := next(filter(os.path.exists, paths), None)):
                raise LinkScopeError(f"the pack leaves out {os.path.basename(path)}")
            return real
        if known and known.stamp != file.stamp:
            raise LinkScopeError(f"{path} has changed since it was read; reload first")
        return path

    def _edited(self, file: File) -> bytes | None:
        kept = [unit for unit in file.units if _identity(unit) not in self._dropped]
        if file.kind == "thin":
            for unit in kept:
                self._place_thin_member(unit)
            return thin_archive([(unit.member, unit.span[1]) for unit in kept])
        if len(kept) == len(file.units) and self._patched.keys().isdisjoint(map(_identity, kept)):
            return None
        if file.error:
            raise LinkScopeError(f"{file.path} could not be read: {file.error}")
        if file.is_archive:
            return full_archive([(unit.member, self._content(unit)) for unit in kept])
        return self._content(file.units[0])

    def _place_thin_member(self, unit: Unit) -> None:
        """nvlink looks for it in the folder where it runs."""
        nearby, staged = (os.path.join(folder, unit.member) for folder in (self._result.link.folder, self._folder))
        if "/" in unit.member or os.path.lexists(staged):
            return
        if _identity(unit) in self._patched and self._store.file(nearby).stamp == unit.stamp:
            with open(staged, "xb") as copy:
                copy.write(self._content(unit))
        else:
            os.symlink(nearby, staged)

    def _content(self, unit: Unit) -> bytes:
        module = self._patched.get(_identity(unit))
        try:
            if module is None:
                return unit.read(Region.whole)
            return unit.read(lambda region: rebinding.rebound(region, module.image, _bindings(module)))
        except FormatError as error:
            raise LinkScopeError(f"{unit.member or unit.path} cannot be patched: {error}") from error


def _identity(unit: Unit) -> tuple[str, str, tuple[int, int]]:
    return unit.path, unit.member, unit.span


def _bindings(module: Module) -> rebinding.Bindings:
    """What the edit removes becomes local: a function is then dead, and a reference is no longer looked up."""
    symbols = module.code.symbols
    return {
        name: "weak" if name in symbols and symbols[name].binding == "weak" else "local" for name in module.rewritten
    }
