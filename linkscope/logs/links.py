"""The links of a log whose inputs are still at hand."""

from __future__ import annotations

import os
from bisect import bisect

from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context
from linkscope.builds.discover import LogWithoutInputs
from linkscope.builds.pairing import inputs_of, latest, paired
from linkscope.builds.systems.records import FolderRecords
from linkscope.logs.commands import LoggedCommand, find_commands
from linkscope.logs.log_text import read_log, text_of
from linkscope.logs.messages import find_messages
from linkscope.model.links import Link, Role, Standing


def read_links(path: str) -> list[Link]:
    data = read_log(path)
    text = text_of(data)
    beside = os.path.dirname(os.path.realpath(path))
    fallbacks = [beside, os.getcwd(), os.path.join(beside, "build"), os.path.abspath("build")]
    commands = find_commands(text)
    made: set[str] = set()
    at_hand = [_links_at_hand(command, fallbacks, made) for command in commands]
    # A verdict on the links that passed must not stand in for the one that failed.
    starts = [command.position for command in commands]
    failed = {bisect(starts, message.position) - 1 for message in find_messages(text).messages if message.is_error}
    if not any(at_hand) or (failed and not any(index >= 0 and at_hand[index] for index in failed)):
        raise LogWithoutInputs(path, data)
    links = paired(latest(link for links in at_hand for link in links))
    origin = f"from {os.path.basename(path)}"
    return [link._replace(origin=origin, records=FolderRecords(link.folder)) for link in links]


def _links_at_hand(command: LoggedCommand, fallbacks: list[str], made: set[str]) -> list[Link]:
    """`made` gathers the outputs of device links, which a failed build need not have left."""
    named = [os.path.join(base, folder) for folder in command.folders for base in fallbacks[:2]]
    for folder in filter(os.path.isdir, dict.fromkeys(named + fallbacks)):
        context = Context(os.path.realpath(folder), Standing.DISCOVERED, scripts.build_environment())
        if command.is_windows:
            links = list(filter(None, [scripts.link_of(command.words, context)]))
        else:
            links = scripts.links_in(command.script, context)
        inputs = [one for link in links for one in inputs_of(link)]
        needed = {one.path for one in inputs if one.path and one.role is Role.USER} - made
        if needed and all(map(os.path.exists, needed)):
            made.update(link.device.output for link in links if link.device)
            return links
    return []
