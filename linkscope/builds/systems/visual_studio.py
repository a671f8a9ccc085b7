"""A Visual Studio build folder, copied from Windows.

Each project and configuration has a folder of objects. In it, `<project>.log` shows the device link, and
`<project>.tlog/link.command.1.tlog` holds the host link: a line of inputs after `^`, then the arguments.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from linkscope.builds import paths
from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context
from linkscope.builds.commands.logged import command_in
from linkscope.builds.commands.words import split_windows
from linkscope.builds.pairing import latest, paired
from linkscope.builds.systems import guess
from linkscope.builds.systems.records import FolderRecords
from linkscope.errors import LinkScopeError
from linkscope.model.links import LineSource, Link, Role
from linkscope.regex import regex
from linkscope.store import scan
from linkscope.store.small_files import decode, read_bytes
from linkscope.store.store import Store

_DEVICE_OUTPUT = ".device-link.obj"
_LINK_OPTION = regex(r" -o[ =]|-dlink|--device-link|/OUT:|/out:")
_PROJECT_NUMBER = regex(r"^\s*(?:\d+(?::\d+)?>)?\s*")  # the `2>` before each line of a parallel build

FilesByFolder = dict[str, list[str]]


def read_links(root: str, store: Store) -> list[Link]:
    files = {listing.path: listing.files for listing in scan.walk(root)}
    records = FolderRecords(root, "Visual Studio")
    links = []
    for folder, names in files.items():
        is_static_library = any(name.lower().startswith("lib.command") for name in names)
        if not folder.endswith(".tlog") or is_static_library:
            continue
        project = os.path.basename(folder).removesuffix(".tlog")
        for link in _project_links(folder, files, store):
            links.append(link._replace(name=project, origin="Visual Studio", records=records))
    return links


def _project_links(tlog_folder: str, files: FilesByFolder, store: Store) -> list[Link]:
    object_folder = os.path.dirname(tlog_folder)
    project_folder = _project_folder(object_folder, files)
    link_tlog = _optional_windows_text(os.path.join(tlog_folder, "link.command.1.tlog"))
    moves = _moves(link_tlog, object_folder, project_folder)
    context = Context(project_folder, LineSource.DISCOVERED, environment={}, moves=moves, windows=True)

    commands: list[tuple[str, ...]] = []
    for name in files.get(object_folder, ()):
        if name.endswith(".log"):
            commands += _logged_commands(_optional_windows_text(os.path.join(object_folder, name)))
    commands += _tracked_commands(link_tlog)
    links = paired(latest(link for words in commands if (link := scripts.link_of(words, context))))
    if not links:
        return _guessed_links(object_folder, project_folder, files, store)
    return [link if link.device else _with_guessed_device_link(link, store) for link in links]


def _logged_commands(msbuild_log: str) -> Iterator[tuple[str, ...]]:
    for line in msbuild_log.splitlines():
        if _LINK_OPTION.search(line) and (command := command_in(_PROJECT_NUMBER.sub("", line))):
            yield command.words


def _tracked_commands(link_tlog: str) -> Iterator[tuple[str, ...]]:
    for entry in link_tlog.split("^")[1:]:
        _inputs, _, arguments = entry.partition("\n")
        yield ("link.exe", *split_windows(arguments))


def _moves(link_tlog: str, object_folder: str, project_folder: str) -> paths.Moves:
    """The full path of an object shows what Windows called the project's folder."""
    subfolder = re.escape(os.path.relpath(object_folder, project_folder).replace("/", "\\"))
    found = re.search(rf"(?i)[\^|]([A-Z]:[^|\r\n]{{0,400}})\\{subfolder}\\", link_tlog)
    return [paths.FolderMove(found[1] + "\\", project_folder)] if found else []


def _guessed_links(object_folder: str, project_folder: str, files: FilesByFolder, store: Store) -> list[Link]:
    """With no command on record, take the project's objects and every library of its configuration."""
    all_paths = [os.path.join(folder, name) for folder, names in files.items() for name in names]
    objects = [path for path in all_paths if path.endswith(".obj") and paths.is_within(path, object_folder)]
    if not objects:
        return []
    configuration = guess.configuration_of(object_folder)
    libraries = [path for path in all_paths if path.endswith(".lib") and guess.configuration_of(path) == configuration]
    return guess.links_among(map(store.file, objects + libraries), project_folder, store)


def _with_guessed_device_link(link: Link, store: Store) -> Link:
    """The device link takes the same files as the host link, so only its targets are a guess."""
    if not link.host:
        return link
    device_outputs = [one for one in link.host.inputs if one.path.lower().endswith(_DEVICE_OUTPUT)]
    if not device_outputs:
        return link
    other_files = [one.path for one in link.host.inputs if one.path and one not in device_outputs]
    guessed = guess.link_of_files(other_files, link.folder, store)
    inputs = tuple(one._replace(role=Role.DEVICE_OUTPUT) if one in device_outputs else one for one in link.host.inputs)
    return guessed._replace(host=link.host._replace(inputs=inputs), doubts=link.doubts)


def _project_folder(object_folder: str, files: FilesByFolder) -> str:
    """Commands run beside the project file, which by default is two folders above the objects."""
    folder = object_folder
    while folder in files and folder != "/":
        if any(name.endswith(".vcxproj") for name in files[folder]):
            return folder
        folder = os.path.dirname(folder)
    return os.path.dirname(os.path.dirname(object_folder))


def _optional_windows_text(path: str) -> str:
    try:
        return decode(read_bytes(path))
    except LinkScopeError:
        return ""
