"""A Visual Studio build folder, copied from Windows.

Each project and configuration has a folder of objects. In it, `<project>.log` shows the device link, and
`<project>.tlog/link.command.1.tlog` holds the host link: a line of inputs after `^`, then the arguments.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context
from linkscope.builds.commands.words import split_windows
from linkscope.builds.pairing import latest, paired
from linkscope.builds.systems import guess
from linkscope.builds.systems.records import FolderRecords
from linkscope.errors import LinkScopeError
from linkscope.logs.commands import find_commands
from linkscope.logs.log_text import clean
from linkscope.model.links import Link, Role, Standing
from linkscope.store import scan
from linkscope.store.small_files import decode, read_bytes
from linkscope.store.store import Store

_DEVICE_OUTPUT = ".device-link.obj"


def read_links(root: str, store: Store) -> list[Link]:
    listings = {listing.path: listing.files for listing in scan.walk(root)}
    links = []
    for tracking in (path for path in listings if path.endswith(".tlog")):
        if any(name.lower().startswith("lib.command") for name in listings[tracking]):
            continue
        name = os.path.basename(tracking).removesuffix(".tlog")
        links += [link._replace(name=name) for link in _project_links(tracking, listings, store)]
    records = FolderRecords(root, "Visual Studio")
    return [link._replace(origin="Visual Studio", records=records) for link in links]


def _project_links(tracking: str, listings: dict[str, list[str]], store: Store) -> list[Link]:
    objects = os.path.dirname(tracking)
    folder = _project_folder(objects, listings)
    tracked = _text(os.path.join(tracking, "link.command.1.tlog"))
    context = Context(folder, Standing.DISCOVERED, {}, _moves(tracked, objects, folder), windows=True)
    logs = [os.path.join(objects, name) for name in listings.get(objects, ()) if name.endswith(".log")]
    commands = [command.words for log in logs for command in find_commands(clean(_text(log)))]
    for entry in tracked.split("^")[1:]:
        commands.append(("link.exe", *split_windows(entry.partition("\n")[2])))
    links = paired(latest(link for words in commands if (link := scripts.link_of(words, context))))
    if links:
        return [link if link.device else _with_guessed_device_link(link, store) for link in links]
    configuration = guess.configuration_of(objects)
    paths = [os.path.join(folder, name) for folder, names in listings.items() for name in names]
    own = [path for path in paths if path.endswith(".obj") and path.startswith(objects + "/")]
    libraries = [path for path in paths if path.endswith(".lib") and guess.configuration_of(path) == configuration]
    return guess.links_among(map(store.file, own + libraries), context.folder, store) if own else []


def _moves(tracked: str, objects: str, folder: str) -> list[tuple[str, str]]:
    """The full path of an object shows what Windows called the project's folder."""
    within = re.escape(os.path.relpath(objects, folder).replace("/", "\\"))
    found = re.search(rf"(?i)[\^|]([A-Z]:[^|\r\n]{{0,400}})\\{within}\\", tracked)
    return [(found[1] + "\\", folder)] if found else []


def _with_guessed_device_link(link: Link, store: Store) -> Link:
    """The device link is given what the host link is given, so only its targets are a guess."""
    inputs = link.host.inputs if link.host else ()
    outputs = [one for one in inputs if one.path.lower().endswith(_DEVICE_OUTPUT)]
    if not link.host or not outputs:
        return link
    guessed = guess.link_of_files([one.path for one in inputs if one.path and one not in outputs], link.folder, store)
    inputs = tuple(one._replace(role=Role.DEVICE_OUTPUT) if one in outputs else one for one in inputs)
    return guessed._replace(host=link.host._replace(inputs=inputs), doubts=link.doubts)


def _project_folder(objects: str, listings: dict[str, list[str]]) -> str:
    """Commands run beside the project file, which by default is two folders above the objects."""
    folder = objects
    while folder in listings:
        if any(name.endswith(".vcxproj") for name in listings[folder]):
            return folder
        folder = os.path.dirname(folder) if folder != "/" else ""
    return os.path.dirname(os.path.dirname(objects))


def _text(path: str) -> str:
    with suppress(LinkScopeError):
        return decode(read_bytes(path))
    return ""
