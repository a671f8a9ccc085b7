"""A link made up from objects and archives, where nothing records the real one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from linkscope.builds.commands.context import Context
from linkscope.builds.paths import file_name
from linkscope.builds.systems.records import FolderRecords
from linkscope.errors import FormatError, LinkScopeError
from linkscope.formats import archive, objects
from linkscope.formats.names import module_origin
from linkscope.model.links import DeviceLink, HostLink, Input, Link, Role, Scope, Standing, Toolkit
from linkscope.store import scan
from linkscope.store.small_files import read_bytes
from linkscope.store.store import File, Store, Unit
from linkscope.toolchain import installations

_INPUT_NAME = re.compile(r"(?i)\.(?:o|obj|a|lib)$")
_DEVICE_CODE = ("cubin", "fatbin", "ptx")
_NEVER_AN_INPUT = re.compile(
    r"(?i)\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp|inl|d|f|f90|py|pyc|sh|txt|md|rst|json|xml|html|png|jpg|cmake|make|log|tlog)$"
)
_CONFIGURATIONS = ("debug", "release", "relwithdebinfo", "minsizerel")
_ENTRY_POINTS = frozenset(("main", "wmain", "WinMain", "wWinMain"))


def kind_of(path: str) -> str:
    """By content: "archive", or the format of a single file."""
    head = read_bytes(path, objects.HEAD_SIZE, head=True)
    return "archive" if head.startswith((archive.MAGIC, archive.THIN_MAGIC)) else objects.format_of(head)


def is_link_input(path: str) -> bool:
    """A damaged file with the name of an input is one too, so that it is reported and not passed over."""
    return bool(_INPUT_NAME.search(path)) or (os.path.isfile(path) and kind_of(path) not in ("other", "empty"))


def link_of_files(paths: Sequence[str], folder: str, store: Store, name: str = "") -> Link:
    """The files in the order given. Windows objects get a host link too, as its duplicates are the common failure."""
    context = Context(folder, Standing.GUESSED)
    inputs = tuple(Input(path.removeprefix(folder + "/"), path) for path in paths)
    units = [unit for path in paths for unit in store.file(path).units]
    is_windows = any(unit.outline.format == "coff" for unit in units)
    # The nvcc on PATH need not be the one that made these files, so it does not decide the release.
    installation = installations.Installation() if is_windows else installations.users_installation()
    runtime = Input("-lcudadevrt", role=Role.DRIVER)
    device = DeviceLink((*inputs, runtime), context.folders(installation.folders, Scope.TOOLKIT))
    made = context.file("device-link.obj", Role.DEVICE_OUTPUT)
    return Link(
        name or os.path.basename(folder) or folder,
        folder,
        device,
        HostLink((made, *inputs, runtime), any_order=True) if is_windows else None,
        Toolkit(nvcc=installation.toolkit.nvcc),
        Standing.GUESSED,
        "guessed from the files",
        records=FolderRecords(folder),
    )


def read_links(folder: str, store: Store, without: Sequence[str] = ()) -> list[Link]:
    """One link for each configuration and each program that the folder seems to hold."""
    configurations: dict[str, list[File]] = {}
    for path in _candidates(folder, without):
        configurations.setdefault(configuration_of(path[len(folder) :]), []).append(store.file(path))
    common = configurations.pop("", [])
    links = []
    for configuration, files in (configurations or {"": []}).items():
        suffix = f":{configuration}" if len(configurations) > 1 else ""
        links += [link._replace(name=link.name + suffix) for link in links_among(files + common, folder, store)]
    return links


def links_among(found: Iterable[File], folder: str, store: Store) -> list[Link]:
    files = _without_leftovers(found)
    if not any(map(_could_hold_device_code, files)):
        return []
    programs = [file for file in files if not file.is_archive and any(map(_has_entry_point, file.units))]
    if len(programs) < 2:
        return [link_of_files([file.path for file in files], folder, store)]
    entries = {program.path for program in programs}
    shared = [file.path for file in files if file.path not in entries]
    names = (os.path.basename(program.path).partition(".")[0] for program in programs)
    return [link_of_files([program.path, *shared], folder, store, name) for program, name in zip(programs, names)]


def configuration_of(path: str) -> str:
    return next((part for part in path.split("/") if part.lower() in _CONFIGURATIONS), "")


def _candidates(folder: str, without: Sequence[str]) -> list[str]:
    kinds = {}
    for listing in scan.walk(folder):
        listing.folders = [name for name in listing.folders if os.path.join(listing.path, name) not in without]
        for name in listing.files:
            path = os.path.join(listing.path, name)
            if _INPUT_NAME.search(name):
                kinds[path] = "archive"
            elif not _NEVER_AN_INPUT.search(name):
                with suppress(LinkScopeError):
                    kinds[path] = kind_of(path) if not _is_program(path) else "other"
    hosted = [path for path, kind in kinds.items() if kind in ("archive", "elf", "coff")]
    # Beside objects, bare device code is what `nvcc --keep` left behind.
    return hosted or [path for path, kind in kinds.items() if kind in _DEVICE_CODE]


def _is_program(path: str) -> bool:
    return os.access(path, os.X_OK) and "." not in os.path.basename(path)


def _without_leftovers(found: Iterable[File]) -> list[File]:
    """Leave out earlier device links, second copies of archives, and loose copies of members. Objects come first."""
    archives: dict[object, File] = {}
    loose: dict[object, File] = {}
    for file in found:
        if file.is_archive:
            members = tuple(_identity(unit.member, unit) for unit in file.units)
            archives.setdefault(members if members and not file.error else file.path, file)
        elif not any(unit.outline.linked_ids for unit in file.units):
            loose.setdefault(file.stamp or file.path, file)
    archived = {_identity(unit.member, unit) for file in archives.values() for unit in file.units}
    own = [file for file in loose.values() if not any(_identity(file.path, unit) in archived for unit in file.units)]
    return own + list(archives.values())


def _identity(path: str, unit: Unit) -> object:
    return file_name(path), tuple(map(module_origin, unit.outline.module_ids)) or unit.span[1]


def _could_hold_device_code(file: File) -> bool:
    def could(unit: Unit) -> bool:
        outline = unit.outline
        is_strange = outline.format == "other" and not file.is_archive
        return bool(outline.modules or outline.finished or outline.offloaded or unit.error or is_strange)

    return bool(file.error) or any(map(could, file.units))


def _has_entry_point(unit: Unit) -> bool:
    try:
        return not _ENTRY_POINTS.isdisjoint(unit.host_symbols().strong)
    except FormatError:
        return False
