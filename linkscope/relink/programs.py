"""Which programs may be run: those that the user has typed or has on PATH, and none that only a build names."""

from __future__ import annotations

import os
from typing import NamedTuple

from linkscope.builds.commands.tools import tool_named
from linkscope.errors import LinkScopeError
from linkscope.model.links import LineSource, Link
from linkscope.toolchain import installations, programs
from linkscope.toolchain.installations import Installation


class Programs(NamedTuple):
    link: Link  # before any edit
    is_typed: bool  # its command came from our own command line

    def installation(self) -> Installation:
        """The nvcc of a pasted command, or else the one on PATH."""
        nvcc = self.link.toolkit.nvcc
        if self.link.line_source is LineSource.PASTED and nvcc and os.access(nvcc, os.X_OK):
            installation = installations.ask(nvcc, "")
        else:
            installation = installations.users_installation()
        if not installation.toolkit.nvcc:
            raise LinkScopeError("there is no nvcc on PATH, and so no nvlink to ask")
        return installation

    def trusted(self, spelling: str) -> str:
        """The path by which to run a program that the line names."""
        path = os.path.join(self.link.folder, spelling)
        if self.is_typed and "/" in spelling:
            return path
        name = os.path.basename(spelling)
        for folder in os.environ.get("PATH", "").split(os.pathsep):
            found = programs.on_path(name, folder)
            if found and (spelling == name or os.path.realpath(found) == os.path.realpath(path)):
                return found
        raise LinkScopeError(f"{spelling} is not on PATH, and a program that only a build names is never run")

    def host_compiler(self, ccbin: str) -> str:
        """nvcc's -ccbin names a compiler, or the folder of gcc."""
        is_folder = os.path.isdir(os.path.join(self.link.folder, ccbin))
        compiler = os.path.join(ccbin, "g++") if is_folder else ccbin
        if not tool_named(compiler):
            raise LinkScopeError(f"{ccbin} is not known as a compiler")
        return self.trusted(compiler)
