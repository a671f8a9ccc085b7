"""The symbols of the host link, for reading from outside `link/`."""

from __future__ import annotations

from collections.abc import Mapping

from linkscope.link.host.implicit_inputs import SYSTEM_LIBRARIES
from linkscope.link.host.object_symbols import ObjectSymbols
from linkscope.link.inputs import InputFiles, InputObject
from linkscope.model.objects import ObjectRef

__all__ = ["SYSTEM_LIBRARIES", "HostView"]


class HostView:
    """Knows only of the symbols that can matter: those that some object needs, or that two define."""

    def __init__(
        self, files: InputFiles, symbols: Mapping[InputObject, ObjectSymbols], loaded: Mapping[InputObject, str]
    ) -> None:
        self._files = files
        self._symbols = symbols
        # The objects that entered the link, in order. A member comes with the symbol that pulled it in.
        self.loaded: Mapping[ObjectRef, str] = {obj.ref: symbol for obj, symbol in loaded.items()}

    def defines(self, ref: ObjectRef, name: str) -> bool:
        return name in self._symbols_of(ref).defined

    def defined_before_edits(self, ref: ObjectRef, name: str) -> bool:
        return name in self._symbols_of(ref).defined_before_edits

    def has_hidden_reference(self, ref: ObjectRef, name: str) -> bool:
        return name in self._symbols_of(ref).hidden

    def _symbols_of(self, ref: ObjectRef) -> ObjectSymbols:
        return self._symbols[self._files.object_of(ref)]
