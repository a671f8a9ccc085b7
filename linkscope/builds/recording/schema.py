"""The layout of `.linkscope/links.json`. The field names here are the file's keys, so renaming one breaks old files.

Any bytes can be in a path, and Python holds those that are not UTF-8 as lone surrogates. msgspec's JSON codec refuses
them, so the text is read and written with `json`, and msgspec checks the result.
"""

from __future__ import annotations

from typing import Annotated

import msgspec

VERSION = 1

# No NUL, and no surrogate other than the 128 that stand for a byte. The system refuses any other string.
OsString = Annotated[str, msgspec.Meta(pattern="\\A[^\0\ud800-\udc7f\udd00-\udfff]*\\Z")]


class StoredVersion(msgspec.Struct):
    """What every version of the file has."""

    version: int


class StoredCommand(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    folder: OsString
    words: list[OsString]
    environment: dict[OsString, OsString]
    response_files: dict[OsString, OsString]
    output: OsString
    root: OsString = ""  # only if it differs from the recording's, because the project has moved since


class StoredRecording(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    root: OsString
    links: list[StoredCommand]
