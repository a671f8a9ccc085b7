"""Whether PTX may write to a variable, found by following its address through each function's registers."""

from __future__ import annotations

import re

from linkscope.formats.region import text_of

_OPERAND = re.compile(r"[%\w$]+")
_STATEMENT = re.compile(r"^\s*(?:@!?%\w+\s+)?([a-z]\w*)[\w.:]*\s+([^;]*);", re.MULTILINE)
_FUNCTION_START = re.compile(r"\.(?:entry|func)\b")
_READS = ("ld", "ldu", "prefetch", "setp")
_ESCAPES = ("st", "atom", "red", "call", "cp")


def may_write(data: bytes, variable: str) -> bool:
    """An address that is stored or passed on counts, since anything could be done with it."""
    text = text_of(data)
    in_initial_value = re.search(rf"=[^;=]*(?<![\w$]){re.escape(variable)}(?![\w$])", text)
    return bool(in_initial_value) or any(
        _writes(part, variable) for part in _FUNCTION_START.split(text) if variable in part
    )


def _writes(function: str, variable: str) -> bool:
    statements = [(operation, _OPERAND.findall(operands)) for operation, operands in _STATEMENT.findall(function)]
    addresses, count = {variable}, 0
    while count != len(addresses):
        count = len(addresses)
        for operation, operands in statements:
            if operation not in _READS and not addresses.isdisjoint(operands):
                if operation in _ESCAPES:
                    return True
                addresses.add(operands[0])
    return False
