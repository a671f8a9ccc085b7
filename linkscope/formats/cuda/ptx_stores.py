"""Whether PTX may write to a variable, found by following its address through each function's registers."""

from __future__ import annotations

import re

from linkscope.formats.region import text_of
from linkscope.regex import regex

_OPERAND = regex(r"[%\w$]+")
_STATEMENT = regex(r"^\s*(?:@!?%\w+\s+)?([a-z]\w*)[\w.:]*\s+([^;]*);", re.MULTILINE)
_FUNCTION_START = regex(r"\.(?:entry|func)\b")
_ONLY_READ = ("ld", "ldu", "prefetch", "setp")
_WRITE_OR_PASS_ON = ("st", "atom", "red", "call", "cp")


def may_write(data: bytes, variable: str) -> bool:
    """An address that is stored or passed on counts, since anything could be done with it."""
    text = text_of(data)
    is_in_initial_value = re.search(rf"=[^;=]*(?<![\w$]){re.escape(variable)}(?![\w$])", text)
    if is_in_initial_value:
        return True
    return any(_writes(function, variable) for function in _FUNCTION_START.split(text) if variable in function)


def _writes(function: str, variable: str) -> bool:
    statements = [(operation, _OPERAND.findall(operands)) for operation, operands in _STATEMENT.findall(function)]
    addresses = {variable}  # and the registers that hold something computed from its address
    while True:  # a loop in the code can use a register above the place that sets it
        known_before = len(addresses)
        for operation, operands in statements:
            if operation in _ONLY_READ or addresses.isdisjoint(operands):
                continue
            if operation in _WRITE_OR_PASS_ON:
                return True
            destination = operands[0]
            addresses.add(destination)
        if len(addresses) == known_before:
            return False
