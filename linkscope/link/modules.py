"""Device code as modules, each made once for all what-ifs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from linkscope.formats.facts import Image
from linkscope.link import images
from linkscope.link.files import is_device_runtime
from linkscope.link.index import Index, Survey
from linkscope.link.model import Entry, Module, Rewrite
from linkscope.link.plan import Plan
from linkscope.link.rewrite import rewritten
from linkscope.model.targets import Target
from linkscope.store.workers import ReadJob
from linkscope.toolchain.releases import Release, Rules


class Modules:
    def __init__(self) -> None:
        self.survey = Survey()
        self.indexes: dict[Target, Index] = defaultdict(lambda: Index(self.survey))
        self._seen: dict[tuple[Target, ...], set[Entry]] = {}
        self._images: dict[tuple[Entry, Target, Release], Image | None] = {}
        self._originals: dict[tuple[Entry, Image], Module] = {}
        self._latest: dict[Module, tuple[dict[str, Rewrite], Module]] = {}

    def errands(self, entries: Iterable[Entry], targets: Sequence[Target], rules: Rules, host: bool) -> list[ReadJob]:
        """The reading that these entries need, if they are new. The device runtime is read only when it is needed."""
        seen = self._seen.setdefault(tuple(targets), set())
        fresh = [entry for entry in entries if entry not in seen]
        seen.update(fresh)
        return [
            ReadJob(entry.unit, [image for target in targets if (image := self.image(entry, target, rules))], host)
            for entry in fresh
            if entry.unit.outline.modules and not is_device_runtime(entry)
        ]

    def image(self, entry: Entry, target: Target, rules: Rules) -> Image | None:
        key = (entry, target, rules.release)
        if key not in self._images:
            outline = entry.unit.outline
            self._images[key] = images.choose(
                outline.modules[0] if outline.modules else outline.offloaded, target, rules
            )
        return self._images[key]

    def module(self, entry: Entry, image: Image, plan: Plan) -> Module:
        """Raises FormatError if the image is damaged."""
        if (original := self._originals.get((entry, image))) is None:
            original = self._originals[entry, image] = Module(entry, image, entry.unit.code(image))
        symbols = original.code.symbols
        rewrites = plan.rewrites_in(entry.unit, symbols.keys())
        rewrites = {name: rewrite for name, rewrite in rewrites.items() if symbols[name].binding in ("strong", "weak")}
        if not rewrites:
            return original
        if original not in self._latest or self._latest[original][0] != rewrites:
            self._latest[original] = rewrites, rewritten(original, rewrites)
        return self._latest[original][1]
