"""A link case is a shell script that builds a few inputs and records one link. The real link is its judge."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.toolkit import built_once, release, run

HERE = Path(__file__).parent
NAMES = sorted(path.stem for path in (HERE / "cases").glob("*.sh"))


class Case(NamedTuple):
    folder: Path
    command: list
    what_if: list
    passes: bool
    log: str


def load(name, edited=False):
    script = (HERE / "prelude.sh").read_text() + (HERE / "cases" / f"{name}.sh").read_text()

    def build(folder):
        environment = {**os.environ, "EDITED": "yes" * edited, "CUDA_RELEASE": "{}.{}".format(*release())}
        run(script, folder, env=environment)
        if not (folder / "skipped.txt").exists():
            real = run(["bash", "link.txt"], folder, check=False)
            (folder / "real.log").write_text(real.stdout)
            (folder / "real.status").write_text(str(real.returncode))

    folder = built_once(name + "-edited" * edited, script, build)
    if (folder / "skipped.txt").exists():
        pytest.skip((folder / "skipped.txt").read_text())
    what_if = folder / "what_if.txt"
    return Case(
        folder,
        shlex.split((folder / "link.txt").read_text()),
        shlex.split(what_if.read_text()) if what_if.exists() else [],
        (folder / "real.status").read_text() == "0",
        (folder / "real.log").read_text(),
    )
