"""From a recording to its links."""

from __future__ import annotations

import os

from linkscope.builds import paths
from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.pairing import paired
from linkscope.builds.recording import links_file
from linkscope.builds.recording.links_file import RecordedCommand
from linkscope.builds.systems.records import FolderRecords
from linkscope.model.links import Link, Standing
from linkscope.toolchain import installations


def read_links(root: str) -> list[Link]:
    records_by_old_root: dict[str, FolderRecords] = {}
    links = []
    for command in links_file.load(root):
        moves = command.moves_to(root)
        records = records_by_old_root.setdefault(command.root, FolderRecords(root, moves=moves))
        if link := _link_of(command, moves):
            links.append(link._replace(origin="recorded", records=records))
    return paired(links)


def _link_of(command: RecordedCommand, moves: paths.Moves) -> Link | None:
    response_files = {paths.rebase(path, moves): text for path, text in command.response_files.items()}

    def read(path: str) -> bytes:
        return os.fsencode(response_files[path]) if path in response_files else read_response_file(path)

    program = command.words[0] if command.words else ""
    installation = installations.judged_by_files(program) if os.path.basename(program) == "nvcc" else None
    folder = paths.rebase(command.folder, moves)
    context = Context(folder, Standing.DISCOVERED, command.environment, moves, installation, read=read)
    return scripts.link_of(command.words, context)
