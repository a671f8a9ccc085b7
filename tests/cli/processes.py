"""LinkScope as a process of its own."""

import os
import subprocess
import sys

from tests.toolkit import ROOT

LINKSCOPE = f"{sys.executable} -m linkscope"


def environment(**more):
    return {**os.environ, "PYTHONPATH": str(ROOT), **more}


def shell(script, folder, **variables):
    return subprocess.run(
        ["bash", "-c", script], cwd=folder, env=environment(**variables), capture_output=True, text=True, timeout=120
    )
