"""Which kernels and constants nvlink keeps, given what each object says that its host code uses."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from linkscope.formats.facts import HostUses
from linkscope.link.files import is_device_runtime
from linkscope.link.model import Entry
from linkscope.model.links import NvlinkOptions


class Patterns:
    """Names with `*` in them. They are looked up by the text before the first star, since there can be thousands."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._by_start: dict[str, list[list[str]]] = {}
        for start, *rest in (pattern.split("*") for pattern in set(patterns)):
            self._by_start.setdefault(start, []).append(rest)
        self._lengths = sorted(set(map(len, self._by_start)))

    def match(self, name: str) -> bool:
        return any(
            _continues_with(name, length, rest)
            for length in self._lengths
            for rest in self._by_start.get(name[:length], ())
        )


def _continues_with(name: str, position: int, parts: list[str]) -> bool:
    """Anything may come before each part. `fnmatch` would compile each pattern, which takes far longer."""
    if not parts:
        return position == len(name)
    for part in parts[:-1]:
        if (found := name.find(part, position)) < 0:
            return False
        position = found + len(part)
    return name.endswith(parts[-1], position)


class HostInfo:
    def __init__(self, entries: Sequence[Entry], options: NvlinkOptions, has_unseen_host_code: bool) -> None:
        self._options = options
        self._uses: list[HostUses] = [uses for entry in entries if (uses := entry.unit.outline.host_uses)]
        # An object that does not say what it uses could launch anything.
        complete = len(self._uses) == len(entries) and not has_unseen_host_code
        trusted = complete and not (options.ignore_host_info or options.kernels_used or options.variables_used)
        own = (entry.unit.outline for entry in entries if not is_device_runtime(entry))
        # Two empty lists that `ld -r` has joined read as a list of one empty name.
        lists_kernels = any(
            outline.host_uses and (outline.host_uses.kernels or len(outline.modules) > 1) for outline in own
        )
        removes = bool(options.kernels_used) or (trusted and lists_kernels)
        self.removes_kernels = removes and not options.debug and not options.relocatable
        self.removes_constants = self.removes_kernels or bool(options.variables_used)

    @cached_property
    def _kernels(self) -> Patterns:
        return Patterns(pattern for uses in self._uses for pattern in uses.kernels)

    @cached_property
    def _constants(self) -> Patterns:
        return Patterns(pattern for uses in self._uses for pattern in uses.constants)

    def keeps_kernel(self, name: str) -> bool:
        if not self.removes_kernels:
            return True
        if self._options.kernels_used:
            return any(part in name for part in self._options.kernels_used)
        return self._kernels.match(name)

    def keeps_constant(self, name: str, is_used_on_device: Callable[[], bool]) -> bool:
        if self._options.variables_used:
            return any(part in name for part in self._options.variables_used)
        return (not self._options.kernels_used and self._constants.match(name)) or is_used_on_device()
