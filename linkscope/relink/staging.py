"""A what-if laid out as files for the real nvlink: links to what is unchanged, and copies of the rest.

The line keeps its files, folders and `-l` words, so that nvlink does its own searching and reading.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from linkscope.errors import FormatError, LinkScopeError
from linkscope.formats.archive_writer import full_archive, thin_archive
from linkscope.formats.region import Region
from linkscope.link.device.view import Module
from linkscope.link.runtime_libraries import DEVICE_RUNTIME
from linkscope.link.simulation import Simulation
from linkscope.model.links import DeviceLink, Input, LibraryFolder, Role, Scope
from linkscope.model.results import NvlinkResult
from linkscope.regex import regex
from linkscope.relink import rebinding
from linkscope.store.store import File, Store, Unit

_SUBFOLDER = regex(r"(?P<name>staged-\d+-\w*)(?P<slash>/?)")


class StagedLine(NamedTuple):
    words: list[str]  # for nvlink
    library_path: list[str]  # for its LIBRARY_PATH


class _UnitKey(NamedTuple):
    """The same for one object in any store. The staging folder reads the files afresh, through a store of its own."""

    path: str
    member: str
    span: tuple[int, int]

    @classmethod
    def of(cls, unit: Unit) -> _UnitKey:
        return cls(unit.path, unit.member, unit.span)


class StagingFolder:
    """The inputs for one target. Raises LinkScopeError if the what-if cannot be laid out."""

    def __init__(self, folder: str, simulation: Simulation, run: NvlinkResult, toolkit_folders: Sequence[str]) -> None:
        result = simulation.result
        if run.optimised and not result.plan.rewrites.is_empty:
            raise LinkScopeError("code for link-time optimisation cannot be patched")
        self._folder = folder
        self._link_folder = result.link.folder
        self._toolkit_folders = toolkit_folders
        self._store = Store()
        self._original_prefixes: dict[str, str] = {}  # by subfolder
        self._staged_archives: dict[tuple[int, int], str] = {}  # by device and inode
        self._dropped = {_UnitKey.of(simulation.files.unit(unit_id)) for unit_id in result.plan.dropped_members}
        (device,) = simulation.devices_for([run.target])
        self._patched = {_UnitKey.of(module.obj.unit): module for module in device.modules if module.rewritten}
        self._simulated = {unit.path: unit for unit in map(simulation.unit, result.device_objects)}

    @property
    def is_patched(self) -> bool:
        return bool(self._patched)

    def lay_out(self, device: DeviceLink) -> StagedLine:
        libraries = [given.library for given in device.inputs if given.library]
        folders = [folder for folder in device.folders if folder.scope is Scope.LINE]
        folders += [LibraryFolder(path, os.path.realpath(path), Scope.TOOLKIT) for path in self._toolkit_folders]
        words = [f"-L{self._stage_folder(folder, libraries)}" for folder in folders]
        words += [self._stage_input(given) if given.path else given.spelling for given in device.inputs]
        from_environment = [folder for folder in device.folders if folder.scope is Scope.ENVIRONMENT]
        return StagedLine(words, [self._stage_folder(folder, libraries) for folder in from_environment])

    def with_original_paths(self, text: str) -> str:
        """A word or a message of nvlink's, with paths spelled as the build spells them."""

        def original(found: re.Match[str]) -> str:
            prefix = self._original_prefixes.get(found["name"], found[0])
            return prefix if found["slash"] else prefix.removesuffix("/")

        return _SUBFOLDER.sub(original, text)

    def _make_subfolder(self, prefix: str) -> str:
        """It stands for `prefix`, the part of a spelling before the file's name."""
        name = f"staged-{len(self._original_prefixes)}-"
        if DEVICE_RUNTIME in prefix:  # nvlink takes any archive with this word in its path for the device runtime
            name += DEVICE_RUNTIME
        self._original_prefixes[name] = prefix
        os.mkdir(os.path.join(self._folder, name))
        return name

    def _stage_input(self, given: Input) -> str:
        if given.role is Role.SOURCE:
            raise LinkScopeError(f"{given.spelling} is compiled on the link line")
        subfolder = self._make_subfolder(given.spelling.removesuffix(given.name))
        spelling = f"{subfolder}/{given.name}"
        self._stage_file(given.path, spelling)
        return spelling

    def _stage_folder(self, folder: LibraryFolder, libraries: Sequence[str]) -> str:
        subfolder = self._make_subfolder(folder.spelling + "/")
        wanted = {f"lib{library}{extension}" for library in libraries for extension in (".a", ".so")}
        for name in wanted.intersection(self._store.listing(folder.path) or ()):
            self._stage_file(os.path.join(folder.path, name), f"{subfolder}/{name}")
        return subfolder

    def _stage_file(self, path: str, spelling: str) -> None:
        staged = os.path.join(self._folder, spelling)
        file = self._store.file(self._real_file(path))
        if file.is_archive and file.stamp:
            # nvlink reads an archive once however many names it has, so its copies must be one file too.
            first = self._staged_archives.setdefault((file.stamp.device, file.stamp.inode), staged)
            if first != staged:
                os.symlink(first, staged)
                return
        content = self._edited_content(file)
        if content is None:
            os.symlink(file.path, staged)
        else:
            _write_new_file(staged, content)

    def _real_file(self, path: str) -> str:
        """The file as it was simulated. For one that a pack only describes, the toolkit may have the real thing."""
        simulated = self._simulated.get(path)
        if simulated and simulated.is_stand_in:
            return self._in_toolkit(os.path.basename(path))
        if simulated and simulated.stamp != self._store.file(path).stamp:
            raise LinkScopeError(f"{path} has changed since it was read; reload first")
        return path

    def _in_toolkit(self, name: str) -> str:
        for folder in self._toolkit_folders:
            if os.path.exists(path := os.path.join(folder, name)):
                return path
        raise LinkScopeError(f"the pack leaves out {name}")

    def _edited_content(self, file: File) -> bytes | None:
        """None if the file can serve as it is."""
        kept = [unit for unit in file.units if _UnitKey.of(unit) not in self._dropped]
        if file.kind == "thin":
            members = []
            for unit in kept:
                self._stage_thin_member(unit)
                _, size = unit.span
                members.append((unit.member, size))
            return thin_archive(members)
        if len(kept) == len(file.units) and not any(_UnitKey.of(unit) in self._patched for unit in kept):
            return None
        if file.error:
            raise LinkScopeError(f"{file.path} could not be read: {file.error}")
        if file.is_archive:
            return full_archive([(unit.member, self._content(unit)) for unit in kept])
        return self._content(file.units[0])

    def _stage_thin_member(self, unit: Unit) -> None:
        """nvlink looks for a thin archive's member in the folder where it runs, and fails on a name with a slash."""
        original = os.path.join(self._link_folder, unit.member)
        staged = os.path.join(self._folder, unit.member)
        if "/" in unit.member or os.path.lexists(staged):
            return
        if _UnitKey.of(unit) in self._patched and self._store.file(original).stamp == unit.stamp:
            _write_new_file(staged, self._content(unit))
        else:
            os.symlink(original, staged)

    def _content(self, unit: Unit) -> bytes:
        module = self._patched.get(_UnitKey.of(unit))
        try:
            if module is None:
                return unit.read(Region.whole)
            return unit.read(lambda region: rebinding.rebound(region, module.image, _bindings(module)))
        except FormatError as error:
            raise LinkScopeError(f"{unit.member or unit.path} cannot be patched: {error}") from error


def _write_new_file(path: str, content: bytes) -> None:
    with open(path, "xb") as file:
        file.write(content)


def _bindings(module: Module) -> rebinding.Bindings:
    """What the edit removes becomes local: a function is then dead, and a reference is no longer looked up."""
    weak = {name for name, symbol in module.code.symbols.items() if symbol.binding == "weak"}
    return {name: "weak" if name in weak else "local" for name in module.rewritten}
