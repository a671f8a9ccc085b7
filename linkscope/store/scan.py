"""A bounded walk over a folder, for the files that could be linked."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator

MOST_ENTRIES = 200_000
LINKABLE_NAME = re.compile(r"(?i)\.(?:o|obj|a|lib|so(?:\.\d+)*)$")

# Compiler probes, and trees that belong to other tools.
_DECOY_FOLDER = re.compile(
    r"\..*|CompilerId\w+|CMakeScratch|CMakeTmp|meson-private|__pycache__|node_modules|site-packages|conda-meta", re.S
)


class Listing:
    """One folder of a walk. Emptying `folders` keeps the walk out of them."""

    def __init__(self, path: str, depth: int) -> None:
        self.path, self.depth = path, depth
        self.files: list[str] = []
        self.folders: list[str] = []


def walk(root: str) -> Iterator[Listing]:
    """Breadth first and in order of names. Links to folders are not followed, so there are no loops."""
    waiting = deque([Listing(root, 0)])
    entries = 0
    while waiting and entries < MOST_ENTRIES:
        listing = waiting.popleft()
        try:
            with os.scandir(listing.path) as found:
                for entry in found:
                    (listing.folders if entry.is_dir(follow_symlinks=False) else listing.files).append(entry.name)
        except OSError:
            continue
        entries += len(listing.files) + len(listing.folders)
        listing.files.sort()
        listing.folders = sorted(name for name in listing.folders if not _DECOY_FOLDER.fullmatch(name))
        yield listing
        waiting += [Listing(os.path.join(listing.path, name), listing.depth + 1) for name in listing.folders]
