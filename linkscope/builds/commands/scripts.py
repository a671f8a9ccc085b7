"""The links in the shell lines that a build wrote down. The lines are read, never run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linkscope.builds.commands.context import Context
from linkscope.builds.commands.errors import NotALinkError
from linkscope.builds.commands.parse import output_name, parse_command, unreadable_link
from linkscope.builds.commands.words import ShellCommand, split_shell
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link, Standing
from linkscope.store import scan

_ARCHIVER = r"(?:.*-)?ar[-\d]*"  # such as ar, llvm-ar-19 and x86_64-linux-gnu-gcc-ar
_DEEPEST_PATTERN = 100  # glob recurses once for each folder


class ArchiveUpdate(NamedTuple):
    archive: str
    members: tuple[str, ...]  # the files that are added


def commands_in(script: str, context: Context) -> Iterator[tuple[ShellCommand, Context]]:
    """Each command with the context that it runs in. As in a Makefile, a `cd` lasts to the end of its line."""
    for line in script.replace("\\\n", "").split("\n"):
        line_context = context
        for command in split_shell(line):
            if command.words[0] == "cd":
                line_context = line_context._replace(folder=line_context.locate(command.words[-1]))
            else:
                yield command, line_context


def links_in(script: str, context: Context) -> list[Link]:
    links = []
    for command, command_context in commands_in(script, context):
        link = link_of(_with_patterns_expanded(command, command_context.folder), command_context)
        if not link:
            continue
        if command.unexpanded:
            doubt = f"the link line holds {command.unexpanded[0]}, whose value only the build's shell knew"
            link = unreadable_link(link.name, link.folder, doubt)
        links.append(link)
    return links


def link_of(words: Sequence[str], context: Context) -> Link | None:
    """None if the command is no link. A link that cannot be read gives a stand-in, so that it hides no other."""
    try:
        link = parse_command(words, context.folder, context)
    except NotALinkError:
        return None
    except LinkScopeError as error:
        return unreadable_link(output_name(words), context.folder, str(error))
    # `python generate.py /usr/bin/nvcc notes.txt` looks like a launcher before a line that nvcc refuses.
    if link.refusal and context.standing is not Standing.PASTED and "-o" not in words:
        return None
    return link


def archive_update(words: Sequence[str], context: Context) -> ArchiveUpdate | None:
    """What a command of the form `ar MODE ARCHIVE FILE...` does. None for any other command."""
    for index, word in enumerate(words):
        if re.fullmatch(_ARCHIVER, os.path.basename(word)):
            after_mode = words[index + 2 :]
            files = [context.locate(name) for name in after_mode if not name.startswith(("-", "@"))]
            if not files:
                return None
            archive, *members = files
            return ArchiveUpdate(archive, tuple(members))
    return None


def build_environment() -> dict[str, str]:
    """What a build would inherit if it ran now. NVCC_APPEND_FLAGS is left out: its files do not show if it was set."""
    return {"LIBRARY_PATH": os.environ.get("LIBRARY_PATH", "")}


def _with_patterns_expanded(command: ShellCommand, folder: str) -> Sequence[str]:
    if not command.patterns:
        return command.words
    words = []
    for word in command.words:
        matches = _files_matching(word, folder) if word in command.patterns else []
        words += matches or [word]  # the shell, too, keeps a pattern that matches nothing
    return words


def _files_matching(pattern: str, folder: str) -> list[str]:
    import glob

    if "\0" in pattern or pattern.count("/") >= _DEEPEST_PATTERN:
        return []
    matches = sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))
    if not matches:
        scan.names_in(folder)  # glob hides every error. This raises if the cause was trouble on the machine
    if os.path.isabs(pattern):
        return matches
    return [match.removeprefix(folder + "/") for match in matches]
