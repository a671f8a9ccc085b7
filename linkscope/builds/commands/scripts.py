"""The links in the shell lines that a build wrote down. They are read, never run."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from linkscope.builds.commands.context import Context, NotALinkError
from linkscope.builds.commands.parse import output_name, parse_command, unreadable_link
from linkscope.builds.commands.words import ShellCommand, split_shell
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link, Standing


def commands_in(script: str, context: Context) -> Iterator[tuple[ShellCommand, Context]]:
    """Each command with the folder that it runs in. As in a Makefile, a `cd` lasts to the end of its line."""
    for line in script.replace("\\\n", "").split("\n"):
        here = context
        for command in split_shell(line):
            if command.words[0] == "cd":
                here = here._replace(folder=here.locate(command.words[-1]))
            else:
                yield command, here


def links_in(script: str, context: Context) -> list[Link]:
    links = []
    for command, here in commands_in(script, context):
        if not (link := link_of(_with_patterns_expanded(command, here.folder), here)):
            continue
        if command.unexpanded:
            doubt = f"the link line holds {command.unexpanded[0]}, whose value only the build's shell knew"
            link = unreadable_link(link.name, link.folder, doubt)
        links.append(link)
    return links


def link_of(words: Sequence[str], context: Context) -> Link | None:
    """None for any other command. A link that cannot be read is still a link, so that it hides no other."""
    try:
        link = parse_command(words, context.folder, context)
    except NotALinkError:
        return None
    except LinkScopeError as error:
        return unreadable_link(output_name(words), context.folder, str(error))
    # A script that merely takes nvcc's path as an argument looks like a line that nvcc refuses.
    return None if link.refusal and context.standing is not Standing.PASTED and "-o" not in words else link


def archive_made_by(words: Sequence[str], context: Context) -> tuple[str, list[str]] | None:
    """The archive and the new members of an `ar` command."""
    for index, word in enumerate(words[:-2]):
        if os.path.basename(word).rstrip("-0123456789").rpartition("-")[2] == "ar":
            files = [name for name in words[index + 2 :] if not name.startswith(("-", "@"))]
            return (context.locate(files[0]), [context.locate(name) for name in files[1:]]) if files else None
    return None


def _with_patterns_expanded(command: ShellCommand, folder: str) -> Sequence[str]:
    if not command.patterns:
        return command.words
    import glob

    words = []
    for word in command.words:
        is_pattern = word in command.patterns and "\0" not in word and word.count("/") < 100
        matches = sorted(glob.glob(os.path.join(glob.escape(folder), word))) if is_pattern else []
        words += [match if word.startswith("/") else match.removeprefix(folder + "/") for match in matches] or [word]
    return words


def build_environment() -> dict[str, str]:
    """What a build that is run from here inherits, short of NVCC_APPEND_FLAGS, of which its files keep no trace."""
    return {"LIBRARY_PATH": os.environ.get("LIBRARY_PATH", "")}
