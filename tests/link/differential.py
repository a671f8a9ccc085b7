"""Random link lines and what-ifs, predicted and then really linked.

`python -m tests.link.differential COUNT [SEED [POOL_SIZE]]` runs many and prints each disagreement.
"""

import random
import sys
import tempfile
from collections import Counter
from typing import NamedTuple

from linkscope.errors import LinkScopeError
from linkscope.model.doubts import MayBeInlinedAway
from linkscope.model.edits import parse_edit
from linkscope.model.results import Verdict
from linkscope.report.nvlink import nvlink_lines
from tests.link.pool import EDITED, SPELLINGS, Pool
from tests.toolkit import diagnostics, run, simulator_for

_ARCHES = [["80"]] * 5 + [["86"], ["90"], ["80", "90"], ["90", "86"]]
_OPTIONS = [[]] * 24 + [
    ["-G"],
    ["-w"],
    ["-Werror", "all-warnings"],
    ["-Xnvlink", "--ignore-host-info"],
    ["-Xnvlink", "--suppress-stack-size-warning"],
    ["-Xnvlink", "--suppress-arch-warning"],
    ["-Xnvlink", "--keep-system-libraries"],
    ["-Xnvlink", "--kernels-used=k1"],
    ["-cudadevrt", "none"],
]


class Trial(NamedTuple):
    line: list
    edits: list
    real_line: list  # with the edits really made
    real_folder: str


def _inputs(pool, chance):
    """Mostly objects that fit together, since random ones nearly always clash before anything else is checked."""
    contents = {**{name: [name] for name in pool.sources}, **pool.archives}
    inputs, strong, defined, needed = [], set(), set(), set()
    for _ in range(chance.randint(1, 8)):
        offers = chance.sample(sorted(contents), len(contents))
        sources = {name: [pool.sources[member] for member in contents[name]] for name in offers}
        if chance.random() < 0.93:
            offers = [
                name for name in offers if not any(source.strong & strong - {*EDITED} for source in sources[name])
            ]
            offers = [
                name for name in offers if not any(set(contents[name]) & set(contents[other]) for other in inputs)
            ]
            offers.sort(key=lambda name: not any(source.defines & needed - defined for source in sources[name]))
        for source in sources[offers[0]] if offers else ():
            strong, defined, needed = strong | source.strong, defined | source.defines, needed | source.needs
        inputs += offers[:1]
    inputs += [name for name in [*pool.oddities, "alone.o"] if chance.random() < 0.05]
    inputs = [f"-l{name[3:-2]}" if name.endswith(".a") and chance.random() < 0.3 else name for name in inputs]
    inputs += [name for name in ("-lcudadevrt", "-lcudart_static", "-lempty", "-lm") if chance.random() < 0.07]
    chance.shuffle(inputs)
    return inputs if not all(name.startswith("-l") for name in inputs) else ["host.o", *inputs]


def _named_once(inputs):
    """The objects and pool archives that an edit can name without saying which mention it means."""
    files = [f"lib{name[2:]}.a" if name.startswith("-l") else name for name in inputs]
    own = [name for name in inputs if name.startswith(("-la", "lib")) or name.endswith(".o")]
    return [name for name, file in zip(inputs, files) if name in own and files.count(file) == 1]


def make_trial(pool, chance):
    inputs, arches, options = _inputs(pool, chance), chance.choice(_ARCHES), chance.choice(_OPTIONS)
    mode = chance.choice([["-dlink"]] * 6 + [["-shared"], ["-shared", "-Xlinker", "--no-undefined"]])

    def line(inputs, arches):
        targets = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in arches]
        return ["nvcc", *mode, *targets, *options, "-L.", *inputs]

    edits, edited, edited_arches, folder = [], list(inputs), arches, "base"
    for action in chance.sample(["drop", "move", "add", "arch", "rewrite"], chance.choice([0, 1, 1, 2])):
        own = _named_once(edited)
        if action == "drop" and own and sum(not name.startswith("-l") for name in edited) > 1:
            edits.append(parse_edit("drop", name := chance.choice(own)))
            edited.remove(name)
        elif action == "move" and len(own) > 1:
            (moved, anchor), side = chance.sample(own, 2), chance.choice(["before", "after"])
            edits.append(parse_edit("move", f"{moved}:{side}:{anchor}"))
            edited.remove(moved)
            edited.insert(edited.index(anchor) + (side == "after"), moved)
        elif action == "add":
            edits.append(parse_edit("add", name := chance.choice(sorted(pool.sources))))
            edited.append(name)
        elif action == "arch":
            edited_arches = chance.choice(_ARCHES)
            edits.append(parse_edit("arch", ",".join(edited_arches)))
        elif action == "rewrite":
            folder = chance.choice(sorted(SPELLINGS))
    if folder != "base":
        # The source edit reaches only the copies that were strong.
        for holder in dict.fromkeys(f"lib{name[2:]}.a" if name.startswith("-la") else name for name in edited):
            if holder in ("merged.o", "libcopy.a", "libnotes.a"):
                return make_trial(pool, chance)
            for member in pool.archives.get(holder, [holder] * (holder in pool.sources)):
                where = holder if holder == member else f"{holder}:{member}"
                edits += [
                    parse_edit(folder, f"{name}@{where}") for name in EDITED if name in pool.sources[member].strong
                ]
    return Trial(line(inputs, arches), edits, line(edited, edited_arches), folder)


def judge(pool, trial):
    """`exact`, `verdict`, `unknown` or `WRONG`, and what differed."""
    with tempfile.TemporaryDirectory() as scratch:
        real = run([*trial.real_line, "-o", f"{scratch}/out.o"], pool.folder / trial.real_folder, check=False)
    simulator = simulator_for(trial.line, pool.folder / "base")
    simulator.simulate()
    try:
        result = simulator.simulate(trial.edits)
    except LinkScopeError as error:
        # An object with no code for these targets has no device symbol to edit.
        assert "no symbol is called" in str(error), (trial, error)
        return "refused", ""
    fresh = simulator_for(trial.line, pool.folder / "base").simulate(trial.edits)
    assert fresh.faults == result.faults, f"what an earlier simulation left changed the result: {trial}"
    expected, predicted = diagnostics(real.stdout), diagnostics("\n".join(nvlink_lines(result)))
    flags = " ".join(word for edit in trial.edits for word in edit.flag)
    report = "\n".join(
        [f"{flags} -- {' '.join(trial.line)}"]
        + [f"  real only: {line}" for line in expected if line not in predicted]
        + [f"  ours only: {line}" for line in predicted if line not in expected]
    )
    if result.verdict is Verdict.UNKNOWN:
        outcome = "optimiser" if isinstance(result.doubts[0], MayBeInlinedAway) else "unknown"
        return outcome, f"{report}\n  {result.doubts[0]}"
    if bool(real.returncode) != (result.verdict is Verdict.FAILS):
        return "WRONG", f"{report}\n  real: {real.stdout[-400:]}\n  ours: {result.first_error}"
    return "exact" if expected == predicted else "verdict", report


def outcomes(pool, seeds):
    for seed in seeds:
        yield judge(pool, make_trial(pool, random.Random(seed)))


def main(count, seed=0, size=48):
    tally = Counter()
    for outcome, report in outcomes(Pool(seed, size), range(seed * 100_000, seed * 100_000 + count)):
        tally[outcome] += 1
        if outcome in ("WRONG", "verdict", "unknown"):
            print(outcome, report, flush=True)
    print(dict(tally))
    return "WRONG" in tally


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
