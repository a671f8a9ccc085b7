"""What a build remembers beside its link lines, as far as it is the same for every build system."""

from __future__ import annotations

import os
import re
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from linkscope.builds import paths
from linkscope.model.links import Records
from linkscope.store import scan
from linkscope.store.small_files import optional_text

_MOST_FOLDERS_SCANNED = 2000


class Product(NamedTuple):
    """A file that the build makes."""

    target: str = ""
    source: str = ""  # of an object
    members: tuple[str, ...] = ()  # of an archive


class FolderRecords(Records):
    """By itself it knows only what lies in the folder. A build system's subclass adds what its files describe."""

    def __init__(self, root: str, system: str = "", source_root: str = "", moves: paths.Moves = ()) -> None:
        self.root = root
        self.system = system
        self.source_root = source_root
        self.moves = moves
        self._prerequisites: dict[str, tuple[str, ...]] = {}

    @cached_property
    def products_by_path(self) -> dict[str, Product]:
        return {}

    def product_at(self, path: str) -> Product:
        return self.products_by_path.get(path, Product())

    def source_of(self, object_path: str) -> str | None:
        if source := self.product_at(object_path).source:
            return source
        prerequisites = self._prerequisites_of(object_path)
        return prerequisites[0] if prerequisites else None

    def headers_of(self, object_path: str) -> tuple[str, ...]:
        source = self.source_of(object_path)
        return tuple(path for path in self._prerequisites_of(object_path) if path != source)

    def objects_in(self, archive_path: str) -> tuple[str, ...]:
        return self.product_at(archive_path).members

    def target_of(self, path: str) -> str | None:
        return self.product_at(path).target or None

    def products(self) -> tuple[str, ...]:
        described = tuple(filter(scan.LINKABLE_NAME.search, self.products_by_path))
        return described or self._linkable_files_on_disk

    def local_path(self, recorded: str) -> str:
        return paths.rebase(recorded, self.moves)

    def read_prerequisites(self, object_path: str) -> list[str]:
        """The source and then the headers, from the file that the compiler's -MD left beside the object."""
        text = optional_text(object_path + ".d") or optional_text(os.path.splitext(object_path)[0] + ".d")
        rule = _first_rule(text)
        if not rule:
            return []
        folder = self.compile_folder(object_path, rule.target)
        return [paths.locate(name, folder, self.moves) for name in rule.prerequisites]

    def compile_folder(self, object_path: str, spelling: str) -> str:
        """Where the compiler ran, judged by how its dependency file spells the object."""
        tail = "/" + os.path.normpath(spelling)
        return object_path.removesuffix(tail) if object_path.endswith(tail) else self.root

    def _prerequisites_of(self, object_path: str) -> tuple[str, ...]:
        if object_path not in self._prerequisites:
            self._prerequisites[object_path] = tuple(dict.fromkeys(self.read_prerequisites(object_path)))
        return self._prerequisites[object_path]

    @cached_property
    def _linkable_files_on_disk(self) -> tuple[str, ...]:
        listings = islice(scan.walk(self.root), _MOST_FOLDERS_SCANNED)
        files = (os.path.join(listing.path, name) for listing in listings for name in listing.files)
        return tuple(filter(scan.LINKABLE_NAME.search, files))


class _MakeRule(NamedTuple):
    target: str
    prerequisites: list[str]


def _first_rule(makefile: str) -> _MakeRule | None:
    without_continuations = re.sub(r"\\\r?\n", " ", makefile)
    line = without_continuations.lstrip().partition("\n")[0]
    colon = re.search(r":(?:\s|$)", line)
    if not colon:
        return None
    target = line[: colon.start()].strip()
    prerequisites = re.findall(r"(?:\\ |\S)+", line[colon.end() :])
    return _MakeRule(_unescaped(target), [_unescaped(name) for name in prerequisites])


def _unescaped(name: str) -> str:
    return name.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$")
