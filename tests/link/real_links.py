"""What the real linkers say of a line."""

import json
import shlex
import tempfile
from typing import NamedTuple

from tests.toolkit import run

_MESSAGES_KEPT = 5


class RealOutcome(NamedTuple):
    fails: bool
    messages: list


class RealLinks:
    """Runs each line once, and keeps its outcome in the folder where it runs."""

    def __init__(self, folder, environment=None):
        self._folder = folder
        self._environment = environment
        self._file = folder / "real_outcomes.jsonl"
        self._file.touch()
        records = map(json.loads, self._file.read_text().splitlines())
        self._known = {line: RealOutcome(fails, messages) for line, fails, messages in records}

    def outcome(self, words):
        """The line has no -o."""
        line = shlex.join(words)
        if line not in self._known:
            with tempfile.TemporaryDirectory() as scratch:
                done = run([*words, "-o", f"{scratch}/out"], self._folder, check=False, env=self._environment)
            assert done.returncode >= 0, f"{line} was killed"
            self._known[line] = RealOutcome(done.returncode != 0, done.stdout.splitlines()[:_MESSAGES_KEPT])
            with self._file.open("a") as file:
                file.write(json.dumps([line, *self._known[line]]) + "\n")
        return self._known[line]
