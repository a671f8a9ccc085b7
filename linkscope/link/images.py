"""Which of an object's images nvlink takes for a target."""

from __future__ import annotations

from collections.abc import Sequence

from linkscope.formats.facts import Image, ImageKind
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Rules


def choose(images: Sequence[Image], target: Target, rules: Rules) -> Image | None:
    return best(images, "cubin", target, rules) or best(images, "ptx", target, rules)


def best(images: Sequence[Image], kind: ImageKind, target: Target, rules: Rules) -> Image | None:
    fitting = [image for image in images if image.kind == kind and _serves(image, target, rules)]
    return max(fitting, key=lambda image: (image.target == target, image.target), default=None)


def _serves(image: Image, target: Target, rules: Rules) -> bool:
    built = image.target
    if built.suffix == "a":
        return built == target or (built.number == target.number and built.number in rules.plain_takes_specific)
    if built.number > target.number:
        return False
    if image.kind != "cubin" and not built.suffix:
        return True
    if built.number != target.number and {built.number, target.number}.intersection(rules.isolated):
        return False
    return built.major == target.major
