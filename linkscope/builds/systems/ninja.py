"""Builds that Ninja runs, whether CMake, Meson or PyTorch wrote the manifest."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property

from linkscope.builds.commands import scripts
from linkscope.builds.commands.context import Context, read_response_file
from linkscope.builds.commands.parse import unreadable_link
from linkscope.builds.pairing import inputs_of, paired
from linkscope.builds.systems import cmake, ninja_logs
from linkscope.builds.systems.ninja_file import Edge, Manifest
from linkscope.builds.systems.records import FolderRecords, Product
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link, Standing

MANIFEST = "build.ninja"

_COMPILES = re.compile(r" (?:-c|-dc|/c) \$\{?in\b")
_CONFIGURATION = re.compile(r"build-(.+)\.ninja")


def read_links(root: str, names: list[str]) -> list[Link]:
    """`names` are the files in `root`. Of several configurations, those count that have been built."""
    setup = _setup(root, names)
    configurations = [found[1] for found in map(_CONFIGURATION.fullmatch, names) if found]
    if setup.system != "CMake" or not configurations:
        return _read_manifest(os.path.join(root, MANIFEST), setup)
    described = {}
    for name in configurations:
        # Each configuration's manifest also has the device links of all the others.
        foreign = tuple(f".dir/{other}/" for other in configurations if other != name)
        links = _read_manifest(os.path.join(root, f"build-{name}.ninja"), setup)
        described[name] = [link for link in links if link.host or not any(map(_output(link).__contains__, foreign))]
    built = [name for name, links in described.items() if any(os.path.exists(path) for path in _objects(links))]
    if len(built) > 1:
        return [link._replace(name=f"{link.name}:{name}") for name in built for link in described[name]]
    return described[(built or configurations)[0]]


def _output(link: Link) -> str:
    return link.device.output if link.device else ""


def _objects(links: list[Link]) -> Iterator[str]:
    inputs = (one for link in links for one in inputs_of(link))
    return (one.path for one in inputs if cmake.target_in(one.spelling))


def _setup(root: str, names: list[str]) -> cmake.Setup:
    if cmake.CACHE in names:
        return cmake.read_setup(root)
    from linkscope.builds.systems import meson

    return meson.read_setup(root) or cmake.Setup("")


def _read_manifest(path: str, setup: cmake.Setup) -> list[Link]:
    manifest = Manifest(path)
    if not setup.system:
        setup = setup._replace(moves=_moves_by_outputs(manifest))
    context = Context(manifest.root, Standing.DISCOVERED, scripts.build_environment(), setup.moves, setup.installation)
    records = NinjaRecords(setup, context, manifest.edges)
    links = []
    for edge in manifest.edges:
        if "command" in edge.rule and not _COMPILES.search(edge.rule["command"]):
            links += [link._replace(name=_cmake_target(edge) or link.name) for link in _edge_links(edge, context)]
    origin = f"{setup.system}, Ninja" if setup.system else "Ninja"
    return [link._replace(origin=origin, records=records) for link in paired(links)]


def _moves_by_outputs(manifest: Manifest) -> list[tuple[str, str]]:
    """PyTorch writes absolute paths and no note of its folder, but the outputs lie in that folder."""
    own_name = f"/{os.path.basename(manifest.root)}/"
    outputs = [output for edge in manifest.edges[:1] for output in edge.outputs if output.startswith("/")]
    return [(output.partition(own_name)[0] + own_name[:-1], manifest.root) for output in outputs if own_name in output]


def _edge_links(edge: Edge, context: Context) -> list[Link]:
    def read(path: str) -> bytes:
        # Ninja deletes its response file after a success, and one that a failure left may be out of date.
        is_own = edge.value("rspfile") and path == context.locate(edge.value("rspfile"))
        return os.fsencode(edge.value("rspfile_content")) if is_own else read_response_file(path)

    try:
        return scripts.links_in(edge.value("command"), context._replace(read=read))
    except LinkScopeError as error:
        return [unreadable_link(MANIFEST, context.folder, str(error))]


def _cmake_target(edge: Edge) -> str:
    return cmake.target_in(edge.value("OBJECT_DIR")) or cmake.target_in(" ".join(edge.outputs[:1]))


def _target(edge: Edge, output: str) -> str:
    """Meson keeps the objects of a target in `<its file>.p`."""
    folders = [part[:-2] for part in output.split("/") if part.endswith(".p")]
    return _cmake_target(edge) or (folders[0] if folders else os.path.basename(output))


class NinjaRecords(FolderRecords):
    def __init__(self, setup: cmake.Setup, context: Context, edges: list[Edge]) -> None:
        super().__init__(context.folder, setup.system or "Ninja", setup.source_root, setup.moves)
        self.context = context
        self.edges = edges

    @cached_property
    def _makers(self) -> dict[str, tuple[str, Edge]]:
        """For each output, how the manifest spells it and the edge that makes it."""
        real = (edge for edge in self.edges if edge.rule)
        return {self.context.locate(output): (output, edge) for edge in real for output in edge.outputs}

    @cached_property
    def described(self) -> dict[str, Product]:
        products = {}
        for path, (output, edge) in self._makers.items():
            inputs = tuple(map(self.context.locate, edge.inputs))
            if _COMPILES.search(edge.rule.get("command", "")):
                products[path] = Product(_target(edge, output), source=inputs[0] if inputs else "")
            elif not path.endswith((".o", ".cubin", ".h")):
                products[path] = Product(_target(edge, output), members=inputs if path.endswith(".a") else ())
        return products

    @cached_property
    def _dependency_log(self) -> ninja_logs.DependencyLog:
        return ninja_logs.DependencyLog.of(self.root)

    @cached_property
    def _seconds(self) -> dict[str, float]:
        return ninja_logs.build_seconds(self.root)

    def _spelling(self, path: str) -> str:
        return self._makers[path][0] if path in self._makers else path

    def prerequisites(self, object_path: str) -> tuple[str, ...]:
        if object_path not in self._prerequisites and (
            names := self._dependency_log.inputs(self._spelling(object_path))
        ):
            self._prerequisites[object_path] = tuple(dict.fromkeys(map(self.context.locate, names)))
        return super().prerequisites(object_path)

    def seconds_to_build(self, object_path: str) -> float | None:
        return self._seconds.get(self._spelling(object_path))

    def library_graph(self) -> dict[str, tuple[str, ...]]:
        graph: dict[str, tuple[str, ...]] = {}
        for path, product in self.described.items():
            edge = self._makers[path][1]
            if product.source:
                graph.setdefault(product.target, ())
            elif any(self.described.get(self.context.locate(name), Product()).source for name in edge.inputs):
                needed = (self.target_of(self.context.locate(name)) for name in edge.dependencies)
                graph[product.target] = tuple(dict.fromkeys(name for name in needed if name and name != product.target))
        return graph
