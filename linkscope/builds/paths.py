"""From a path as a build spelled it to the file on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from linkscope.regex import regex
from linkscope.store import scan

_DRIVE = regex(r"[A-Za-z]:[\\/]")
_MOST_PARTS_IN_TAIL = 32


class FolderMove(NamedTuple):
    """Where a folder was when the build ran, and where it is now."""

    old: str
    new: str


Moves = Sequence[FolderMove]  # the first that fits a path counts

_real_folder = lru_cache(maxsize=1024)(os.path.realpath)


def locate(spelling: str, folder: str, moves: Moves = ()) -> str:
    """The absolute path of a file that a command names when it runs in `folder`."""
    path = os.path.join(folder, rebase(spelling, moves)).replace("\0", "\N{REPLACEMENT CHARACTER}")
    head, parent, tail = path.rpartition("/../")
    if parent:
        # `link/..` is the parent of what the link points to, which normpath alone would get wrong.
        path = os.path.join(_real_folder(head + parent), tail.lstrip("/"))
    return os.path.normpath(path)


def rebase(path: str, moves: Moves) -> str:
    for move in moves:
        if is_within(path, move.old):
            return move.new + path[len(move.old) :]
    return path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def is_windows_path(spelling: str) -> bool:
    return "\\" in spelling or bool(_DRIVE.match(spelling))


def file_name(spelling: str) -> str:
    """The last part of a Unix or Windows path."""
    return spelling.replace("\\", "/").rpartition("/")[2]


def locate_from_windows(spelling: str, folder: str, moves: Moves = ()) -> str:
    """Like `locate`, for a build that was copied from Windows. `moves` may say what Windows called `folder`."""
    import ntpath

    parts = [part for part in re.split(r"[\\/]", spelling.replace("\0", "")) if part]
    if _DRIVE.match(spelling):
        for move in moves:
            if _drive_of(spelling) == _drive_of(move.old):
                return _join_ignoring_case(move.new, ntpath.relpath(spelling, move.old).split("\\"))
        if found := _longest_existing_tail(folder, parts):
            return found
    return _join_ignoring_case("/" if spelling.startswith("/") else folder, parts)


def _drive_of(path: str) -> str:
    return path.partition(":")[0].lower()


def _longest_existing_tail(folder: str, parts: Sequence[str]) -> str | None:
    """For C:/code/x64/a.obj, try code/x64/a.obj and then x64/a.obj. The file name alone would prove too little."""
    longest = min(len(parts) - 1, _MOST_PARTS_IN_TAIL)
    for length in range(longest, 1, -1):
        path = _join_ignoring_case(folder, parts[-length:])
        if os.path.exists(path):
            return path
    return None


def _join_ignoring_case(folder: str, parts: Sequence[str]) -> str:
    """The parts that do not exist are put in lower case, so that two spellings of them give one path."""
    for index, part in enumerate(parts):
        name = _name_on_disk(folder, part)
        if name is None:
            missing = "/".join(parts[index:]).lower()
            return os.path.normpath(os.path.join(folder, missing))
        folder = os.path.join(folder, name)
    return os.path.normpath(folder)


def _name_on_disk(folder: str, wanted: str) -> str | None:
    if os.path.exists(os.path.join(folder, wanted)):
        return wanted
    return next((name for name in scan.names_in(folder) if name.lower() == wanted.lower()), None)
