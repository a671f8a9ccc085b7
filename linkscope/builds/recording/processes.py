"""What /proc says about a running process. A process is named by its id, or by "self"."""

from __future__ import annotations

import os

_START_TIME_FIELD = 19  # of /proc/ID/stat, counted from the state


def program_of(process: str) -> str:
    """Empty if the process belongs to another user."""
    try:
        return os.readlink(f"/proc/{process}/exe")
    except OSError:
        return ""


def folder_of(process: str) -> str:
    return os.readlink(f"/proc/{process}/cwd")


def arguments_of(process: str) -> list[str]:
    _program, *arguments = _read(process, "cmdline").removesuffix("\0").split("\0")
    return arguments


def environment_of(process: str) -> dict[str, str]:
    """The environment that the process was started with, whatever it has set since."""
    assignments = (entry.partition("=") for entry in _read(process, "environ").split("\0"))
    return {name: value for name, equals, value in assignments if equals}


def parent_of(process: str) -> str | None:
    """None for the first process, and for one that /proc hides."""
    try:
        stat = _read(process, "stat")
    except (FileNotFoundError, PermissionError, ProcessLookupError):
        return None
    # The line is `ID (NAME) STATE PARENT ...`, and the name may hold anything.
    _state, parent, *_ = stat.rpartition(")")[2].split()
    return None if parent == "0" else parent


def identity_of(process: str) -> str:
    """Unlike the id alone, it is not used again by a later process."""
    fields_after_name = _read(process, "stat").rpartition(")")[2].split()
    return f"{process}.{fields_after_name[_START_TIME_FIELD]}"


def _read(process: str, name: str) -> str:
    with open(f"/proc/{process}/{name}", "rb") as file:
        return os.fsdecode(file.read())
