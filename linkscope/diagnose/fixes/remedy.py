"""A remedy: edits that might mend one finding. Whether they do is for the simulation to say."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from linkscope.link.simulation import Simulation
from linkscope.model.edits import Edit
from linkscope.model.objects import ObjectRef


class Safety(IntEnum):
    SAFE = 0
    UNUSUAL = 1  # right, but not what a maintainer would expect to read
    CHANGES_PROGRAM = 2


class Remedy(NamedTuple):
    edits: tuple[Edit, ...]
    title: str
    safety: Safety = Safety.SAFE
    caveat: str = ""
    assurance: str = ""
    recompiled: Sequence[ObjectRef] = ()


def file_in_edit(ref: ObjectRef, simulation: Simulation) -> str:
    """How an edit names the object's file, without ambiguity."""
    key = simulation.files.object_of(ref).input.key
    mentions = [given for given in simulation.result.link.lines[0].inputs if given.key == key]
    return f"{ref.spelling}#{ref.mention}" if len(mentions) > 1 else ref.spelling


def object_in_edit(ref: ObjectRef, simulation: Simulation) -> str:
    """How an edit names the object itself, which may be a member."""
    return f"{ref.spelling}:{ref.member}" if ref.member else file_in_edit(ref, simulation)
