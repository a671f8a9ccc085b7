"""What the rest of a log adds to one complaint. Each clue is looked for only when a diagnosis asks, and only once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from linkscope.formats import names
from linkscope.logs.log_text import positions
from linkscope.logs.messages import LoggedMessage
from linkscope.model.faults.inputs import MissingTarget, WrongTarget
from linkscope.model.faults.symbols import UndefinedReference, UnresolvedAtLoad
from linkscope.model.wording import listed
from linkscope.regex import regex

_ARCHITECTURES = regex(r"""ARCHITECTURES(?::\w+)?=["']?(?P<value>[\w;-]{1,200})""")
_DEVICE_SECTIONS = (".nvFatBinSegment", ".nv_fatbin", "__nv_relfatbin")
_HPC_COMPILERS = ("pgacclnk", "acclnk:", "nvfortran", "pgfortran", "pgf90", "nvc++ ")


class Clues:
    def __init__(self, text: str, messages: Sequence[LoggedMessage]) -> None:
        self._text = text
        self._messages = messages

    @cached_property
    def is_from_hpc_compiler(self) -> bool:
        return any(name in self._text for name in _HPC_COMPILERS)

    @cached_property
    def names_device_sections(self) -> bool:
        return any(section in self._text for section in _DEVICE_SECTIONS)

    @cached_property
    def architectures(self) -> str:
        """As CMake was configured."""
        for position in positions(self._text, "ARCHITECTURES"):
            if found := _ARCHITECTURES.match(self._text, position):
                return found["value"]
        return ""

    @cached_property
    def has_internal_error(self) -> bool:
        return any(message.is_follow_up and "Internal error" in message.text for message in self._messages)

    @cached_property
    def files_without_target(self) -> str:
        """The files that have no code for the link's target, as a list in words."""
        kinds = (MissingTarget.kind, WrongTarget.kind)
        return listed(file for message in self._messages if message.kind in kinds for file in message.files)

    @cached_property
    def unregistered_modules(self) -> dict[str, str]:
        """The ids that objects have and no device link defines, by the part of an id that a recompile leaves alone."""
        return self._undefined_modules(names.REGISTRATION)

    @cached_property
    def missing_modules(self) -> dict[str, str]:
        """Likewise, the ids that a device link refers to and no object has."""
        return self._undefined_modules(names.FATBIN_WRAPPER)

    def _undefined_modules(self, prefix: str) -> dict[str, str]:
        modules = {}
        for message in self._messages:
            if message.kind in (UndefinedReference.kind, UnresolvedAtLoad.kind) and message.symbol.startswith(prefix):
                module = message.symbol.removeprefix(prefix)
                modules[names.module_origin(module)] = module
        return modules
