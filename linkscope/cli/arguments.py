"""The commands and their flags."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from typing import Any

from linkscope import __version__

COMMANDS = {
    "check": "print the verdict and the findings",
    "fix": "print ranked fixes, or the best one as a patch",
    "explain": "explain a build log or a mangled name",
    "record": "run a build and keep its links for `linkscope .`",
    "pack": "write one link and its inputs to a file that opens anywhere",
    "demo": "open a bundled failing build, or a lesson",
}
WHAT_IFS = {
    "drop": ("INPUT", "leave out an object, a library or lib.a:member.o"),
    "move": ("A:before:B", "reorder; also A:after:B"),
    "inline": ("SYMBOL", "as if `inline` were written"),
    "weak": ("SYMBOL", "weak, and always kept"),
    "static": ("SYMBOL", "a private copy in each file"),
    "add": ("PATH", "add a library or an object"),
    "arch": ("80,90", "link for other targets"),
    "device-link": (None, "add a missing device link, or redo a stale one"),
    "toolkit": ("12.4", "link with another release's rules"),
}
_EXAMPLES = {
    "explore": """\
linkscope build/                     explore a build folder
linkscope build.log                  explore the link in a log
linkscope -- nvcc -dlink a.o b.o     explore a pasted link command
linkscope demo                       try it, with no toolkit or build""",
    "check": """\
linkscope check build/ --strict
linkscope check build/ --inline geo::norm --drop libold.a --verify
linkscope check --format nvlink -- nvcc -dlink -arch=sm_80 a.o b.o

exit status: 0 links, 1 fails, 2 wrong call or nothing to read, 3 unknown""",
    "fix": "linkscope fix build/\nlinkscope fix build/ --patch | patch -p1",
    "explain": "linkscope explain build.log\nmake 2>&1 | linkscope explain -\nlinkscope explain _ZN4tide6minmodEff",
    "record": "linkscope record -- make -j8\nlinkscope record -- ./build.sh",
    "pack": "linkscope pack build/ --sources -o failing-link.zip",
    "demo": "linkscope demo\nlinkscope demo 3\nlinkscope demo diamond",
}


class _WhatIf(argparse.Action):
    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, value: Any, flag: str | None = None
    ) -> None:
        args.edits = [*args.edits, (self.const, value or "")]


def parser_for(name: str) -> argparse.ArgumentParser:
    is_main = name == "explore"
    examples = "examples:\n" + "\n".join(f"  {line}".rstrip() for line in _EXAMPLES[name].splitlines())
    commands = "commands, each with its own --help:\n" + "".join(
        f"  {word:<9}{text}\n" for word, text in COMMANDS.items()
    )
    parser = argparse.ArgumentParser(
        prog="linkscope" if is_main else f"linkscope {name}",
        usage="%(prog)s "
        + {"explain": "LOG|NAME|-", "record": "-- COMMAND", "demo": "[LESSON] [options]"}.get(
            name, "[TARGET ...] [options] [-- LINK COMMAND]"
        ),
        description="Explore a failed CUDA link, and try fixes without rebuilding."
        if is_main
        else f"{COMMANDS[name].capitalize()}.",
        epilog=f"{commands}\n{examples}" if is_main else examples,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=80),  # measuring it slows every start
        allow_abbrev=False,
    )
    parser.set_defaults(name=name, edits=[], link="", format="text", strict=False, verify=False, whole_names=False)
    if name == "explain":
        parser.add_argument(
            "source",
            metavar="LOG|NAME|-",
            nargs="?",
            default="-",
            help="a file, a mangled name, or - for standard input",
        )
    elif name != "record":
        _add_link_options(parser, name)
    return parser


def _add_link_options(parser: argparse.ArgumentParser, name: str) -> None:
    if name == "demo":
        parser.add_argument("lesson", metavar="LESSON", nargs="?", help="a lesson's number or name")
    else:
        targets = "a build folder, a log, a pack, or objects and archives (default: the current folder)"
        parser.add_argument("targets", metavar="TARGET", nargs="*", help=targets)
        parser.add_argument("--link", metavar="NAME", default="", help="pick one of several links")
    parser.add_argument("--jobs", metavar="N", type=int, default=0, help="read on at most N cores")
    if name in ("explore", "check"):
        parser.add_argument("--format", choices=("text", "json", "nvlink"), default="text", help="of the report")
        parser.add_argument("--strict", action="store_true", help="count a risk as a failure")
        parser.add_argument("--verify", action="store_true", help="also run the real nvlink, in a temporary folder")
        parser.add_argument("--whole-names", action="store_true", help="do not fold long names")
    if name in ("explore", "demo"):
        parser.add_argument("--theme", choices=("dark", "light", "terminal"), help="`terminal` uses its own 16 colours")
        parser.add_argument("--plain", action="store_true", help="draw with ASCII only")
        parser.add_argument("--no-mouse", action="store_true", help="leave the mouse to the terminal")
    if name == "explore":
        parser.add_argument("--version", action="version", version=f"linkscope {__version__}")
        parser.add_argument("--completion", choices=("bash", "zsh", "fish"), help="print a completion script")
    if name == "fix":
        parser.add_argument("--patch", action="store_true", help="print the best fix as a diff for `patch -p1`")
    if name == "pack":
        parser.add_argument("-o", "--output", metavar="FILE.zip", required=True)
        parser.add_argument("--sources", action="store_true", help="include the source files that findings point to")
        parser.add_argument("--lesson", metavar="FILE.json", help="make the pack a lesson")
    group = parser.add_argument_group("what-ifs, which repeat and apply in order")
    for action, (value, text) in WHAT_IFS.items():
        group.add_argument(
            f"--{action}",
            action=_WhatIf,
            const=action,
            dest="edits",
            metavar=value,
            nargs=None if value else 0,
            help=text,
        )


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    words = list(arguments)
    split = words.index("--") if "--" in words else len(words)
    words, command = words[:split], words[split + 1 :]
    name = words.pop(0) if words and words[0] in COMMANDS else "explore"
    # argparse would take the -lname in `--drop -lname` for a flag.
    for position in reversed(range(1, len(words))):
        if words[position - 1] in ("--drop", "--move", "--add") and words[position].startswith("-l"):
            words[position - 1] += "=" + words.pop(position)
    parser = parser_for(name)
    if split < len(arguments) and not command:
        parser.error("a command must follow --")
    args = parser.parse_intermixed_args(words)
    args.command = command
    return args
