"""The attributes in a cubin's `.nv.info` and `.nv.compat` sections.

Each starts with a four-byte head: a format, the attribute's number, and a 16-bit value. In the format `_SIZED`, the
value is the size of a payload that follows.
"""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.tables import CORRUPT_TABLE, column
from linkscope.regex import regex

ACCELERATED_TARGET = 0x09
REGISTER_CAP = 0x1B
_REGISTER_COUNT = 0x2F

_HEAD = struct.Struct("<BBH")
_SIZED = 4
_COUNT_SIZE = 8  # the payload of a register count: the function's row in the symbol table, then the count
_REGISTER_COUNT_HEAD = _HEAD.pack(_SIZED, _REGISTER_COUNT, _COUNT_SIZE)
_REGISTER_COUNT_PAYLOAD = regex(re.escape(_REGISTER_COUNT_HEAD) + b"(.{%d})" % _COUNT_SIZE, re.DOTALL)


class RegisterCounts(NamedTuple):
    rows: memoryview  # of the symbol table
    counts: bytes


def number(data: bytes, wanted: int, default: int) -> int:
    """The value of an attribute that has no payload."""
    position = 0
    while position < len(data):
        if position + _HEAD.size > len(data):
            raise FormatError(CORRUPT_TABLE)
        form, attribute, value = _HEAD.unpack_from(data, position)
        position += _HEAD.size
        if form == _SIZED:
            position += value
        elif attribute == wanted:
            return int(value)
    return default


def register_counts(data: bytes) -> RegisterCounts:
    """The register count of each function, from the `.nv.info` section that belongs to no one function.

    That section has several attributes for every function, and stepping through them in Python would be slow. But all
    register counts have the same head, so one search finds them. The search could be misled only by a payload that
    holds the same four bytes. The payloads there are rows of the symbol table and sizes of stack frames, and as a
    number the head is 536,324: more than a thread's 512 KiB of stack, and more symbols than any real cubin has.
    """
    payloads = b"".join(_REGISTER_COUNT_PAYLOAD.findall(data))
    rows, counts = column(payloads, _COUNT_SIZE, 0, "I"), column(payloads, _COUNT_SIZE, 4, "I").tolist()
    try:
        return RegisterCounts(rows, bytes(counts))
    except ValueError:
        raise FormatError("a function in it claims more than 255 registers") from None
