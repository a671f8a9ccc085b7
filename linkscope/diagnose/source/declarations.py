"""Finding a symbol's definition in C++ source, without a compiler.

The declaration that best fits the demangled name is taken. What a macro writes cannot be found this way.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from linkscope.diagnose.source.scopes import SourceDeclaration, declarations_in
from linkscope.formats import names
from linkscope.regex import regex

# What has to stay in front of a new specifier.
_BEFORE_SPECIFIERS = regex(
    r"(?:\s+|(?:public|private|protected)\s*:|extern\s*\"|\[\[.*?\]\]|template\s*<\s*>|[A-Z_]*NAMESPACE[A-Z_]*\b)*"
)
_SPECIALISATION = regex(r"\s*template\s*<\s*>")
_QUALIFIER = regex(r"(\w+)(?:<[^<>]*>)?\s*::")
_TYPE_WORD = regex(r"[A-Za-z_]\w*|[*&]")
_CONDITIONAL = regex(r"^[ \t]*#[ \t]*(if|el|endif)", re.MULTILINE)
_AFTER_A_VARIABLE = ("", "[", "=", ",", "_")  # the last for __attribute__ and its like

_SCORE_FOR_SAME_SCOPES = 100
_SCORE_FOR_CUDA_SPECIFIER = 10
_SCORE_FOR_OTHER_PARAMETER_COUNT = -50


class DeclarationMatch(NamedTuple):
    offset: int  # of the name
    insertion: int  # the offset at which a specifier can be written
    specifiers: frozenset[str]
    can_be_static: bool
    score: int


class _Wanted(NamedTuple):
    """A demangled name, taken apart."""

    qualified_name: str  # geo::fill<int>
    scopes: list[str]  # geo
    parameters: str  # `(int*) const`; empty if the name does not tell them
    pattern: re.Pattern[str]


def find(text: str, name: str, defined: bool = True) -> list[DeclarationMatch]:
    """The definitions, or else the mere declarations, of a readable name, the best fit first."""
    tokens = re.findall(r"\w+|\S", names.identifier(name))  # several for `operator+` or `~Grid`
    if not tokens or tokens[0] not in text:
        return []
    wanted = _take_apart(name, tokens)
    candidates = (declaration for declaration in declarations_in(text) if tokens[0] in declaration.head)
    matches = (_match(declaration, wanted, defined) for declaration in candidates)
    return sorted((match for match in matches if match), key=lambda match: -match.score)


def _take_apart(name: str, tokens: list[str]) -> _Wanted:
    qualified_name = names.without_parameters(name)
    *scopes, _ = qualified_name.partition("operator")[0].split("::")
    identifier = r"\s*".join(map(re.escape, tokens))
    return _Wanted(
        qualified_name,
        scopes=[scope.partition("<")[0] for scope in scopes],
        parameters=name.partition(qualified_name)[2] if qualified_name != name else "",
        pattern=re.compile(rf"(?<![\w~])(?P<qualifiers>(?:\w+(?:<[^<>()]*>)?\s*::\s*)*)(?P<name>{identifier})(?!\w)"),
    )


def _match(declaration: SourceDeclaration, wanted: _Wanted, defined: bool) -> DeclarationMatch | None:
    head = declaration.head
    found = next((found for found in wanted.pattern.finditer(head) if _is_declared_at(head, found.start())), None)
    if not found:
        return None
    before, after = head[: found.start()], head[found.end() :].lstrip()
    if after.startswith(("(", "<")):
        is_definition = declaration.has_body
    elif wanted.parameters or after[:1] not in _AFTER_A_VARIABLE:
        return None
    else:
        is_definition = declaration.has_body or "=" in after or not re.search(r"\bextern\b", head)
    if is_definition != defined:
        return None

    # A macro or `using namespace` may hide outer scopes, but the ones that are written have to fit.
    scopes = [*declaration.scopes, *_QUALIFIER.findall(found["qualifiers"])]
    scopes_fit = wanted.scopes[len(wanted.scopes) - len(scopes) :] == scopes
    if wanted.parameters and not scopes_fit and "<" not in wanted.qualified_name:
        return None

    lead = _BEFORE_SPECIFIERS.match(head)
    assert lead
    return DeclarationMatch(
        offset=declaration.start + found.start("name"),
        insertion=declaration.start + lead.end(),
        specifiers=frozenset(_TYPE_WORD.findall(before)),
        can_be_static=not (found["qualifiers"] or declaration.is_in_class or _SPECIALISATION.match(head)),
        score=_score(wanted, scopes, before, after),
    )


def _is_declared_at(head: str, position: int) -> bool:
    """As opposed to being used in a parameter list or an initial value."""
    before = head[:position]
    is_in_parentheses = before.count("(") != before.count(")")
    is_in_initial_value = "=" in before.rpartition(",")[2]
    return not is_in_parentheses and not is_in_initial_value


def _score(wanted: _Wanted, scopes: list[str], before: str, after: str) -> int:
    score = 0
    if scopes == wanted.scopes:
        score += _SCORE_FOR_SAME_SCOPES
    if "__" in before:
        score += _SCORE_FOR_CUDA_SPECIFIER
    if wanted.parameters:
        score += _likeness(_parameter_words(after), _parameter_words(wanted.parameters))
    if wanted.qualified_name.endswith(">"):  # a specialisation spells out its arguments, or else its result tells them
        arguments = set(_TYPE_WORD.findall(wanted.qualified_name.partition("<")[2]))
        score += len(arguments.intersection(_TYPE_WORD.findall(before + after.partition("(")[0])))
    return score


def _parameter_words(text: str) -> list[set[str]]:
    """The words of each parameter. A member function's `const` counts as one more parameter."""
    parameters = []
    depth = 0
    start = text.find("(") + 1
    for position, sign in enumerate(text[start:], start):
        if sign in "(<[{":
            depth += 1
        elif sign in ")>]}":
            depth -= 1
        if depth < 0 or (sign == "," and not depth):
            parameters.append(set(_TYPE_WORD.findall(text[start:position])) - {"const"})
            start = position + 1
        if depth < 0:
            break
    parameters = [words for words in parameters if words - {"void"}]
    before_initializers = text[start:].partition(":")[0]
    if "const" in before_initializers:
        parameters.append({"const"})
    return parameters


def _likeness(written: list[set[str]], wanted: list[set[str]]) -> int:
    """The source may have more words than the name, such as a parameter's own name, but no more `*` or `&`."""
    if len(written) != len(wanted):
        return _SCORE_FOR_OTHER_PARAMETER_COUNT
    score = 0
    for written_words, wanted_words in zip(written, wanted):
        missing = wanted_words - written_words
        extra_indirection = (written_words - wanted_words) & {"*", "&"}
        score += len(written_words & wanted_words) - len(missing) - len(extra_indirection)
    return score


def has_extern_branch(text: str, name: str, offset: int) -> bool:
    """Whether the #if around a definition has another branch that only declares it."""
    for declaration in find(text, name, defined=False):
        first, second = sorted((offset, declaration.offset))
        is_in_one_conditional = any(start < first and second < end for start, end in _conditionals(text))
        if is_in_one_conditional and any(found[1] == "el" for found in _CONDITIONAL.finditer(text, first, second)):
            return True
    return False


def _conditionals(text: str) -> Iterator[tuple[int, int]]:
    """From each #if to its #endif."""
    starts = []
    for found in _CONDITIONAL.finditer(text):
        if found[1] == "if":
            starts.append(found.start())
        elif found[1] == "endif" and starts:
            yield starts.pop(), found.start()
