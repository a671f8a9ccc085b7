"""What stands at namespace and class scope in C++ source, found in one pass over its braces and semicolons."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from linkscope.regex import regex

_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_DISABLED_CODE = r"^[ \t]*#[ \t]*if[ \t]+0\b[^#]*"  # up to the next directive
_DIRECTIVE = r"^[ \t]*#(?:\\\r?\n|[^\n])*"
_BYTE_ORDER_MARK = r"\A\ufeff"
_STRING = r'"(?!C")(?:\\.|[^"\\\n])*"|(?<=")C"'  # of "C" the first quote stays, to mark `extern "C"`
_CHARACTER = r"(?<!\w)'(?:\\.|[^'\\\n])*'"
_NOT_CODE = regex(
    "|".join((_COMMENT, _DISABLED_CODE, _DIRECTIVE, _BYTE_ORDER_MARK, _STRING, _CHARACTER)), re.DOTALL | re.MULTILINE
)
_PUNCTUATION = regex(r"[{};()]")
_SCOPE_HEAD = regex(
    r"""\bnamespace\s*(?P<namespace>[\w:]*)\s*$
      | \b(?:struct|class|union)\s+
        (?:\w+(?:\([^()]*\))?\s+)*?             # export macros and attributes
        (?P<class>\w+)\s*(?:final\s*)?
        (?::[^(){}=]*)?$                        # base classes
      | \bextern\s*"\s*$""",
    re.VERBOSE,
)
_LONGEST_SCOPE_HEAD = 2000


class SourceDeclaration(NamedTuple):
    scopes: tuple[str, ...]  # the namespaces and classes around it
    start: int
    head: str  # up to its body, initializer or semicolon
    has_body: bool
    is_in_class: bool


class _SourceScope(NamedTuple):
    names: list[str]  # several for `namespace a::b`, and none for `extern "C"`
    is_class: bool


@lru_cache(maxsize=64)
def declarations_in(text: str) -> list[SourceDeclaration]:
    code = _NOT_CODE.sub(_as_spaces, text)
    declarations = []
    scopes: list[_SourceScope] = []
    start = body_depth = parenthesis_depth = 0
    for punctuation in _PUNCTUATION.finditer(code):
        sign = punctuation[0]
        if body_depth:
            body_depth += {"{": 1, "}": -1}.get(sign, 0)
            start = punctuation.end()
        elif sign == "(":
            parenthesis_depth += 1
        elif sign == ")":
            parenthesis_depth = max(0, parenthesis_depth - 1)
        elif not parenthesis_depth:
            head = code[start : punctuation.start()]
            if sign == "}":
                scopes = scopes[:-1]
            elif sign == "{" and (scope := _scope_opened_by(head)):
                scopes.append(scope)
            else:
                names = tuple(name for scope in scopes for name in scope.names)
                is_in_class = bool(scopes) and scopes[-1].is_class
                declarations.append(SourceDeclaration(names, start, head, sign == "{", is_in_class))
                body_depth = 1 if sign == "{" else 0
            start = punctuation.end()
    return declarations


def _as_spaces(found: re.Match[str]) -> str:
    """Keeps every offset and line number as it is."""
    return re.sub(r"[^\n]", " ", found[0])


def _scope_opened_by(head: str) -> _SourceScope | None:
    found = _SCOPE_HEAD.search(head) if len(head) < _LONGEST_SCOPE_HEAD else None
    if not found:
        return None
    spelling = found["namespace"] or found["class"] or ""
    return _SourceScope([name for name in spelling.split("::") if name], is_class=bool(found["class"]))
