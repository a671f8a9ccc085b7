"""Telling whether the inputs of a recorded link are still what they were."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from linkscope.builds import paths
from linkscope.builds.recording.schema import Fingerprint
from linkscope.errors import LinkScopeError
from linkscope.formats.archive import THIN_MAGIC
from linkscope.model.links import Link, Role
from linkscope.regex import regex
from linkscope.store import scan
from linkscope.store.small_files import read_head
from linkscope.store.store import Store

_SCRIPT_OPTION = regex(r"(?:-T|--?(?:script|version-script|dynamic-list)=?)(?P<path>.*)")


def take_fingerprint(link: Link, linker_arguments: Sequence[str]) -> Fingerprint:
    """The arguments that the host linker really got show the folders and libraries that its driver added."""
    files, folders, libraries = [], [], []
    for line in link.lines:
        inputs = [given for given in line.inputs if given.role is not Role.DEVICE_OUTPUT]
        files += [given.path for given in inputs if given.path]
        libraries += [given.library for given in inputs if given.library]
        folders += [folder.path for folder in line.folders]
    for word, following in zip(linker_arguments, [*linker_arguments[1:], ""]):
        if word.startswith("-L"):
            folders.append(paths.locate(word.removeprefix("-L") or following, link.folder))
        elif word.startswith("-l"):
            libraries.append(word.removeprefix("-l") or following)
        elif script := _SCRIPT_OPTION.fullmatch(word):
            files.append(paths.locate(script["path"] or following, link.folder))
    files, folders, libraries = (list(dict.fromkeys(names)) for names in (files, folders, libraries))
    files += _members_of_thin_archives([*files, *InputChecker().libraries_in(folders, libraries)])
    return Fingerprint(files, folders, libraries, InputChecker().digest(files, folders, libraries))


def _members_of_thin_archives(files: Sequence[str]) -> list[str]:
    """They can change while their archive does not."""
    members = []
    for path in files:
        with suppress(LinkScopeError):
            if read_head(path, len(THIN_MAGIC)) == THIN_MAGIC:
                members += [unit.path for unit in Store().file(path).units]
    return members


class InputChecker:
    """Asks the disk once about each file and folder, however many links have it."""

    def __init__(self) -> None:
        self._stamps: dict[str, str] = {}
        self._listings: dict[str, frozenset[str]] = {}

    def is_unchanged(self, fingerprint: Fingerprint, moves: paths.Moves) -> bool:
        files = [paths.rebase(path, moves) for path in fingerprint.files]
        folders = [paths.rebase(path, moves) for path in fingerprint.folders]
        return self.digest(files, folders, fingerprint.libraries) == fingerprint.digest

    def digest(self, files: Sequence[str], folders: Sequence[str], libraries: Sequence[str]) -> str:
        """Of sizes and times alone, so that it survives a move of the project."""
        stamps = map(self._stamp, (*files, *self.libraries_in(folders, libraries)))
        return f"{zlib.crc32(' '.join(stamps).encode()):08x}"

    def libraries_in(self, folders: Sequence[str], libraries: Sequence[str]) -> Iterator[str]:
        """Every file that a -l could mean, since a new one may hide the one that was taken."""
        names: set[str] = set()
        for library in libraries:
            names.update((library.removeprefix(":"),) if ":" in library else (f"lib{library}.so", f"lib{library}.a"))
        for folder in folders:
            if folder not in self._listings:
                self._listings[folder] = frozenset(scan.names_in(folder))
            yield from (os.path.join(folder, name) for name in sorted(names & self._listings[folder]))

    def _stamp(self, path: str) -> str:
        if path not in self._stamps:
            try:
                status = os.stat(path)
                self._stamps[path] = f"{status.st_size}:{status.st_mtime_ns}"
            except OSError:
                self._stamps[path] = "missing"
        return self._stamps[path]
