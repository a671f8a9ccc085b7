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
    status, count = run_and_record(args.command, os.getcwd())
    # A file or a pipe gets the build's own output and nothing else.
    if sys.stderr.isatty():
        kept = f"recorded {count} link command{'s' * (count != 1)}. Open the links with `linkscope .`"
        print("linkscope:", kept if count else "the build ran no link. Was it up to date?", file=sys.stderr)
    return status if status >= 0 else _KILLED_BY_SIGNAL - status
