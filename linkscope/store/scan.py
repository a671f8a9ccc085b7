"""A bounded walk over a folder, for the files that could be linked."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator

from linkscope.regex import regex
from linkscope.store.small_files import UnreadableError, list_folder, raise_if_machine_trouble

MOST_ENTRIES = 200_000
LINKABLE_NAME = regex(r"(?i)\.(?:o|obj|a|lib|so(?:\.\d+)*)$")

# Hidden folders, compiler probes, and trees that belong to other tools.
_SKIPPED_FOLDER = regex(
    r"\..*|CompilerId\w+|CMakeScratch|CMakeTmp|meson-private|__pycache__|node_modules|site-packages|conda-meta", re.S
)
# Such as build, _build, builddir, build-gpu, cmake-build-debug, out and obj.
_BUILD_FOLDER = regex(r"(?i)(?:.*[-_.])?build(?:s|dir)?(?:[-_.\d].*)?|out|objs?")


class Listing:
    """One folder of a walk. Removing a name from `folders` keeps the walk out of that folder."""

    def __init__(self, path: str, real_path: str, depth: int) -> None:
        self.path = path
        self.real_path = real_path  # with symbolic links resolved
        self.depth = depth
        self.files: list[str] = []
        self.folders: list[str] = []
        self.build_symlinks: list[str] = []  # those of `folders` that are symbolic links
        self.other_symlinks: list[str] = []  # links to folders that the walk does not follow


def walk(root: str) -> Iterator[Listing]:
    """Breadth first and in order of names. No folder is visited twice.

    Clusters often keep `build` on another disk, so a symbolic link with such a name is followed, after all real
    folders. Other links are not, since they could lead anywhere.
    """
    top = Listing(root, os.path.realpath(root), depth=0)
    waiting = deque([top])
    waiting_symlinks: deque[Listing] = deque()
    reached = {top.real_path}
    entry_count = 0
    while (waiting or waiting_symlinks) and entry_count < MOST_ENTRIES:
        if waiting:
            listing = waiting.popleft()
        else:
            listing = waiting_symlinks.popleft()
            if _leads_back(listing.real_path, reached):
                continue
            reached.add(listing.real_path)
        entry_count += _read_entries(listing)
        # A folder counts as reached even if the caller skips it, so that no link leads into it afterwards.
        reached.update(os.path.join(listing.real_path, name) for name in listing.folders)
        yield listing
        for name in listing.folders:
            path = os.path.join(listing.path, name)
            if name in listing.build_symlinks:
                waiting_symlinks.append(Listing(path, os.path.realpath(path), listing.depth + 1))
            else:
                waiting.append(Listing(path, os.path.join(listing.real_path, name), listing.depth + 1))


def names_in(folder: str) -> list[str]:
    """Empty for a folder that is missing or closed to this user."""
    try:
        return list_folder(folder)
    except UnreadableError:
        return []


def _leads_back(target: str, reached: set[str]) -> bool:
    """Whether a link points at a folder of the walk, or at a folder that holds one."""
    prefix = os.path.join(target, "")
    return target in reached or any(folder.startswith(prefix) for folder in reached)


def _read_entries(listing: Listing) -> int:
    """Fill in the names, and return how many the folder has. One that is closed to this user stays empty."""
    try:
        with os.scandir(listing.path) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    listing.folders.append(entry.name)
                elif not entry.is_symlink() or not os.path.isdir(entry.path):
                    listing.files.append(entry.name)
                elif _BUILD_FOLDER.fullmatch(entry.name):
                    listing.folders.append(entry.name)
                    listing.build_symlinks.append(entry.name)
                else:
                    listing.other_symlinks.append(entry.name)
    except OSError as error:
        raise_if_machine_trouble(error)
    count = len(listing.files) + len(listing.folders) + len(listing.other_symlinks)
    listing.files.sort()
    listing.folders = _without_skipped(listing.folders)
    listing.other_symlinks = _without_skipped(listing.other_symlinks)
    return count


def _without_skipped(folders: list[str]) -> list[str]:
    return sorted(name for name in folders if not _SKIPPED_FOLDER.fullmatch(name))
