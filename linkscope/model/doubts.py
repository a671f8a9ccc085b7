"""What the files cannot tell. A doubt makes the verdict UNKNOWN, unless there is an error too."""

from __future__ import annotations

from linkscope.model.faults.base import Stage
from linkscope.model.targets import Target
from linkscope.model.value import Value

RUN_THE_LINK = "Run the real link to settle it."
USE_VERIFY = "Use --verify."


class Doubt(Value):
    reason: str
    remedy: str = ""
    symbol: str = ""
    label: str = ""  # of the input that it is about
    stage: Stage = "nvlink"
    target: Target | None = None


class NotBuilt(Doubt):
    """An input of a discovered link that does not exist yet."""


class MayBeInlinedAway(Doubt):
    """After `inline`, the optimiser decides whether a copy of the function is left."""


def not_built(label: str, stage: Stage = "nvlink") -> Doubt:
    return NotBuilt(reason=f"{label} is not built yet", remedy="Build it, then look again.", label=label, stage=stage)


def unreadable(label: str, error: str, stage: Stage = "nvlink") -> Doubt:
    reason = f"{label} could not be read: {error}"
    return Doubt(reason=reason, remedy="Rebuild it or copy it again.", label=label, stage=stage)


def compiled_on_the_line(label: str, stage: Stage = "nvlink") -> Doubt:
    reason = f"{label} is compiled on the link line, so there is no object to read"
    return Doubt(reason=reason, remedy="Compile it with -dc, and link the object.", label=label, stage=stage)


def inlined_away(symbol: str) -> Doubt:
    return MayBeInlinedAway(
        reason="the optimiser decides whether a copy survives `inline`, and the outcome depends on that",
        remedy="Make it weak instead, which keeps every copy.",
        symbol=symbol,
    )
