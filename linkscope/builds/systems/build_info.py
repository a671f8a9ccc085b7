"""What a generator such as CMake or Meson records about a build as a whole."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context
from linkscope.builds.paths import FolderMove, Moves
from linkscope.model.links import LineSource
from linkscope.toolchain.host_compilers import HostRuntime
from linkscope.toolchain.installations import Installation


class BuildInfo(NamedTuple):
    generator: str = ""  # "CMake" or "Meson"; empty if it is not known
    source_root: str = ""
    moves: Moves = ()
    installation: Installation | None = None
    host_runtimes: Mapping[str, HostRuntime] = {}  # by the path of the compiler

    def context(self, root: str) -> Context:
        """For the commands that run in the build's top folder."""
        context = Context(root, LineSource.DISCOVERED, scripts.build_environment(), self.moves, self.installation)
        return context._replace(host_runtimes=self.host_runtimes)


def find_moves(old_root: str, root: str, old_source_root: str, project_file: str) -> Moves:
    """The sources count as moved too if `project_file` still lies in the same place relative to the build."""
    if not os.path.isabs(old_root) or old_root == root:
        return ()
    build_move = FolderMove(old_root, root)
    if os.path.isabs(old_source_root):
        source_root = os.path.normpath(os.path.join(root, os.path.relpath(old_source_root, old_root)))
        if source_root != old_source_root and os.path.isfile(os.path.join(source_root, project_file)):
            return (build_move, FolderMove(old_source_root, source_root))
    return (build_move,)
