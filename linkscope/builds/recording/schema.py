"""The layout of `.linkscope/links.json`. The field names here are the file's keys, so renaming one breaks old files.

Any bytes can be in a path, and Python holds those that are not UTF-8 as lone surrogates. msgspec's JSON codec refuses
them, so the text is read and written with `json`, and msgspec checks the result.
"""

from __future__ import annotations

import os

import msgspec

VERSION = 1


class StoredVersion(msgspec.Struct):
    """What every version of the file has."""

    version: int


class StoredCommand(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    folder: str
    words: list[str]
    environment: dict[str, str]
    response_files: dict[str, str]
    output: str
    root: str = ""  # only if it differs from the recording's, because the project has moved since

    def __post_init__(self) -> None:
        paths = [self.folder, self.output, self.root, *self.response_files]
        _check_for_system([*paths, *self.words, *self.environment.values(), *self.response_files.values()])


class StoredRecording(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    root: str
    links: list[StoredCommand]

    def __post_init__(self) -> None:
        _check_for_system([self.root])


def _check_for_system(strings: list[str]) -> None:
    """JSON can hold strings that no command line can. `fsencode` refuses a surrogate that stands for no byte."""
    if b"\0" in os.fsencode("".join(strings)):
        raise ValueError("a string holds a NUL")
