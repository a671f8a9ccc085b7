"""What a build remembers beside its link lines, as far as it is the same for every build system."""

from __future__ import annotations

import os
import re
from functools import cached_property
from typing import NamedTuple

from linkscope.builds import paths
from linkscope.model.links import Records
from linkscope.store import scan
from linkscope.store.small_files import optional_text

_MOST_FOLDERS_SCANNED = 2000


class Product(NamedTuple):
    target: str = ""
    source: str = ""  # of an object
    members: tuple[str, ...] = ()  # of an archive


class FolderRecords(Records):
    """By itself it knows only what lies in the folder. A build system adds what its files describe."""

    def __init__(self, root: str, system: str = "", source_root: str = "", moves: paths.Moves = ()) -> None:
        self.root, self.system, self.source_root, self.moves = root, system, source_root, moves
        self._prerequisites: dict[str, tuple[str, ...]] = {}

    @cached_property
    def described(self) -> dict[str, Product]:
        return {}

    def source_of(self, object_path: str) -> str | None:
        return self.described.get(object_path, Product()).source or next(iter(self.prerequisites(object_path)), None)

    def headers_of(self, object_path: str) -> tuple[str, ...]:
        source = self.source_of(object_path)
        return tuple(path for path in self.prerequisites(object_path) if path != source)

    def objects_in(self, archive_path: str) -> tuple[str, ...]:
        return self.described.get(archive_path, Product()).members

    def target_of(self, path: str) -> str | None:
        return self.described.get(path, Product()).target or None

    def products(self) -> tuple[str, ...]:
        return tuple(filter(scan.LINKABLE_NAME.search, self.described)) or self._scanned

    def local_path(self, recorded: str) -> str:
        return paths.rebase(recorded, self.moves)

    def prerequisites(self, object_path: str) -> tuple[str, ...]:
        """The source and then the headers, from the file that the compiler's -MD left beside the object."""
        if object_path not in self._prerequisites:
            text = optional_text(object_path + ".d") or optional_text(os.path.splitext(object_path)[0] + ".d")
            target, *names = _first_rule(text) or [""]
            folder = self.compile_folder(object_path, target)
            located = (paths.locate(name, folder, self.moves) for name in names)
            self._prerequisites[object_path] = tuple(dict.fromkeys(located))
        return self._prerequisites[object_path]

    def compile_folder(self, object_path: str, spelled: str) -> str:
        """How the dependency file spells its object tells where the compiler ran."""
        tail = "/" + os.path.normpath(spelled)
        return object_path.removesuffix(tail) if object_path.endswith(tail) else self.root

    @cached_property
    def _scanned(self) -> tuple[str, ...]:
        listings = zip(range(_MOST_FOLDERS_SCANNED), scan.walk(self.root))
        files = (os.path.join(listing.path, name) for _, listing in listings for name in listing.files)
        return tuple(filter(scan.LINKABLE_NAME.search, files))


def _first_rule(text: str) -> list[str]:
    """The target of a Makefile rule, then its prerequisites."""
    rule = re.sub(r"\\\r?\n", " ", text).lstrip().partition("\n")[0]
    parts = re.split(r":(?:\s|$)", rule, maxsplit=1)
    if len(parts) < 2:
        return []
    names = [parts[0].strip(), *re.findall(r"(?:\\ |\S)+", parts[1])]
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", name) for name in names]
