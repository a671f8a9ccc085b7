"""Expanding response files: `@file` for most tools, and `--options-file` for NVIDIA's."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence

from linkscope.builds.commands.context import LARGEST_RESPONSE_FILE, Context
from linkscope.builds.commands.errors import MissingResponseFileError, RefusedError
from linkscope.builds.commands.words import split_windows
from linkscope.errors import LinkScopeError
from linkscope.store.small_files import MEBIBYTE, UnreadableError, decode

MOST_RESPONSE_FILES = 1000
DEEPEST_RESPONSE_FILE = 15

# Given a word and the words after it, gives the response files that the word names. It may take the next word.
FilesNamedBy = Callable[[str, Iterator[str]], list[str]]


def at_file(word: str, _rest: Iterator[str]) -> list[str]:
    if word.startswith("@") and word != "@":
        return [word.removeprefix("@")]
    return []


class ResponseFiles:
    """Expands the response files of one command, within limits that hold for all of them together."""

    def __init__(
        self,
        context: Context,
        split: Callable[[str], list[str]],
        files_named_by: FilesNamedBy = at_file,
        deepest_accepted: int | None = None,  # the tool's own limit, if it is within ours
    ) -> None:
        self._context = context
        self._split = split
        self._files_named_by = files_named_by
        self._deepest_accepted = deepest_accepted
        self._file_count = 0
        self._total_size = 0

    def expand(self, words: Sequence[str], open_files: tuple[str, ...] = ()) -> list[str]:
        expanded: list[str] = []
        rest = iter(words)
        for word in rest:
            names = self._files_named_by(word, rest)
            if not names:
                expanded.append(word)
            for name in names:
                path = self._context.locate(name)
                if path in open_files:
                    raise RefusedError(f"the response file '{name}' includes itself")
                if len(open_files) == self._deepest_accepted:
                    raise RefusedError(f"the response file '{name}' is nested more than {len(open_files)} deep")
                if len(open_files) > DEEPEST_RESPONSE_FILE:
                    raise LinkScopeError(f"{path}: response files nest more than {DEEPEST_RESPONSE_FILE} deep")
                expanded += self.expand(self._read_words(name, path), (*open_files, path))
        return expanded

    def _read_words(self, name: str, path: str) -> list[str]:
        try:
            data = self._context.read(path)
        except UnreadableError as error:
            raise MissingResponseFileError(f"the response file '{name}' cannot be opened ({error})") from error
        self._file_count += 1
        self._total_size += len(data)
        if self._file_count > MOST_RESPONSE_FILES or self._total_size > LARGEST_RESPONSE_FILE:
            limits = f"{MOST_RESPONSE_FILES} files or {LARGEST_RESPONSE_FILE // MEBIBYTE} MiB"
            raise LinkScopeError(f"{path}: the response files of one command exceed {limits}")
        if self._context.windows:
            return split_windows(decode(data))
        if b"\0" in data:
            raise LinkScopeError(f"{path}: not a response file, as it holds NUL bytes (was it saved as UTF-16?)")
        # The real tools take a byte-order mark for a part of the first word, so it stays.
        return self._split(os.fsdecode(data))
