"""Random host links and what-ifs, predicted and then really linked.

`python -m tests.link.host_differential COUNT [SEED]` prints each link that is WRONG or UNKNOWN, and then a tally.
A trial's number decides its line, so `--only N` repeats it. What the real linkers said is kept with the pool.
"""

import argparse
import random
import re
import shlex
import sys
import traceback
from collections import Counter, defaultdict
from typing import NamedTuple

from linkscope.model.results import Verdict
from linkscope.store.store import Store
from tests.link.host_lines import Trial, make_trial
from tests.link.host_pool import pool_folder
from tests.link.real_links import RealLinks, RealOutcome
from tests.toolkit import simulator_for

OUTCOMES = ("right", "UNKNOWN", "WRONG", "crashed")  # the last is for the real linker, which then judges nothing
_TRIALS_IN_SEED = 100_000
_CRASH = re.compile(r"internal error in|terminated with signal|failed due to signal|Segmentation fault")


class Judgement(NamedTuple):
    number: int
    trial: Trial
    real: RealOutcome
    outcome: str
    ours: str

    @property
    def report(self):
        flags = [word for edit in self.trial.edits for word in edit.flag]
        mistakes = ", ".join(self.trial.mistakes) or "no mistake"
        lines = [
            f"{self.outcome} in trial {self.number} ({self.trial.linker}; {mistakes})",
            f"cd {pool_folder()}",
            shlex.join(["linkscope", "check", *flags, "--", *self.trial.line]),
            f"real: {'FAILS' if self.real.fails else 'LINKS'}",
            *(f"  {message[:240]}" for message in self.real.messages),
            f"ours: {self.ours}",
        ]
        return "\n  ".join(lines)


def _predict(trial, store):
    """The verdict, or None if there is none, and the reason for it."""
    try:
        result = simulator_for([*trial.line, "-o", "out"], pool_folder(), store).simulate(trial.edits)
    except Exception:  # reported as a wrong answer, so that one does not end a long run
        return None, traceback.format_exc(limit=-3)
    reason = result.first_error or next(iter(result.doubts), "")
    return result.verdict, f"{result.verdict.name} {str(reason)[:400]}"


def _outcome(real, verdict):
    if real.fails and any(map(_CRASH.search, real.messages)):
        return "crashed"
    if verdict is Verdict.UNKNOWN:
        return "UNKNOWN"
    return "right" if verdict is (Verdict.FAILS if real.fails else Verdict.LINKS) else "WRONG"


def judgements(numbers):
    real_links, store = RealLinks(pool_folder()), Store()
    for number in numbers:
        trial = make_trial(random.Random(number))
        real = real_links.outcome(trial.real_line)
        verdict, ours = _predict(trial, store)
        yield Judgement(number, trial, real, _outcome(real, verdict), ours)


def _print_tally(judged):
    rows = defaultdict(list)
    for judgement in judged:
        trial = judgement.trial
        for name in (f"driver {trial.driver}", f"linker {trial.linker}", "total"):
            rows[name].append(judgement)
        if trial.edits:
            rows["of them what-ifs"].append(judgement)
    print(f"{'':18}" + "".join(f"{heading:>12}" for heading in ("links", "really fail", *OUTCOMES, "false LINKS")))
    for name, row in sorted(rows.items()):
        counts = Counter(judgement.outcome for judgement in row)
        failures = [judgement for judgement in row if judgement.real.fails]
        false_passes = sum(judgement.outcome == "WRONG" for judgement in failures)
        cells = (len(row), f"{len(failures) / len(row):.0%}", *(counts[outcome] for outcome in OUTCOMES), false_passes)
        print(f"{name:18}" + "".join(f"{cell:>12}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="run just these trials, and print them all")
    arguments = parser.parse_args()
    first = arguments.seed * _TRIALS_IN_SEED
    judged = []
    for judgement in judgements(arguments.only or range(first, first + arguments.count)):
        judged.append(judgement)
        if judgement.outcome != "right" or arguments.only:
            print(judgement.report, flush=True)
    _print_tally(judged)
    return any(judgement.outcome == "WRONG" for judgement in judged)


if __name__ == "__main__":
    sys.exit(main())
