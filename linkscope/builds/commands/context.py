"""What a command line needs around it to be understood: its folder, environment and response files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from linkscope.builds import paths
from linkscope.builds.commands.words import split_windows
from linkscope.errors import LinkScopeError
from linkscope.model.links import Input, LibraryFolder, Role, Scope, Standing
from linkscope.store.small_files import MEBIBYTE, UnreadableError, decode, read_bytes
from linkscope.toolchain.installations import Installation

LARGEST_RESPONSE_FILE = 32 * MEBIBYTE
MOST_RESPONSE_FILES = 1000
DEEPEST_RESPONSE_FILE = 15


class NotALinkError(LinkScopeError):
    """A command that does something else."""


class RefusedError(LinkScopeError):
    """The tool itself would reject the line."""


class MissingResponseFileError(RefusedError):
    """A refusal only if the command is about to run: a build may yet write the file."""


def read_response_file(path: str) -> bytes:
    return read_bytes(path, LARGEST_RESPONSE_FILE)


class Context(NamedTuple):
    folder: str
    standing: Standing = Standing.PASTED
    environment: Mapping[str, str] = os.environ
    moves: paths.Moves = ()
    installation: Installation | None = None  # from the build's records
    windows: bool = False
    read: Callable[[str], bytes] = read_response_file  # Ninja and `record` keep files that are gone from the disk

    def locate(self, spelling: str) -> str:
        if self.windows:
            return paths.locate_from_windows(spelling, self.folder, self.moves)
        return paths.locate(spelling, self.folder, self.moves)

    def file(self, spelling: str, role: Role = Role.USER) -> Input:
        return Input(spelling, self.locate(spelling), role)

    def folders(self, spellings: Iterable[str], scope: Scope = Scope.LINE) -> tuple[LibraryFolder, ...]:
        return tuple(LibraryFolder(spelling, self.locate(spelling), scope) for spelling in spellings if spelling)

    def environment_folders(self) -> tuple[LibraryFolder, ...]:
        return self.folders(self.environment.get("LIBRARY_PATH", "").split(":"), Scope.ENVIRONMENT)


class ResponseFiles:
    """Expands the response files of one command, within limits that hold for all of them together."""

    def __init__(self, context: Context, split: Callable[[str], list[str]]) -> None:
        self.context = context
        self.split = split
        self.count = self.size = 0

    def expand(
        self, words: Sequence[str], names_in: Callable[[str, Iterator[str]], list[str]], parents: tuple[str, ...] = ()
    ) -> list[str]:
        """`names_in` gives the files that a word names, and may take the next word to do so."""
        expanded: list[str] = []
        rest = iter(words)
        for word in rest:
            names = names_in(word, rest)
            if not names:
                expanded.append(word)
            for name in names:
                path = self.context.locate(name)
                if path in parents:
                    raise RefusedError(f"the response file '{name}' includes itself")
                if len(parents) > DEEPEST_RESPONSE_FILE:
                    raise LinkScopeError(f"{path}: response files nest more than {DEEPEST_RESPONSE_FILE} deep")
                expanded += self.expand(self._words(name, path), names_in, (*parents, path))
        return expanded

    def _words(self, name: str, path: str) -> list[str]:
        try:
            data = self.context.read(path)
        except UnreadableError as error:
            raise MissingResponseFileError(f"the response file '{name}' cannot be opened ({error})") from error
        self.count += 1
        self.size += len(data)
        if self.count > MOST_RESPONSE_FILES or self.size > LARGEST_RESPONSE_FILE:
            limits = f"{MOST_RESPONSE_FILES} files or {LARGEST_RESPONSE_FILE // MEBIBYTE} MiB"
            raise LinkScopeError(f"{path}: the response files of one command exceed {limits}")
        if self.context.windows:
            return split_windows(decode(data))
        if b"\0" in data:
            raise LinkScopeError(f"{path}: not a response file, as it holds NUL bytes (was it saved as UTF-16?)")
        # The real tools take a byte-order mark for a part of the first word, so it stays.
        return self.split(os.fsdecode(data))


def at_file(word: str, _rest: Iterator[str]) -> list[str]:
    return [word[1:]] if word.startswith("@") and len(word) > 1 else []


def not_understood(word: str) -> str:
    return f"'{word}' on the link line is not understood"
