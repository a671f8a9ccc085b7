"""What Meson records about a build: where it was, and the release of its CUDA compiler."""

from __future__ import annotations

import json
import os
from typing import Any

from linkscope.builds import paths
from linkscope.builds.systems.cmake import Setup, moves_of
from linkscope.model.links import Toolkit
from linkscope.store.small_files import optional_text
from linkscope.toolchain.installations import Installation, release_in


def read_setup(root: str) -> Setup | None:
    old_root = _fact(root, "meson-info.json", "directories", "build")
    if not old_root:
        return None
    source = _fact(root, "meson-info.json", "directories", "source")
    moves = moves_of(old_root, root, source, "meson.build")
    release = release_in(_fact(root, "intro-compilers.json", "host", "cuda", "version"))
    if not release:  # older Meson tells only its log
        log = optional_text(os.path.join(root, "meson-logs", "meson-log.txt"))
        release = release_in(log, r"\(nvcc (\d{1,2})\.(\d{1,2})")
    installation = Installation(Toolkit(release, "from Meson's records")) if release else None
    return Setup("Meson", paths.rebase(source, moves), moves, installation)


def _fact(root: str, name: str, *keys: str) -> str:
    try:
        value: Any = json.loads(optional_text(os.path.join(root, "meson-info", name)))
        for key in keys:
            value = value[key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return value if isinstance(value, str) else ""
