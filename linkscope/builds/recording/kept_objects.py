"""The objects of a line that compiles and links, such as `nvcc a.cu b.cu`. The compiler deletes its own."""

from __future__ import annotations

import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from linkscope.builds.recording import RECORD_FOLDER
from linkscope.builds.recording.links_file import RecordedCommand
from linkscope.model.links import Link, Role
from linkscope.regex import regex
from linkscope.store.disk import replacing

_ADDED_BY_DRIVER = regex(r"\w*crt[\w-]*\.o|.*_dlink\.o")  # start files, and nvcc's own device link
_LANGUAGE_OPTION = regex(r"(?:-x|--x)(?P<language>.*)")


def keep_objects(command: RecordedCommand, link: Link, tool_arguments: Sequence[str]) -> list[str]:
    """Copy the objects that a tool is about to link. Returns the copies, in the order of their sources."""
    inputs = link.lines[0].inputs
    sources = [given for given in inputs if given.role is Role.SOURCE]
    written = {given.spelling for given in inputs if given.role is Role.USER}
    compiled = [
        word
        for word in tool_arguments
        if word.endswith(".o") and word not in written and not _ADDED_BY_DRIVER.fullmatch(os.path.basename(word))
    ]
    compiled = [word for word in compiled if os.path.join(command.folder, word) != command.output]
    if not sources or len(compiled) != len(sources):
        return []
    folder = _folder_for(command)
    os.makedirs(folder, exist_ok=True)
    copies: list[str] = []
    for source, original in zip(sources, compiled):
        copy = os.path.join(folder, f"{source.name}.o")
        if copy in copies:
            copy = os.path.join(folder, f"{source.name}.{len(copies)}.o")
        with open(os.path.join(command.folder, original), "rb") as content, replacing(copy, 0o644) as file:
            shutil.copyfileobj(content, file)
        copies.append(copy)
    return copies


def discard_unused(commands: Sequence[RecordedCommand], recording: Sequence[RecordedCommand]) -> None:
    """Delete the copies that were made for `commands`, and that the recording no longer names."""
    in_use = {path for command in recording for path in command.objects}
    for command in commands:
        folder = _folder_for(command)
        for path in set(command.objects) - in_use:
            if os.path.dirname(path) == folder:
                with suppress(OSError):
                    os.unlink(path)
                    os.rmdir(folder)  # once it is empty


def _folder_for(command: RecordedCommand) -> str:
    """One for each output, so that linking again replaces the copies."""
    number = zlib.crc32(os.fsencode(os.path.relpath(command.output, command.root)))
    return os.path.join(command.root, RECORD_FOLDER, "objects", f"{number:08x}")


def with_objects(words: Sequence[str], objects_by_source: Mapping[str, str]) -> Iterator[str]:
    """The command that links the copies. It has no -x, which would make sources of them."""
    rest = iter(words)
    for word in rest:
        language_option = _LANGUAGE_OPTION.fullmatch(word)
        if not language_option:
            yield objects_by_source.get(word, word)
        elif not language_option["language"]:
            next(rest, None)
