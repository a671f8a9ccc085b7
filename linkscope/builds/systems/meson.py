"""What Meson records about a build: where it was, and the release of its CUDA compiler."""

from __future__ import annotations

import json
import os
from typing import Any

from linkscope.builds import paths
from linkscope.builds.systems.build_info import BuildInfo, find_moves
from linkscope.model.links import Toolkit
from linkscope.store.small_files import optional_text
from linkscope.toolchain.installations import Installation, release_in


def read_build_info(root: str) -> BuildInfo | None:
    """None if Meson did not make this build."""
    old_root = _read_value(root, "meson-info.json", "directories", "build")
    if not old_root:
        return None
    source_root = _read_value(root, "meson-info.json", "directories", "source")
    moves = find_moves(old_root, root, source_root, "meson.build")
    release = release_in(_read_value(root, "intro-compilers.json", "host", "cuda", "version"))
    if not release:  # older Meson has it only in its log
        log = optional_text(os.path.join(root, "meson-logs", "meson-log.txt"))
        release = release_in(log, r"\(nvcc (\d{1,2})\.(\d{1,2})")
    installation = Installation(Toolkit(release, "from Meson's records")) if release else None
    return BuildInfo("Meson", paths.rebase(source_root, moves), moves, installation)


def _read_value(root: str, name: str, *keys: str) -> str:
    """The string that `keys` lead to in a file of `meson-info`, or empty."""
    try:
        value: Any = json.loads(optional_text(os.path.join(root, "meson-info", name)))
        for key in keys:
            value = value[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return value if isinstance(value, str) else ""
