"""The libraries that shared libraries need. GNU ld alone opens them, and it does not look in the -L folders."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from linkscope.formats.facts import HostSymbols
from linkscope.link.host.find_inputs import HostFile
from linkscope.link.inputs import FoundFile, InputFiles, InputObject
from linkscope.model.host_options import Linker
from linkscope.model.links import HostLink, Input, Link, Role, Scope
from linkscope.regex import regex

_ORIGIN = regex(r"\$ORIGIN|\$\{ORIGIN\}")

NeededLibraries = Mapping[str, "InputObject | None"]  # by the name under which each is needed; None if not found


def soname_of(library: InputObject, symbols: HostSymbols) -> str:
    """The name by which others need it."""
    return symbols.soname or posixpath.basename(library.unit.path)


def find_needed_libraries(inputs: Sequence[HostFile], link: Link, host: HostLink, files: InputFiles) -> NeededLibraries:
    """For all shared libraries on the line, also those that the linker may leave out."""
    options = host.options
    if options.linker is not Linker.BFD or not (options.checks_libraries or options.copies_needed_libraries):
        return {}
    libraries = [obj for file in inputs if not file.is_lazy for obj in file.objects if obj.is_shared_library]
    on_line: dict[str, InputObject] = {}
    for library in reversed(libraries):
        on_line[library.ref.file_label] = on_line[soname_of(library, files.host_symbols(library.unit))] = library
    needed: dict[str, InputObject | None] = {}
    for library in libraries:  # the list grows as further ones are found
        for name in files.host_symbols(library.unit).needed:
            if needed.get(name):
                continue
            needed[name] = on_line.get(name) or _search(name, library, link, host, files)
            if (found := needed[name]) and name not in on_line:
                libraries.append(found)
    return needed


def _search(name: str, user: InputObject, link: Link, host: HostLink, files: InputFiles) -> InputObject | None:
    machine = files.host_symbols(user.unit).machine
    for folder in _folders_for(user, host, files) if "/" not in name else [link.folder]:
        path = posixpath.join(link.folder, folder, name)  # as it stands: `..` may follow a symbolic link
        file = files.store.file(path)
        if file.kind == "single" and file.units and files.machine_of(file) == machine:
            (library,) = files.objects_in(Input(path, path, Role.DRIVER), FoundFile(path, file, Scope.SYSTEM))
            if library.is_shared_library:
                return library
    return None


def _folders_for(user: InputObject, host: HostLink, files: InputFiles) -> Iterator[str]:
    def with_origin(folder: str) -> str:
        return _ORIGIN.sub(lambda _: posixpath.dirname(user.unit.path), folder)

    for folder in host.loader_folders:
        if folder.scope is not Scope.SYSTEM:
            yield with_origin(folder.spelling) if _ORIGIN.search(folder.spelling) else folder.path
    run_path = files.host_symbols(user.unit).run_path
    yield from map(with_origin, filter(None, run_path.split(":")))
    yield from (folder.path for folder in host.loader_folders if folder.scope is Scope.SYSTEM)
