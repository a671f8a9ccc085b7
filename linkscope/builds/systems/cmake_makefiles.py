"""CMake's Makefile generators, which write each target's commands to files of their own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from linkscope.builds import paths
from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context
from linkscope.builds.commands.parse import unreadable_link
from linkscope.builds.pairing import paired
from linkscope.builds.systems import cmake
from linkscope.builds.systems.records import FolderRecords, Product
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link, Standing
from linkscope.store.small_files import optional_text, read_text

_DEVICE_OUTPUT = re.compile(r"(?:device|intermediate)_link\.o|dlink\w*\.o")
_DEVICE_RECIPE = re.compile(r"\bnvlink\b|\s(?:-dlink|--device-link)\b")


def read_links(root: str) -> list[Link]:
    setup = cmake.read_setup(root)
    context = Context(root, Standing.DISCOVERED, scripts.build_environment(), setup.moves, setup.installation)
    listed = read_text(os.path.join(root, "CMakeFiles", "TargetDirectories.txt")).splitlines()
    records = MakefileRecords(setup, context, [context.locate(folder) for folder in listed if folder])
    links = []
    for folder in records.target_folders:
        try:
            found = _target_links(folder, context)
        except LinkScopeError as error:
            found = [unreadable_link("", root, str(error))]
        links += [link._replace(name=cmake.target_in(folder)) for link in found]
    return [link._replace(origin="CMake, Makefiles", records=records) for link in paired(links)]


def _target_links(folder: str, context: Context) -> list[Link]:
    device, host = (read_text(path) if os.path.lexists(path) else "" for path in _scripts_of(folder))
    here = _within(folder, context)
    links = scripts.links_in(device, here)
    if not links and os.path.lexists(_scripts_of(folder)[0]):
        raise LinkScopeError(f"{folder}/dlink.txt: holds no link command")
    hosts = scripts.links_in(host, here)
    if not links and _DEVICE_OUTPUT.search(host):
        links = scripts.links_in("\n".join(_device_recipes(optional_text(f"{folder}/build.make"))), context)
    return links + hosts


def _scripts_of(folder: str) -> tuple[str, str]:
    return f"{folder}/dlink.txt", f"{folder}/link.txt"


def _within(target_folder: str, context: Context) -> Context:
    """A target's commands run in the folder that holds its `CMakeFiles`."""
    return context._replace(folder=os.path.dirname(os.path.dirname(target_folder)))


def _device_recipes(makefile: str) -> Iterator[str]:
    """With clang, with FindCUDA and in custom commands, the device link is an ordinary recipe."""
    target = ""
    for line in makefile.split("\n"):
        if not line.startswith("\t"):
            target = line.partition(": ")[0]
        elif _DEVICE_RECIPE.search(line) and "$(CMAKE_COMMAND)" not in line:
            yield line.lstrip("\t@").replace("$@", target).replace("$$", "$")


class MakefileRecords(FolderRecords):
    def __init__(self, setup: cmake.Setup, context: Context, target_folders: list[str]) -> None:
        super().__init__(context.folder, setup.system, setup.source_root, setup.moves)
        self.context = context
        self.target_folders = target_folders

    @cached_property
    def described(self) -> dict[str, Product]:
        products = {}
        for folder in self.target_folders:
            target = cmake.target_in(folder)
            for source, output in re.findall(
                r'"(/[^"\n]*)" "([^"\n]*\.o)"', optional_text(f"{folder}/DependInfo.cmake")
            ):
                products[self.context.locate(output)] = Product(target, self.context.locate(source))
            script = optional_text(_scripts_of(folder)[1])
            for command, here in scripts.commands_in(script, _within(folder, self.context)):
                if made := scripts.archive_made_by(command.words, here):
                    earlier = products.get(made[0], Product()).members
                    products[made[0]] = Product(target, members=(*earlier, *made[1]))
                elif "-o" in command.words[:-1]:
                    products[here.locate(command.words[command.words.index("-o") + 1])] = Product(target)
        return products

    def compile_folder(self, object_path: str, spelled: str) -> str:
        return paths.locate(object_path.rpartition("/CMakeFiles/")[0], self.root)

    def library_graph(self) -> dict[str, tuple[str, ...]]:
        graph: dict[str, tuple[str, ...]] = {}
        makefile = optional_text(os.path.join(self.root, "CMakeFiles", "Makefile2"))
        for line in makefile.split("\n"):
            user, rule, needed = line.partition(".dir/all:")
            if rule and not line.startswith(("\t", "#")):
                name = cmake.target_in(f"{user}.dir")
                graph[name] = (*graph.get(name, ()), *filter(None, [cmake.target_in(needed)]))
        return graph
