"""From what the user points at to the links in it."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.parse import parse_command, unreadable_link
from linkscope.builds.pairing import inputs_of, paired, uniquely_named
from linkscope.builds.systems.records import FolderRecords
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link
from linkscope.store import scan
from linkscope.store.store import Store

RECORD_FOLDER = ".linkscope"
DEEPEST_BUILD = 4  # how far below a project folder its builds are looked for

_BUILD_FILES = ("CMakeCache.txt", "build.ninja")


class LogWithoutInputs(LinkScopeError):
    """A log that can be explained, though its link cannot be opened."""

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(f"{path}: the log names no link whose inputs are at hand")
        self.path = path
        self.data = data  # a pipe cannot be read again


def find_links(targets: Sequence[str], command: Sequence[str] = (), store: Store | None = None) -> list[Link]:
    """A guess looks into the files; given the caller's store, they are read only once."""
    if command:
        return _pasted_links(command, targets)
    store = store or Store()
    links: list[Link] = []
    files = []
    for target in targets or ["."]:
        if not os.path.exists(target):
            raise LinkScopeError(f"{target}: no such file or folder")
        if os.path.isdir(target):
            links += _folder_links(os.path.realpath(target), store)
        elif os.path.basename(target) in _BUILD_FILES or os.path.dirname(target).endswith(RECORD_FOLDER):
            links += _folder_links(os.path.realpath(os.path.dirname(target)), store)
        elif _is_link_input(target):
            files.append(os.path.abspath(target))
        else:
            from linkscope.logs.links import read_links

            links += read_links(target)
    if files:
        from linkscope.builds.systems.guess import link_of_files

        links.append(link_of_files(files, os.getcwd(), store, os.path.basename(files[0])))
    return uniquely_named(links)


def _is_link_input(path: str) -> bool:
    from linkscope.builds.systems.guess import is_link_input

    return is_link_input(path)


def _pasted_links(command: Sequence[str], targets: Sequence[str]) -> list[Link]:
    """A folder before the `--` is where the command runs. A command in quotes may be a whole shell line."""
    if len(targets) > 1 or not all(map(os.path.isdir, targets)):
        raise LinkScopeError("a command after -- goes with one folder at most, in which it would run")
    folder = os.path.realpath(targets[0]) if targets else os.getcwd()
    links = []
    if len(command) == 1:
        from linkscope.builds.commands.scripts import links_in

        links = uniquely_named(paired(links_in(command[0], Context(folder))))
    return [link._replace(records=FolderRecords(link.folder)) for link in links or [parse_command(command, folder)]]


def _folder_links(folder: str, store: Store) -> list[Link]:
    if os.path.basename(folder) == RECORD_FOLDER:
        return _recorded_links(os.path.dirname(folder))
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise LinkScopeError(f"{folder}: {error.strerror}") from error
    links = _build_links(folder, names)
    if not links and RECORD_FOLDER in names:
        links = _recorded_links(folder)
    if not links and "CMakeFiles" in names and "CMakeCache.txt" not in names:
        links = _part_of_build(folder)
    links = links or _links_below(folder, names, store)
    if not links:
        raise LinkScopeError(
            f"{folder}: holds no CMake, Meson or Ninja build, and no CUDA objects or archives. "
            "For any other build, run `linkscope record -- COMMAND` or give its link line after --."
        )
    return links


def _build_links(folder: str, names: list[str]) -> list[Link]:
    if "build.ninja" in names:
        from linkscope.builds.systems import ninja

        return ninja.read_links(folder, names)
    if "CMakeCache.txt" in names and os.path.lexists(os.path.join(folder, "CMakeFiles", "TargetDirectories.txt")):
        from linkscope.builds.systems import cmake_makefiles

        return cmake_makefiles.read_links(folder)
    return []


def _recorded_links(folder: str) -> list[Link]:
    from linkscope.builds.recording import links_file

    return links_file.read_links(folder)


def _part_of_build(folder: str) -> list[Link]:
    """The links of one subfolder of a CMake build."""
    root = folder
    while root != "/" and not os.path.exists(os.path.join(root, "CMakeCache.txt")):
        root = os.path.dirname(root)

    def belongs(link: Link) -> bool:
        return any(one.path.startswith(folder + "/") and one.path.endswith(".o") for one in inputs_of(link))

    return list(filter(belongs, _build_links(root, sorted(os.listdir(root)))))


def _links_below(folder: str, names: list[str], store: Store) -> list[Link]:
    """The builds that a project folder holds; failing those, or beside loose objects, a guess."""
    builds: dict[str, list[Link]] = {}
    is_visual_studio = False
    for listing in scan.walk(folder):
        is_visual_studio |= any(name.endswith(".tlog") for name in listing.folders)
        if 0 < listing.depth <= DEEPEST_BUILD and (found := _nested_links(listing)):
            builds[listing.path] = found
            listing.folders = []
    links = [
        link._replace(name=os.path.join(os.path.relpath(path, folder), link.name)) if len(builds) > 1 else link
        for path, found in builds.items()
        for link in found
    ]
    if is_visual_studio:
        from linkscope.builds.systems import visual_studio

        links += visual_studio.read_links(folder, store)
        if links:
            return links
    if links and not any(name.endswith((".o", ".obj")) for name in names):
        return links
    from linkscope.builds.systems import guess

    return links + guess.read_links(folder, store, list(builds))


def _nested_links(listing: scan.Listing) -> list[Link]:
    try:
        return _build_links(listing.path, listing.files)
    except LinkScopeError as error:
        return [unreadable_link(os.path.basename(listing.path), listing.path, str(error))]
