"""Which installed library defines a symbol that the host link lacks."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from linkscope.errors import FormatError
from linkscope.link.inputs import FoundFile, InputFiles, InputObject
from linkscope.model.known_libraries import known_library_of
from linkscope.model.links import HostLink, Input, LibraryFolder, Link, Scope
from linkscope.regex import regex
from linkscope.toolchain import installations

_OF_THE_COMPILER = ("m", "stdc++", "quadmath", "atomic")  # their symbols have no common prefix
_LIBRARY_FILE = regex(r"lib(.+)\.(?:a|so)")
_MOST_UNLIKELY_LIBRARIES = 100


class FoundLibrary(NamedTuple):
    symbols: set[str]
    definer: InputObject  # its spelling is what to add to the line


def find_libraries(symbols: Collection[str], link: Link, host: HostLink, files: InputFiles) -> Iterator[FoundLibrary]:
    """The libraries on the line are not searched again."""
    missing = set(symbols)
    on_line = (files.for_host(given, host.folders) for given in (*host.inputs, *host.after))
    searched = {found.file.path for found in on_line if found}
    candidates = _candidates(symbols, link, host, files)
    while missing and (candidate := next(candidates, None)):
        given, found = candidate
        if found.file.path in searched:
            continue
        searched.add(found.file.path)
        for obj in _objects_of(given, found, files):
            if defined := missing & files.host_definitions(obj.unit):
                missing -= defined
                yield FoundLibrary(defined, obj)


def _candidates(
    symbols: Collection[str], link: Link, host: HostLink, files: InputFiles
) -> Iterator[tuple[Input, FoundFile]]:
    """The likely ones first. The system's folders hold thousands of libraries, so only those are tried there."""
    is_static = any(given.static for given in host.after)
    known = dict.fromkeys(filter(None, map(known_library_of, sorted(symbols))))
    likely = [name for library in known for name in library.names]
    unlikely = islice(_libraries_in_own_folders(host, files), _MOST_UNLIKELY_LIBRARIES)
    for name in (*likely, *_OF_THE_COMPILER, *unlikely):
        given = Input(f"-l{name}", static=is_static)
        if found := files.for_host(given, host.folders):
            yield given, found
        elif name in likely and (found := files.for_host(given, _toolkit_folders(link))):
            yield Input(found.file.path, found.file.path), found


def _libraries_in_own_folders(host: HostLink, files: InputFiles) -> Iterator[str]:
    of_system = {folder.path for folder in host.folders if folder.scope is Scope.SYSTEM}
    for folder in host.folders:
        if folder.path not in of_system:
            names = sorted(files.store.listing(folder.path) or ())
            yield from (found[1] for found in map(_LIBRARY_FILE.fullmatch, names) if found)


def _toolkit_folders(link: Link) -> list[LibraryFolder]:
    """For a line that lacks their -L."""
    if link.device:
        return [folder for folder in link.device.folders if folder.scope is Scope.TOOLKIT]
    paths = map(os.path.realpath, installations.users_installation().folders)
    return [LibraryFolder(path, path, Scope.TOOLKIT) for path in paths]


def _objects_of(given: Input, found: FoundFile, files: InputFiles) -> Iterator[InputObject]:
    """For a linker script such as `libm.so`, those of the files that it names."""
    for obj in files.objects_in(given, found):
        yield obj
        if not obj.ref.member and obj.unit.outline.format == "other":
            with suppress(FormatError):
                for path in filter(os.path.isabs, obj.unit.linker_script().inputs):
                    yield from files.objects_in(given, FoundFile(path, files.store.file(path), found.scope))
