"""Host links on Windows: link.exe and lld-link."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from linkscope.builds.commands.context import Context, NotALinkError, ResponseFiles, at_file
from linkscope.builds.commands.words import split_windows
from linkscope.builds.paths import file_name, locate_from_windows
from linkscope.model.links import HostLink, Input, LibraryFolder, Link

_OPTION = re.compile(r"[-/]([A-Za-z][\w-]*)(?::(.*))?", re.S)


def windows_input(spelling: str, context: Context, folders: Sequence[LibraryFolder]) -> Input:
    """A bare `x.lib` is searched for. One that is not at hand, as the system's never are, becomes `-lx`."""
    if spelling != file_name(spelling) or not spelling.lower().endswith(".lib"):
        return context.file(spelling)
    for folder in (context.folder, *(folder.path for folder in folders)):
        if os.path.isfile(path := locate_from_windows(spelling, folder)):
            return Input(spelling, path)
    return Input(f"-l{spelling[:-4].lower()}")


def parse_msvc(words: Sequence[str], context: Context) -> Link:
    arguments = ResponseFiles(context, split_windows).expand(words[1:], at_file)
    files = []
    values: dict[str, list[str]] = {}
    for word in arguments:
        if option := _OPTION.fullmatch(word):
            values.setdefault(option[1].lower(), []).append(option[2] or "")
        elif word and not word.lower().endswith((".res", ".def", ".manifest")):
            files.append(word)
    if not files or "lib" in values:
        raise NotALinkError(f"this {words[0]} command does not link")
    whole = {file_name(name).lower().removesuffix(".lib"): name for name in values.get("wholearchive", ())}
    named = {file_name(name).lower().removesuffix(".lib") for name in files}
    files += [name for stem, name in whole.items() if stem and stem not in named]
    folders = context.folders(values.get("libpath", ()))
    inputs = [
        windows_input(name, context, folders)._replace(
            whole="" in whole or file_name(name).lower().removesuffix(".lib") in whole
        )
        for name in files
    ]
    forced = {value.lower() for value in values.get("force", ())}
    host = HostLink(
        # Objects are read before any library, wherever they stand.
        tuple(sorted(inputs, key=lambda one: not one.path or one.path.lower().endswith(".lib"))),
        folders,
        shared="dll" in values,
        no_undefined=True,
        allow_duplicates=bool(forced & {"", "multiple"}),
        allow_undefined=bool(forced & {"", "unresolved"}),
        any_order=True,
        wanted=tuple(values.get("include", ())),
        output=context.locate(values.get("out", [os.path.splitext(files[0])[0] + ".exe"])[-1]),
        command=(words[0], *arguments),
    )
    return Link("", context.folder, None, host)
