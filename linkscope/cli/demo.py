"""`linkscope demo [LESSON]`: a bundled failing build."""

from __future__ import annotations

import argparse

from linkscope import demo
from linkscope.cli import explore


def run(args: argparse.Namespace) -> int:
    args.targets = [demo.path_of(args.lesson)]
    if explore.has_terminal():
        return explore.run(args)
    explore.run(args)  # prints the report. The demo is meant to fail, so its verdict is not the status
    return 0
