"""What the checks of memory share."""

from __future__ import annotations

CONSTANT_BANK_SIZE = 0x10000


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
