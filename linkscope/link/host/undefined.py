"""Which of the host link's undefined symbols are errors.

The system's libraries and start files are not on the line, so a symbol is judged only if it cannot come from them: it
is CUDA's own, an input that was not loaded defines it, or it is a C++ name from outside the standard library.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from linkscope.formats.names import FATBIN_WRAPPER, is_device_runtime_registration, is_registration
from linkscope.link.host.find_inputs import HostInputs
from linkscope.link.host.implicit_inputs import ImplicitInputs
from linkscope.link.host.object_symbols import ObjectSymbols
from linkscope.link.host.resolve import Resolution
from linkscope.link.inputs import InputFiles, InputObject
from linkscope.link.runtime_libraries import DEVICE_RUNTIME, HOST_RUNTIMES, is_runtime, library_name
from linkscope.model.doubts import RUN_THE_LINK, Doubt
from linkscope.model.faults.symbols import UndefinedReference, Unresolved, UnresolvedAtLoad
from linkscope.model.links import HostLink, Input, Link, Standing

_CALLED_BY_NVCC_CODE = re.compile(r"__cuda(?:Register|Unregister|Push|Pop|InitModule|GetKernel|LaunchKernel)")
# Start-up code refers to these, so they stay needed whatever else is removed as unused.
_NEVER_UNUSED = ("__cuda", FATBIN_WRAPPER, "main")


class HostState(NamedTuple):
    """The host link after its last input."""

    link: Link
    host: HostLink
    files: InputFiles
    inputs: HostInputs
    dropped: Sequence[InputObject]
    symbols: Mapping[InputObject, ObjectSymbols]
    resolution: Resolution
    stub_is_known: bool


def find_undefined(state: HostState) -> list[Unresolved | Doubt]:
    if state.host.allow_undefined:
        return []
    judge = _Judge(state)
    problems = (judge.judge(name, user) for name, user in state.resolution.undefined.items())
    return [problem for problem in problems if problem]


class _Judge:
    def __init__(self, state: HostState) -> None:
        self._state, self._host = state, state.host
        self._implicit = ImplicitInputs(state.host, state.files)
        self._absent_libraries = [given for given in state.inputs.absent if not is_runtime(given)]
        self._absent_names = {library_name(given) for given in state.inputs.absent}
        self._may_stay_undefined = state.host.shared and not state.host.no_undefined

    def judge(self, name: str, user: InputObject | None) -> Unresolved | Doubt | None:
        if not self._reference_counts(user) or (is_registration(name) and not self._knows_registration(name)):
            return None
        definer = self._unloaded_definers.get(name)
        if self._absent_libraries:
            if is_registration(name) or definer:
                return _doubt(name, f"{self._absent_libraries[0].spelling} is not on this machine, and may define it")
            return None
        if is_registration(name) or self._is_surely_undefined(name, user, definer):
            return self._problem(name, user, definer)
        return None

    def _reference_counts(self, user: InputObject | None) -> bool:
        """A shared library's references count in a program's link, if every library that it needs is in view."""
        if not user or user.unit.outline.format != "shared":
            return True
        if self._host.shared or user in self._state.resolution.early_libraries:
            return False
        if self._implicit.has_option("--allow-shlib-undefined"):
            return False
        in_view = HOST_RUNTIMES.union(map(library_name, self._host.inputs))
        needed = [library_name(Input(soname, soname)) for soname in self._state.symbols[user].needed_libraries]
        return all(library in in_view or library.startswith("ld-linux") for library in needed)

    def _knows_registration(self, name: str) -> bool:
        is_in_absent_runtime = is_device_runtime_registration(name) and DEVICE_RUNTIME in self._absent_names
        return self._state.stub_is_known and not is_in_absent_runtime

    @cached_property
    def _unloaded_definers(self) -> dict[str, InputObject]:
        """For each undefined symbol, the first input that defines it, or did before the edits."""
        state = self._state
        definers: dict[str, InputObject] = {}
        for obj in (*state.inputs.objects, *state.dropped):
            for name in state.resolution.undefined.keys() & state.symbols[obj].defined_before_edits:
                definers.setdefault(name, obj)
        return definers

    def _is_surely_undefined(self, name: str, user: InputObject | None, definer: InputObject | None) -> bool:
        implicit = self._implicit
        if definer:
            return not implicit.system_defines(name)  # a build may define what the system does too, such as `malloc`
        if self._must_be_defined_here(name, user):
            return True
        if self._may_stay_undefined or not self._knows_every_input:
            return False
        if name == "main":
            return implicit.needs_main
        if _CALLED_BY_NVCC_CODE.match(name):
            return self._absent_names.isdisjoint(("cudart", "cudart_static"))
        if name.startswith("_Z"):
            return not implicit.may_define_cxx_symbol(name)
        return not implicit.may_define_c_symbol(name) and self._is_in_a_library_of_the_build(name)

    def _must_be_defined_here(self, name: str, user: InputObject | None) -> bool:
        """No shared library can satisfy a hidden reference. The start files can, as with `__dso_handle`."""
        if not user or name not in self._state.symbols[user].hidden:
            return False
        if name.startswith("_Z"):  # the start files are C
            return True
        return self._knows_every_input and not self._implicit.may_define_c_symbol(name)

    @cached_property
    def _knows_every_input(self) -> bool:
        objects = self._state.inputs.objects
        has_linker_script = any(obj.unit.outline.format == "other" and not is_runtime(obj.input) for obj in objects)
        is_guess = self._state.link.standing is Standing.GUESSED
        return self._implicit.are_only_the_usual and not has_linker_script and not is_guess

    def _is_in_a_library_of_the_build(self, name: str) -> bool:
        files = self._state.files
        libraries = (path for path in self._state.link.records.products() if not path.endswith((".o", ".obj")))
        return any(name in files.host_definitions(unit) for path in libraries for unit in files.store.file(path).units)

    def _problem(self, name: str, user: InputObject | None, definer: InputObject | None) -> Unresolved | Doubt | None:
        user_ref, definer_ref = user.ref if user else None, definer.ref if definer else None
        if self._may_stay_undefined and not self._must_be_defined_here(name, user):
            return UnresolvedAtLoad(symbol=name, user=user_ref, definer=definer_ref)
        if not name.startswith(_NEVER_UNUSED):
            if user and self._state.symbols[user].is_intermediate:
                return _doubt(name, "it is undefined, but link-time optimisation may remove the code that needs it")
            if self._host.drops_unused:
                return _doubt(name, "it is undefined, but --gc-sections may remove the code that needs it")
        if not user and name != "main":
            return None  # -u asks for a symbol, and does not insist on it
        return UndefinedReference(symbol=name, user=user_ref, definer=definer_ref, stage="host")


def doubt_fragile_definitions(state: HostState) -> Iterator[Doubt]:
    """Definitions that are there only if the compiler, or its default linker options, happen to keep them."""
    implicit = ImplicitInputs(state.host, state.files)
    symbols, loaded = state.symbols, state.resolution.loaded
    may_be_inlined = [obj for obj in loaded if symbols[obj].may_be_inlined]
    may_be_left_out = state.resolution.early_libraries
    if state.host.shared or implicit.has_option("--no-as-needed"):
        may_be_left_out = ()
    if not may_be_inlined and not may_be_left_out:
        return
    referenced = {name for obj in loaded for name in symbols[obj].undefined}

    def first_needed_from(definer: InputObject, names: frozenset[str]) -> str | None:
        others = [symbols[obj] for obj in loaded if obj is not definer]
        for name in sorted(referenced & names):
            is_elsewhere = any(name in other.defined and name not in other.may_be_inlined for other in others)
            if not is_elsewhere and not implicit.system_defines(name):
                return name
        return None

    for obj in may_be_inlined:
        if name := first_needed_from(obj, symbols[obj].may_be_inlined):
            yield _doubt(name, "the host optimiser decides whether a copy survives `inline`")
    for obj in may_be_left_out:
        if name := first_needed_from(obj, symbols[obj].defined):
            label = obj.ref.label
            yield _doubt(name, f"{label} comes before its user, and compilers that pass --as-needed then leave it out")


def _doubt(name: str, reason: str) -> Doubt:
    return Doubt(reason=reason, remedy=RUN_THE_LINK, symbol=name, stage="host")
