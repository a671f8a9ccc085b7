"""The record of a build's links, `.linkscope/links.json`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.pairing import paired
from linkscope.builds.paths import Move
from linkscope.builds.recording import RECORD_FOLDER
from linkscope.builds.systems.records import FolderRecords
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link, Standing
from linkscope.store.small_files import read_bytes, write_atomically
from linkscope.toolchain import installations

VERSION = 1


class Entry(NamedTuple):
    """One command as it ran."""

    folder: str
    words: list[str]
    environment: dict[str, str]  # only the variables that change a link
    response_files: dict[str, str]  # by path, since builds delete them
    output: str


def path_in(root: str) -> str:
    return os.path.join(root, RECORD_FOLDER, "links.json")


def save(root: str, entries: Iterable[Entry]) -> None:
    document = {"version": VERSION, "root": root, "links": [entry._asdict() for entry in entries]}
    write_atomically(path_in(root), json.dumps(document, indent=1) + "\n", 0o644)


def load(root: str) -> tuple[str, list[Entry]]:
    """Where the record was made, and its entries."""
    path = path_in(root)
    try:
        document = json.loads(read_bytes(path))
        if (version := document["version"]) != VERSION:
            raise LinkScopeError(f"{path}: the record has version {version}, and this LinkScope reads {VERSION}")
        return _text(document["root"]), [entry_from(fields) for fields in document["links"]]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise LinkScopeError(f"{path}: the record is damaged. Run `linkscope record` again.") from error


def entry_from(fields: dict[str, Any]) -> Entry:
    def texts(name: str) -> dict[str, str]:
        return {key: _text(value) for key, value in fields[name].items()}

    words = [_text(word) for word in fields["words"]]
    return Entry(_text(fields["folder"]), words, texts("environment"), texts("response_files"), _text(fields["output"]))


def _text(value: object) -> str:
    if not isinstance(value, str) or b"\0" in os.fsencode(value):
        raise TypeError(value)
    return value


def read_links(root: str) -> list[Link]:
    if not os.path.lexists(path_in(root)):
        return []
    old_root, entries = load(root)
    records = FolderRecords(root, moves=[Move(old_root, root)] if old_root != root else [])
    links = (_link(entry, records) for entry in entries)
    return [link._replace(origin="recorded", records=records) for link in paired(filter(None, links))]


def _link(entry: Entry, records: FolderRecords) -> Link | None:
    kept = {records.local_path(path): text for path, text in entry.response_files.items()}

    def read(path: str) -> bytes:
        return os.fsencode(kept[path]) if path in kept else read_response_file(path)

    folder = records.local_path(entry.folder)
    is_nvcc = entry.words and os.path.basename(entry.words[0]) == "nvcc"
    installation = installations.judged_by_files(entry.words[0]) if is_nvcc else None
    context = Context(folder, Standing.DISCOVERED, entry.environment, records.moves, installation, read=read)
    return scripts.link_of(entry.words, context)
