"""Shell completion, which shtab makes from the same arguments that the commands parse."""

from __future__ import annotations

import argparse
import shlex

import shtab

from linkscope.cli.arguments import HELP, NAMED_SUBCOMMANDS, Subcommand, add_arguments, add_flags

# shtab has no way to say that the first word is a command or else a file. Each of these adds the files.
_BASH_FILES = "complete -o default -o bashdefault -F _shtab_linkscope linkscope"
_FISH_FILES = "complete -c linkscope --force-files"
_ZSH_FILES = """\
functions[_linkscope_with_command]=$functions[_shtab_linkscope]
_shtab_linkscope() {
  if (( CURRENT > 2 )) && [[ $words[2] == (COMMANDS) ]]; then
    _linkscope_with_command || _files
  else
    (( CURRENT == 2 )) && _shtab_linkscope_commands
    _arguments -s ${_shtab_linkscope_options:#[*:]*} '*:TARGET:_files'
  fi
}""".replace("COMMANDS", "|".join(NAMED_SUBCOMMANDS))


def script(shell: str) -> str:
    generated = shtab.complete(_parser_of_all_commands(), shell)
    if shell == "zsh":
        # Only under `eval` does shtab's script register itself, and users may `source` ours.
        return f"eval {shlex.quote(generated)}\n{_ZSH_FILES}\n"
    files = _FISH_FILES if shell == "fish" else _BASH_FILES
    return f"{generated}\n{files}\n"


def _parser_of_all_commands() -> argparse.ArgumentParser:
    """Only for completion: to parse, we pick the command first, as argparse cannot take a TARGET in its place."""
    parser = argparse.ArgumentParser(prog="linkscope")
    add_flags(parser, Subcommand.EXPLORE)
    subparsers = parser.add_subparsers(metavar="TARGET")
    for name, subcommand in NAMED_SUBCOMMANDS.items():
        subparser = subparsers.add_parser(name, help=HELP[subcommand].summary)
        add_arguments(subparser, subcommand)
        _complete_file_names(subparser)
    _complete_file_names(parser)
    return parser


def _complete_file_names(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:  # argparse has no public list of them
        if action.nargs != 0 and not action.choices:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
