"""What the linkers said in a log, as data.

Each message is found by a keyword and then read from the text around it, so that it does not matter what else shares
its line. Its patterns treat every space as optional, since wrapping adds line breaks and takes spaces away.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from linkscope.logs.log_text import positions, without_prefix

MOST_MESSAGES = 10_000  # of one keyword
LONGEST_MESSAGE = 1 << 16
MOST_LINES = 200
LONGEST_LEAD = 1024


class Message(NamedTuple):
    kind: str
    tool: str  # nvlink, stub, host linker, loader, nvcc or ptxas
    symbol: str = ""
    files: tuple[str, ...] = ()  # the earlier definition comes first
    target: str = ""
    detail: Mapping[str, str] = {}  # sizes, limits and other names
    text: str = ""
    is_error: bool = True
    position: int = 0


class Messages(NamedTuple):
    messages: list[Message]
    is_complete: bool


class Passage(NamedTuple):
    """The text around a keyword, without line prefixes. It ends at the next keyword."""

    lead: str  # the keyword's line, up to it
    lines: list[str]  # from the keyword on

    @property
    def joined(self) -> str:
        return "".join(self.lines)


def find_messages(text: str) -> Messages:
    from linkscope.logs import host_messages, nvidia_messages

    readers: dict[str, Callable[[Passage], Message | None]] = {**nvidia_messages.READERS, **host_messages.READERS}
    hits = {keyword: list(islice(positions(text, keyword), MOST_MESSAGES)) for keyword in readers}
    found = sorted((position, keyword) for keyword, places in hits.items() for position in places)
    ends = [position for position, _ in found[1:]] + [len(text)]
    messages = []
    for (position, keyword), end in zip(found, ends):
        if message := readers[keyword](_passage(text, position, end)):
            # A mangled name has no spaces, but one that was wrapped and then reflowed does.
            symbol = message.symbol.replace(" ", "") if message.symbol.startswith("_Z") else message.symbol
            messages.append(message._replace(symbol=symbol, position=position))
    is_complete = all(len(places) < MOST_MESSAGES for places in hits.values())
    return Messages(list(_with_objects_carried(messages)), is_complete)


def _passage(text: str, position: int, end: int) -> Passage:
    lead = text[max(0, position - LONGEST_LEAD) : position].rpartition("\n")[2]
    first, *rest = text[position : min(end, position + LONGEST_MESSAGE)].split("\n", MOST_LINES)[:MOST_LINES]
    return Passage(without_prefix(lead), [first.rstrip(), *(without_prefix(line).rstrip() for line in rest)])


def _with_objects_carried(messages: list[Message]) -> Iterator[Message]:
    """GNU ld names an object once, in a line of its own, and then lists its errors."""
    current = ""
    for message in messages:
        if message.kind == "in function":
            current = message.files[0]
        else:
            yield message._replace(files=tuple(filter(None, (name or current for name in message.files))))


def loosely(pattern: str) -> re.Pattern[str]:
    """`<name>` is a field in quotes, and a space is any white space or none."""
    fields = re.sub(r"(?<!P)<(\w+)>", r"""[`'"](?P<\1>[^'"]+)['"]""", pattern)
    return re.compile(fields.replace(" ", r"\s{0,16}"))
