"""`linkscope record -- COMMAND`: run a build and keep its links."""

from __future__ import annotations

import argparse
import os
import sys

from linkscope.builds.recording.recorder import run_and_record
from linkscope.errors import LinkScopeError

_KILLED_BY_SIGNAL = 128  # as shells report it, plus the signal's number


def run(args: argparse.Namespace) -> int:
    if not args.command:
        raise LinkScopeError("give the build command after --, as in `linkscope record -- make -j8`")
    outcome = run_and_record(args.command, os.getcwd())
    # A file or a pipe gets the build's own output and nothing else.
    if sys.stderr.isatty():
        print("linkscope:", _summary(outcome.link_count), file=sys.stderr)
    if outcome.status < 0:
        signal_number = -outcome.status
        return _KILLED_BY_SIGNAL + signal_number
    return outcome.status


def _summary(link_count: int) -> str:
    if link_count == 0:
        return "the build ran no link. Was it up to date?"
    commands = "command" if link_count == 1 else "commands"
    return f"recorded {link_count} link {commands}. Open the links with `linkscope .`"
