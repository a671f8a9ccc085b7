"""The text of `linkscope explain`."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from linkscope.diagnose.wording import as_text
from linkscope.formats import names
from linkscope.logs.problems import Explanation, Place, Problem, Subject
from linkscope.logs.symbol_names import meaning_of

WIDTH = 100
MOST_SUBJECTS = 20
MOST_PLACES = 8
MOST_PROBLEMS = 50
LONGEST_NAME = 400

_LABEL_WIDTH = 16
_STAGES = {"stub": "registration stub", "host linker": "host link"}


def explanation_text(explanation: Explanation) -> str:
    errors = sum(problem.is_error for problem in explanation.problems)
    lines = [
        f"The log shows {errors} link problem{'s' * (errors > 1)}." if errors else "The log shows no link failure."
    ]
    for problem in explanation.problems[:MOST_PROBLEMS]:
        lines += ["", *_problem_lines(problem)]
    if (more := len(explanation.problems) - MOST_PROBLEMS) > 0:
        lines += ["", f"And {more} more."]
    if not explanation.is_complete:
        lines += ["", "The log has too many messages to read them all; these are its first."]
    return as_text(lines)


def names_text(symbols: Sequence[str]) -> str:
    lines = []
    for name, remark in filter(None, map(meaning_of, symbols)):
        lines += [name, *textwrap.wrap(remark, WIDTH, initial_indent="  ", subsequent_indent="  ")]
    return as_text(lines)


def _problem_lines(problem: Problem) -> Iterator[str]:
    advice = problem.advice
    yield f"{'error' if problem.is_error else 'warning'}: {advice.title} ({_STAGES.get(problem.stage, problem.stage)})"
    shown = problem.subjects[:MOST_SUBJECTS]
    for subject, following in zip(shown, [*shown[1:], None]):
        if subject.name:
            yield _row("Symbol", names.folded(subject.name, LONGEST_NAME))
        if subject.name != subject.message.symbol and len(subject.message.symbol) <= LONGEST_NAME:
            yield _row("  mangled", subject.message.symbol)
        if not following or (following.places, following.targets) != (subject.places, subject.targets):
            yield from _place_lines(subject)
            if subject.targets and (not following or following.targets != subject.targets):
                yield _row("Target", _targets(subject))
    if len(problem.subjects) > len(shown):
        yield _row("", f"and {len(problem.subjects) - len(shown)} more")
    if not shown[0].targets and problem.stage in ("nvlink", "stub") and (asked := _command_targets(shown[0])):
        yield _row("Target", f"none in the message; the command says {', '.join(asked)}")
    for fact in advice.facts:
        yield from _paragraph("The log shows", fact)
    yield from _paragraph("Cause" if advice.is_proven else "Likely cause", advice.cause)
    yield from _paragraph("Fix", advice.fix)


def _place_lines(subject: Subject) -> Iterator[str]:
    is_ordered = len(subject.message.files) > 1
    label = "Used in" if subject.message.kind == "undefined reference" else "File"
    for index, place in enumerate(subject.places[:MOST_PLACES]):
        if subject.clashes_with_itself and len(subject.places) == 1:
            yield _row(label, f"{_place(place)}, on both sides")
        else:
            yield _row(label, _place(place) + " (first)" * (is_ordered and not index))
    if len(subject.places) > MOST_PLACES:
        yield _row("", f"and {len(subject.places) - MOST_PLACES} more")


def _place(place: Place) -> str:
    return (f"{place.path}({place.object_name})" if place.member else place.path)[-LONGEST_NAME:]


def _targets(subject: Subject) -> str:
    asked = _command_targets(subject)
    later = asked[asked.index(subject.targets[-1]) + 1 :] if subject.targets[-1] in asked else []
    untried = [target for target in later if target not in subject.targets] if subject.message.is_error else []
    return ", ".join(subject.targets) + (f"; nvlink stopped before {', '.join(untried)}" if untried else "")


def _command_targets(subject: Subject) -> list[str]:
    flags = " ".join(word for word in subject.command if not word.endswith((".o", ".obj", ".a", ".cubin")))
    return list(dict.fromkeys(re.findall(r"(?<![\w/])(?:sm_|cc)\d{2,3}[af]?\b", flags)))


def _row(label: str, text: str) -> str:
    return f"  {label:<{_LABEL_WIDTH - 2}}{text}"


def _paragraph(label: str, text: str) -> list[str]:
    lines = textwrap.wrap(text[:4096], WIDTH - _LABEL_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [_row("" if index else label, line) for index, line in enumerate(lines)]
