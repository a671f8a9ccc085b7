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
from linkscope.model.links import DeviceLink, LineSource, Link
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
        for written in split_shell(line):
            command = _with_home_expanded(written, context)
            if command.words[0] == "cd":
                line_context = line_context._replace(folder=line_context.locate(command.words[-1]))
            else:
                yield command, line_context


def links_in(script: str, context: Context) -> list[Link]:
    links = []
    for position, (command, command_context) in enumerate(commands_in(script, context)):
        command_context = command_context._replace(may_have_new_folders=position > 0)
        link = link_of(_with_patterns_expanded(command, command_context.folder), command_context)
        if link:
            links.append(_with_unknown_inputs(link, command, command_context) if command.unexpanded else link)
    return links


def _with_unknown_inputs(link: Link, command: ShellCommand, context: Context) -> Link:
    """A variable could stand for any inputs, so none is judged. The line's targets and toolkit stay."""
    doubt = f"the link line holds {command.unexpanded[0]}, whose value only a shell knows"
    stand_in = unreadable_link(link.name, link.folder, doubt)
    if link.refusal:  # nvcc has taken the variable for a file with no extension
        link = link_of(["unknown.o" if word in command.unexpanded else word for word in command.words], context) or link
    targets = link.device.targets if link.device else ()
    return stand_in._replace(device=DeviceLink((), targets=targets), toolkit=link.toolkit)


def _with_home_expanded(command: ShellCommand, context: Context) -> ShellCommand:
    """Only a pasted line is known to run with this user's home folder."""
    if not command.in_home:
        return command
    if context.line_source is not LineSource.PASTED:
        return command._replace(unexpanded=command.unexpanded + command.in_home)

    def expanded(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(os.path.expanduser(word) if word in command.in_home else word for word in words)

    return command._replace(words=expanded(command.words), patterns=expanded(command.patterns))


def link_of(words: Sequence[str], context: Context) -> Link | None:
    """None if the command is no link. A link that cannot be read gives a stand-in, so that it hides no other."""
    try:
        link = parse_command(words, context.folder, context)
    except NotALinkError:
        return None
    except LinkScopeError as error:
        return unreadable_link(output_name(words), context.folder, str(error))
    # `python generate.py /usr/bin/nvcc notes.txt` looks like a launcher before a line that nvcc refuses.
    if link.refusal and context.line_source is not LineSource.PASTED and "-o" not in words:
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
