"""Where the packing machine's paths go in a pack, so that its manifest names none of them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any

from linkscope.builds.paths import file_name, is_within
from linkscope.link.edits import Edit
from linkscope.link.files import DEVICE_RUNTIME
from linkscope.model.links import DeviceLink, HostLink, LibraryFolder, Link, Scope
from linkscope.packs.records import fingerprint

_ABSOLUTE = re.compile(r"/|[A-Za-z]:[\\/]|\\\\")
# One slash alone is a Windows option.
_PATH_IN_TEXT = re.compile(
    r"""(^|[\s,;:='"@(]|(?<![\w/.-])-[A-Za-z]+)(/[^\s,;:'"/]+/[^\s,;:'"]*|[A-Za-z]:[\\/][^,;'"]*)"""
)
_EDIT_PUNCTUATION = re.compile(r"(:before:|:after:|[:@#])")
_SHELVES = {Scope.TOOLKIT: "toolkit", Scope.SYSTEM: "system"}


class Places:
    """The source and build trees keep their shape. Any other folder becomes one folder under `other/` or the like."""

    def __init__(self, link: Link, folders: Iterable[LibraryFolder]) -> None:
        self._link = link
        self._trees: dict[str, str] = {}
        roots = {link.folder: "work", link.records.root or link.folder: "build"}
        roots.setdefault(link.records.source_root or link.folder, "source")
        for root in sorted(roots, key=len):
            if not self.is_own(root):
                self._trees[root] = roots[root]
        self._folders: dict[str, str] = {}
        for folder in sorted(folders, key=lambda folder: folder.scope is Scope.LINE):
            self.of_folder(folder.path, _SHELVES.get(folder.scope, "other"))
        self._spellings: dict[str, str] = {}
        for line in link.lines:
            for folder in line.folders:
                self._respell(folder.spelling, folder.path, self.of_folder(folder.path))
            for given in line.inputs:
                self._respell(given.spelling, given.path, self.of(given.path))

    def is_own(self, path: str) -> bool:
        return any(is_within(path, root) for root in self._trees)

    def of_folder(self, path: str, shelf: str = "other") -> str:
        path = os.path.normpath(path)
        for root, name in self._trees.items():
            if is_within(path, root):
                return name + path[len(root) :]
        if path not in self._folders:
            # nvlink treats any archive with this word in its path as the device runtime.
            mark = f"-{DEVICE_RUNTIME}" if DEVICE_RUNTIME in path else ""
            count = sum(place.startswith(shelf) for place in self._folders.values())
            self._folders[path] = f"{shelf}/{count + 1}{mark}"
        return self._folders[path]

    def of(self, path: str) -> str:
        folder, name = os.path.split(os.path.normpath(path))
        return path and f"{self.of_folder(folder)}/{name}".rstrip("/")

    def _respell(self, spelling: str, path: str, place: str) -> None:
        """A relative spelling stays, and so the linker's messages do too."""
        short = self.from_link_folder(place) if self.is_own(path) else place
        self._spellings[spelling] = short if _ABSOLUTE.match(spelling) else spelling

    def from_link_folder(self, place: str) -> str:
        return os.path.relpath("/" + place, "/" + self.of_folder(self._link.folder))

    def origins(self) -> dict[str, str]:
        origins = {**self._trees, **self._folders}
        origins.update({old: self.of_folder(new) for old, new in getattr(self._link.records, "moves", ())})
        return {fingerprint(folder): place for folder, place in origins.items()}

    def text(self, text: str) -> str:
        """A word of a command or a message, in which paths are only there to be read."""
        for prefix in ("", "-L"):
            if text.startswith(prefix) and text[len(prefix) :] in self._spellings:
                return prefix + self._spellings[text[len(prefix) :]]
        for root, name in self._trees.items():
            text = text.replace(root + "/", self.from_link_folder(name) + "/")
        return _PATH_IN_TEXT.sub(lambda found: found[1] + ".../" + file_name(found[2].rstrip("/\\")), text)

    def edit(self, edit: Edit, added: str) -> Edit:
        """`added` is the file that the edit adds, if it does."""
        if added:
            return edit._replace(argument=self.from_link_folder(self.of(added)))
        return edit._replace(argument="".join(map(self._input_name, _EDIT_PUNCTUATION.split(edit.argument))))

    def _input_name(self, text: str) -> str:
        if text in self._spellings:
            return self._spellings[text]
        for path in (os.path.join(self._link.folder, text), os.path.abspath(text)):
            if "/" in text and os.path.isfile(path):
                return self.from_link_folder(self.of(path))
        return text

    def link(self) -> Link:
        """Without its records, which are packed as the answers that they give."""
        link = self._link
        return link._replace(
            name=self.text(link.name),
            folder=self.of_folder(link.folder),
            device=link.device and link.device._replace(**self._line(link.device)),
            host=link.host and link.host._replace(**self._line(link.host)),
            toolkit=link.toolkit._replace(nvcc=""),
            origin=self.text(link.origin),
            refusal=self.text(link.refusal),
            doubts=tuple(map(self.text, link.doubts)),
            records=Link._field_defaults["records"],
        )

    def _line(self, line: DeviceLink | HostLink) -> dict[str, Any]:
        spelled = self._spellings
        return {
            "inputs": [
                given._replace(spelling=spelled[given.spelling], path=self.of(given.path)) for given in line.inputs
            ],
            "folders": [
                folder._replace(spelling=spelled[folder.spelling], path=self.of_folder(folder.path))
                for folder in line.folders
            ],
            "output": self.of(line.output),
            "command": [*map(file_name, line.command[:1]), *map(self.text, line.command[1:])],
        }
