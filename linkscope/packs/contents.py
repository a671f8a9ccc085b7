"""Which files a pack needs, and what it keeps of the libraries that it leaves out."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from linkscope.builds.paths import is_within
from linkscope.errors import FormatError
from linkscope.formats.facts import HostSymbols, Image
from linkscope.link import images
from linkscope.link.files import DEVICE_RUNTIME, Files, Found, is_foreign
from linkscope.link.host_references import SYSTEM_LIBRARIES
from linkscope.link.model import Kind
from linkscope.link.result import Result
from linkscope.model.links import Input, Link, Role, Scope
from linkscope.packs.facts import FileFacts, ImageFacts, UnitFacts
from linkscope.store.store import File, Unit

# NVIDIA's libraries are left out wherever they are installed.
_NVIDIA_LIBRARY = re.compile(
    r"(?:lib)?(?:cudadevrt|cudart|culibos|cu(?:blas|fft|file|filt|rand|solver|sparse|dnn|dss|tensor|pti)|nccl|npp"
    r"|nv(?:shmem|rtc|JitLink|jpeg|ptxcompiler|fatbin|vm))(?:Lt|Mp|Mg|w|[a-z]*_static\w*|_device|_host)?\.(?:a|lib)"
)
_CUDA_SYMBOL = ("__cuda", "__fatbinwrap")


class Contents:
    """`results` are the states of the link that the pack has to reproduce."""

    def __init__(self, results: Sequence[Result], files: Files) -> None:
        self.held: dict[str, File] = {}
        self.described: dict[str, File] = {}
        self._results, self._files = results, files
        links = [result.link for result in results]
        self.folders = list(dict.fromkeys(folder for link in links for line in link.lines for folder in line.folders))
        self._foreign_folders = {
            os.path.realpath(folder.path) for folder in self.folders if folder.scope in (Scope.TOOLKIT, Scope.SYSTEM)
        }
        for link in links:
            for given, found in self._reachable(link):
                self._take(given, found)
        self._take_products(links[0])
        self._mentions = self._count_mentions()
        modules = (module for unit in _units(self.held.values()) for module in unit.outline.modules)
        self._built_targets = sorted({image.target for module in modules for image in module})
        system = [folder for folder in self.folders if folder.scope is Scope.SYSTEM]
        if any(link.host for link in links):
            self.described.update((found.file.path, found.file) for found in files.search(SYSTEM_LIBRARIES, system))

    def _reachable(self, link: Link) -> Iterator[tuple[Input, Found]]:
        """All that a search could come upon, since a what-if can put a library on the other line too."""
        inputs = (given for line in link.lines for given in line.inputs)
        for given in dict.fromkeys((*inputs, Input(f"-l{DEVICE_RUNTIME}"))):
            if name := given.library:
                names = [name[1:]] if name.startswith(":") else [f"lib{name}.a", f"lib{name}.so", f"{name}.lib"]
                yield from ((given, found) for found in self._files.search(names, self.folders))
            elif given.role not in (Role.DEVICE_OUTPUT, Role.SOURCE):
                yield given, self._files.named(given)

    def _take(self, given: Input, found: Found) -> None:
        file = found.file
        if file.kind == "missing" or file.path in self.held or file.path in self.described:
            return
        is_empty_archive = file.is_archive and not file.units and not file.error
        if not is_empty_archive and (not file.stamp or self._is_left_out(given, found)):
            self.described[file.path] = file
            return
        self.held[file.path] = file
        for unit in file.units if file.kind == "thin" else ():
            # nvlink looks for a thin archive's members in the folder where it runs.
            for path in (unit.path, os.path.join(self._results[0].link.folder, unit.member)):
                self._take_path(os.path.normpath(path))

    def _take_path(self, path: str) -> None:
        self._take(Input(path, path), Found(path, self._files.store.file(path)))

    def _is_left_out(self, given: Input, found: Found) -> bool:
        file = found.file
        is_shared = not file.is_archive and any(unit.outline.format == "shared" for unit in file.units)
        if is_shared or file.path in self._files.store.stand_ins:
            return True
        real_path = os.path.realpath(file.path)
        is_installed = any(is_within(real_path, folder) for folder in self._foreign_folders)
        return is_installed or is_foreign(given, found) or bool(_NVIDIA_LIBRARY.fullmatch(os.path.basename(real_path)))

    def _take_products(self, link: Link) -> None:
        """Those that define what the link lacks, and in turn what they lack."""
        lacking = {fault.symbol for result in self._results for fault in result.faults if fault.kind is Kind.UNDEFINED}
        outputs = {line.output for line in link.lines}
        others = {path for path in link.records.products() if path not in outputs} - {*self.held, *self.described}
        offered = {path: self._symbols(self._files.store.file(path).units)[0] for path in sorted(others)}
        defined, needed = self._symbols(_units(self.held.values()))
        defined |= self._symbols(_units(self.described.values()))[0]
        while wanted := [path for path, names in offered.items() if names & (lacking | (needed - defined))]:
            for path in wanted:
                del offered[path]
                self._take_path(path)
                needed |= self._symbols(self._files.store.file(path).units)[1]

    def _symbols(self, units: Iterable[Unit]) -> tuple[set[str], set[str]]:
        """The names that these define and those that they need, on the host or the device."""
        defined: set[str] = set()
        needed: set[str] = set()
        for unit in units:
            with suppress(FormatError):
                host = unit.host_symbols()
                defined.update(host.strong, host.weak, host.comdat)
                needed.update(name for name in host.undefined if not name.startswith(_CUDA_SYMBOL))
                for image in self._linked_images(unit):
                    for name, symbol in unit.code(image).symbols.items():
                        (defined if symbol.defined else needed).add(name)
        return defined, needed

    def _linked_images(self, unit: Unit) -> list[Image]:
        choices = [(target, result.rules) for result in self._results for target in result.targets]
        chosen = (images.choose(module, *choice) for module in unit.outline.modules for choice in choices)
        return list(dict.fromkeys(filter(None, chosen)))

    def _count_mentions(self) -> Counter[str]:
        """A host symbol of a library matters only if something else mentions it too."""
        mentions = Counter(
            {name: 2 for result in self._results if result.link.host for name in result.link.host.wanted}
        )
        mentions["main"] = 2
        for weight, files in ((2, self.held), (1, self.described)):
            for unit in _units(files.values()):
                with suppress(FormatError):
                    host = unit.host_symbols()
                    mentions.update(dict.fromkeys((*host.strong, *host.weak, *host.comdat, *host.undefined), weight))
        return mentions

    def facts(self, file: File) -> FileFacts:
        kind = "archive" if file.is_archive else file.kind
        return FileFacts(kind, [self._unit_facts(unit) for unit in file.units], file.error)

    def _unit_facts(self, unit: Unit) -> UnitFacts:
        def relevant(names: Sequence[str]) -> list[str]:
            return [name for name in names if self._mentions[name] > 1 or name.startswith(_CUDA_SYMBOL)]

        facts = UnitFacts(unit.outline, unit.member, unit.error)
        try:
            host = unit.host_symbols()
            strong, weak, comdat, undefined = map(relevant, (host.strong, host.weak, host.comdat, host.undefined))
            symbols = HostSymbols(strong, weak, comdat, undefined, host.hidden, needed=host.needed)
            return facts._replace(host=symbols, images=[_image_facts(unit, image) for image in self._images_of(unit)])
        except FormatError as error:
            return facts._replace(error=unit.error or str(error))

    def _images_of(self, unit: Unit) -> list[Image]:
        """Those for the link's targets, and for the other targets that its own objects could be linked for."""
        rules, modules = self._results[0].rules, unit.outline.modules
        others = (images.choose(module, target, rules) for module in modules for target in self._built_targets)
        return list(dict.fromkeys((*self._linked_images(unit), *filter(None, others))))


def _image_facts(unit: Unit, image: Image) -> ImageFacts:
    detail = unit.detail(image)
    return ImageFacts(image, unit.code(image)._replace(options=""), detail.uses, detail.literals)


def _units(files: Iterable[File]) -> Iterator[Unit]:
    return (unit for file in files for unit in file.units)
