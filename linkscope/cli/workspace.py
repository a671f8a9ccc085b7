"""From parsed arguments to a workspace."""

from __future__ import annotations

import argparse

from linkscope import workspace
from linkscope.store.store import Store
from linkscope.workspace import Request, Workspace


def request_of(args: argparse.Namespace) -> Request:
    return Request(tuple(args.targets), tuple(args.command), args.link, tuple(args.edits), device_only=args.device_only)


def open_workspace(args: argparse.Namespace) -> Workspace:
    return workspace.open_workspace(request_of(args), Store(args.jobs, cached=True))
