"""What-ifs. Each is a type with its flag and its help, and `link/edits/plan.py` applies it.

Text such as `A:after:B` is parsed here, where it enters from a command line, a prompt or a pack.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar, Literal

from linkscope.errors import LinkScopeError
from linkscope.model.releases import Release, release_name
from linkscope.model.targets import Target
from linkscope.model.value import Value

if TYPE_CHECKING:
    from typing_extensions import Self

Side = Literal["before", "after"]


class Edit(Value):
    action: ClassVar[str]  # the flag, without its dashes
    metavar: ClassVar[str] = ""  # empty if the flag takes no argument
    help: ClassVar[str]
    why_no_effect: ClassVar[str]  # said when it mends and breaks nothing

    @classmethod
    def parse(cls, argument: str) -> Self:
        return cls()

    @property
    def argument(self) -> str:
        """The text that `parse` reads."""
        return ""

    @property
    def flag(self) -> tuple[str, ...]:
        """The words for a command line."""
        if not self.argument:
            return (f"--{self.action}",)
        if self.argument.startswith("-"):  # as a word of its own, -lname would look like a flag
            return (f"--{self.action}={self.argument}",)
        return f"--{self.action}", self.argument


class InputEdit(Edit):
    input: str  # a path, -lname or lib.a:member.o; `#2` after it picks the second mention

    @classmethod
    def parse(cls, argument: str) -> Self:
        return cls(input=argument)

    @property
    def argument(self) -> str:
        return self.input


class Drop(InputEdit):
    action, metavar = "drop", "INPUT"
    help = "leave out an object, a library or lib.a:member.o"
    why_no_effect = "nothing depended on it, as far as this link can tell"


class Add(InputEdit):
    action, metavar = "add", "PATH"
    help = "add a library or an object"
    why_no_effect = "it defines nothing that was missing"


class Move(Edit):
    action, metavar = "move", "A:before:B"
    help = "reorder; also A:after:B"
    why_no_effect = "nvlink takes every member of every archive in any order"

    input: str
    side: Side
    anchor: str

    @classmethod
    def parse(cls, argument: str) -> Self:
        found = re.fullmatch(r"(.+):(before|after):(.+)", argument)
        if not found:
            raise LinkScopeError(f"--move takes A:before:B or A:after:B, not '{argument}'")
        return cls(input=found[1], side="before" if found[2] == "before" else "after", anchor=found[3])

    @property
    def argument(self) -> str:
        return f"{self.input}:{self.side}:{self.anchor}"


class SymbolEdit(Edit):
    """A change to a definition in the source."""

    metavar = "SYMBOL"
    why_no_effect = "no problem came from how that symbol is defined"

    symbol: str  # mangled or readable
    only_in: str = ""  # the input whose copy changes; empty for every copy

    @classmethod
    def parse(cls, argument: str) -> Self:
        # The form is SYMBOL@INPUT. MSVC's names are full of `@` too, but end in a capital or a digit.
        found = re.fullmatch(r"(\?.*@[A-Z0-9_]+|[^?][^@]*)@(.*[^A-Z0-9_@].*)", argument)
        return cls(symbol=found[1], only_in=found[2]) if found else cls(symbol=argument)

    @property
    def argument(self) -> str:
        return f"{self.symbol}@{self.only_in}" if self.only_in else self.symbol


class MakeInline(SymbolEdit):
    action = "inline"
    help = "as if `inline` were written"


class MakeWeak(SymbolEdit):
    action = "weak"
    help = "weak, and always kept"


class MakeStatic(SymbolEdit):
    action = "static"
    help = "a private copy in each file"


class SetTargets(Edit):
    action, metavar = "arch", "80,90"
    help = "link for other targets"
    why_no_effect = "these targets have the same problems"

    targets: tuple[Target, ...]

    @classmethod
    def parse(cls, argument: str) -> Self:
        targets = []
        for word in re.split(r"[,;\s]+", argument.strip()):
            target = Target.parse(word)
            if not target:
                raise LinkScopeError(f"--arch takes targets such as 80,90a, not '{argument}'")
            targets.append(target)
        return cls(targets=tuple(dict.fromkeys(targets)))

    @property
    def argument(self) -> str:
        return ",".join(target.short for target in self.targets)


class RunDeviceLink(Edit):
    action = "device-link"
    help = "add a missing device link, or redo a stale one"
    why_no_effect = "the device link already takes every input"


class SetRelease(Edit):
    action, metavar = "toolkit", "12.4"
    help = "link with another release's rules"
    why_no_effect = "that release treats this link in the same way"

    release: Release

    @classmethod
    def parse(cls, argument: str) -> Self:
        found = re.fullmatch(r"(\d{1,2})(?:\.(\d{1,2})(?:\.\d+)?)?", argument.strip())
        if not found:
            raise LinkScopeError(f"--toolkit takes a release such as 12.4, not '{argument}'")
        return cls(release=(int(found[1]), int(found[2] or 0)))

    @property
    def argument(self) -> str:
        return release_name(self.release)


EDIT_TYPES: tuple[type[Edit], ...] = (
    Drop,
    Move,
    MakeInline,
    MakeWeak,
    MakeStatic,
    Add,
    SetTargets,
    RunDeviceLink,
    SetRelease,
)


def edit_type(action: str) -> type[Edit]:
    for candidate in EDIT_TYPES:
        if candidate.action == action:
            return candidate
    actions = ", ".join(candidate.action for candidate in EDIT_TYPES)
    raise LinkScopeError(f"'{action}' is not an edit; the edits are {actions}")


def parse_edit(action: str, argument: str = "") -> Edit:
    return edit_type(action).parse(argument)
