"""`linkscope pack TARGET -o FILE.zip`: one link and its inputs, to open anywhere."""

from __future__ import annotations

import argparse
import os

from linkscope.cli.workspace import open_workspace
from linkscope.formats.names import printable
from linkscope.packs.writer import write_pack
from linkscope.store.small_files import MEBIBYTE


def run(args: argparse.Namespace) -> int:
    analyst, result, _ = open_workspace(args).most_urgent()
    sources = analyst.source_files(result.edits) if args.sources else []
    write_pack(args.output, analyst.link, result.edits, analyst.store, sources, args.lesson or "")
    size = os.path.getsize(args.output) / MEBIBYTE
    print(printable(f"Packed the link of {analyst.link.name} into {args.output} ({max(size, 0.1):.1f} MiB)."))
    held = "compiled code and source files" if sources else "compiled code, but no source files"
    print(f"It holds {held}. Share it only with those who may have that code.")
    return 0
