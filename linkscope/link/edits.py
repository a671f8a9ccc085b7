"""What-ifs. An edit is the text of its flag, so that a screen, a command line and a pack all store the same thing."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.model.targets import Target
from linkscope.toolchain.releases import Release

Action = Literal["drop", "move", "inline", "weak", "static", "add", "arch", "device-link", "toolkit"]

REWRITES = ("inline", "weak", "static")


class Edit(NamedTuple):
    action: Action
    argument: str = ""

    @property
    def flag(self) -> tuple[str, ...]:
        if self.argument.startswith("-"):
            return (f"--{self.action}={self.argument}",)
        return (f"--{self.action}", self.argument) if self.argument else (f"--{self.action}",)


def parse_move(argument: str) -> tuple[str, str, str]:
    found = re.fullmatch(r"(.+):(before|after):(.+)", argument)
    if not found:
        raise LinkScopeError(f"--move takes A:before:B or A:after:B, not '{argument}'")
    return found[1], found[2], found[3]


def parse_targets(argument: str) -> tuple[str, ...]:
    targets = [Target.parse(word) for word in re.split(r"[,;\s]+", argument.strip())]
    if None in targets:
        raise LinkScopeError(f"--arch takes targets such as 80,90a, not '{argument}'")
    return tuple(dict.fromkeys(map(str, targets)))


def parse_release(argument: str) -> Release:
    found = re.fullmatch(r"(\d{1,2})(?:\.(\d{1,2})(?:\.\d+)?)?", argument.strip())
    if not found:
        raise LinkScopeError(f"--toolkit takes a release such as 12.4, not '{argument}'")
    return int(found[1]), int(found[2] or 0)
