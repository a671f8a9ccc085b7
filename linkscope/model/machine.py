"""What a simulation has to be told about the machine, since it asks the system nothing itself."""

from __future__ import annotations

from typing import NamedTuple


class Machine(NamedTuple):
    current_folder: str = "/"  # a path in an edit may be relative to it
    has_gpu: bool = False  # which decides what `-arch=native` means
