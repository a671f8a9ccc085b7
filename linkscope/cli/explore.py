"""`linkscope TARGET`: the explorer, or the report where there is no terminal."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from linkscope.cli.output import write
from linkscope.formats.names import printable

if TYPE_CHECKING:
    from linkscope.workspace import Request


def run(args: argparse.Namespace) -> int:
    if getattr(args, "completion", None):
        from linkscope.cli.completion import script

        write(script(args.completion))
        return 0
    wants_report = args.format != "text" or args.strict or args.verify
    if wants_report or not has_terminal():
        from linkscope.cli import check

        return check.run(args)
    from linkscope.tui.app import Explorer, Options
    from linkscope.tui.look import locale_is_plain

    def request() -> Request:
        from linkscope.cli.workspace import request_of

        return request_of(args)

    prefix = ("demo", *filter(None, [args.lesson])) if args.name == "demo" else tuple(args.targets)
    app = Explorer(request, Options(args.theme, args.plain or locale_is_plain(), args.jobs, prefix=prefix))
    app.run(mouse=not args.no_mouse)
    if app.error:
        from linkscope.cli.explain import explain
        from linkscope.logs.errors import LogWithoutInputs

        if not isinstance(app.error, LogWithoutInputs):
            raise app.error
        return explain(app.error.data)
    if app.session and (command := app.session.restoring_command(app.options.prefix)):
        write(f"To come back to these edits:\n  {printable(command)}\n")
    return app.return_code or 0


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
