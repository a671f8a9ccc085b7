"""A build's records, as far as they concern the files in a pack."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from linkscope.model.links import Records
from linkscope.packs.json_fields import Reader, listed, optional, plain, record, table, text


class FileRecord(NamedTuple):
    source: str = ""
    headers: tuple[str, ...] = ()
    seconds: float | None = None
    objects: tuple[str, ...] = ()
    target: str = ""


class Answers(NamedTuple):
    system: str = ""
    root: str = ""
    source_root: str = ""
    files: Mapping[str, FileRecord] = {}
    graph: Mapping[str, tuple[str, ...]] = {}
    products: tuple[str, ...] = ()
    origins: Mapping[str, str] = {}  # from the fingerprint of where a folder was, to where it is


def fingerprint(folder: str) -> str:
    """Debug information names the packing machine's folders. This recognises one without spelling it out."""
    return hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


class PackRecords(Records):
    def __init__(self, data: Any, path: Reader[str]) -> None:
        paths = listed(path)
        file = record(FileRecord, source=path, headers=paths, objects=paths, seconds=optional(plain(float)))
        self._answers = answers = record(
            Answers,
            root=path,
            source_root=path,
            files=lambda files: {path(place): item for place, item in table(file)(files).items()},
            graph=table(listed(text)),
            products=paths,
            origins=table(path),
        )(data)
        self.system, self.root, self.source_root = answers.system, answers.root, answers.source_root

    def source_of(self, object_path: str) -> str | None:
        return self._about(object_path).source or None

    def headers_of(self, object_path: str) -> tuple[str, ...]:
        return self._about(object_path).headers

    def seconds_to_build(self, object_path: str) -> float | None:
        return self._about(object_path).seconds

    def objects_in(self, archive_path: str) -> tuple[str, ...]:
        return self._about(archive_path).objects

    def target_of(self, path: str) -> str | None:
        return self._about(path).target or None

    def library_graph(self) -> dict[str, tuple[str, ...]]:
        return dict(self._answers.graph)

    def products(self) -> tuple[str, ...]:
        return self._answers.products

    def local_path(self, recorded: str) -> str:
        folder = path = os.path.normpath(recorded)
        while folder != (folder := os.path.dirname(folder)):
            if here := self._answers.origins.get(fingerprint(folder)):
                return here + path[len(folder) :]
        return recorded

    def _about(self, path: str) -> FileRecord:
        return self._answers.files.get(path, FileRecord())
