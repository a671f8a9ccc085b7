"""Which release links, and what it makes of objects from a newer one."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from linkscope.errors import FormatError
from linkscope.formats.facts import Image
from linkscope.link.model import Doubt, Fault, Kind, Module
from linkscope.model.links import Toolkit
from linkscope.store.store import Unit
from linkscope.toolchain.releases import NEWEST, Release

_PTX_OF_12 = {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 7, 7: 8, 8: 9}


def toolkit_of(units: Iterable[Unit]) -> Toolkit:
    """The newest release that compiled any of these. One object speaks for its whole file."""
    releases: dict[str, Release] = {}
    for unit in units:
        images = unit.outline.readable_images
        if unit.path not in releases and images:
            with suppress(FormatError):
                image = min(images, key=lambda image: image.kind)
                releases[unit.path] = _release_of(image, unit.code(image).release)
    if not releases:
        return Toolkit(NEWEST.release, "assumed")
    return Toolkit(max(releases.values()), "from the objects")


def _release_of(image: Image, number: int) -> Release:
    if image.kind == "cubin":
        return divmod(number, 10)
    major, minor = image.version
    return major + 4, _PTX_OF_12.get(minor, minor) if major == 8 else minor


def newer_than(release: Release, module: Module) -> Fault | Doubt | None:
    built = _release_of(module.image, module.code.release)
    if built <= release:
        return None
    if built[0] > release[0] + 1 or (built[0] > release[0] and (module.image.kind == "ptx" or built[0] < 13)):
        reason = f"{module.entry.label} was compiled with CUDA {built[0]}.{built[1]}, which is newer than the linker"
        return Doubt(reason, "Link with that release, or use --verify.", label=module.entry.label)
    values = (built[0] * 10 + built[1], release[0] * 10 + release[1], module.image.kind, module.image.codec)
    return Fault(Kind.NEWER_TOOLKIT, entries=(module.entry,), values=values)
