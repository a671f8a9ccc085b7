"""Finding programs, and telling which may be run: those that the user has typed, or has on PATH."""

from __future__ import annotations

import os


def on_path(name: str = "nvcc", search_path: str | None = None) -> str:
    """The program's path, or empty. Relative entries of PATH are skipped: they could find one in a build folder."""
    if search_path is None:
        search_path = os.environ.get("PATH", "")
    for folder in search_path.split(os.pathsep):
        path = os.path.join(folder, name)
        if os.path.isabs(folder) and os.access(path, os.X_OK) and not os.path.isdir(path):
            return path
    return ""


def trusted(program: str, search_path: str) -> str:
    """The path on PATH of a program that a build or a log names, or empty if it is not there."""
    name = os.path.basename(program)
    if not name or "\0" in program:
        return ""
    if name == program:
        return on_path(name, search_path)
    real_path = os.path.realpath(program)
    candidates = filter(None, (on_path(name, folder) for folder in search_path.split(os.pathsep)))
    return next((path for path in candidates if os.path.realpath(path) == real_path), "")
