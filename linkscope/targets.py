"""From the TARGETs of a command line to their links. A TARGET is a folder, a build file, an input or a log."""

from __future__ import annotations

import os
from collections.abc import Sequence

from linkscope.builds import discover
from linkscope.builds.pairing import uniquely_named
from linkscope.errors import LinkScopeError
from linkscope.model.links import Link
from linkscope.store.store import Store


def find_links(targets: Sequence[str], command: Sequence[str] = (), store: Store | None = None) -> list[Link]:
    """`command` is what follows `--`. A guessed link reads its files, so pass `store` to have them read only once."""
    if command:
        return discover.links_of_command(command, _folder_of_command(targets))
    store = store or Store()
    links: list[Link] = []
    inputs = []
    for target in targets or ["."]:
        if not os.path.exists(target):
            raise LinkScopeError(f"{target}: no such file or folder")
        if os.path.isdir(target):
            links += discover.links_in_folder(os.path.realpath(target), store)
        elif discover.is_build_file(target):
            links += discover.links_in_folder(os.path.realpath(os.path.dirname(target)), store)
        elif _is_link_input(target):
            inputs.append(os.path.abspath(target))
        else:
            links += _links_in_log(target)
    if inputs:
        links.append(_link_of_inputs(inputs, store))
    return uniquely_named(links)


def _folder_of_command(targets: Sequence[str]) -> str:
    if not targets:
        return os.getcwd()
    if len(targets) > 1 or not os.path.isdir(targets[0]):
        raise LinkScopeError("a command after -- goes with one folder at most, in which it would run")
    return os.path.realpath(targets[0])


# The readers below are imported on first use, to keep start-up short.


def _is_link_input(path: str) -> bool:
    from linkscope.builds.systems import guess

    return guess.is_link_input(path)


def _link_of_inputs(paths: Sequence[str], store: Store) -> Link:
    from linkscope.builds.systems import guess

    return guess.link_of_files(paths, os.getcwd(), store, name=os.path.basename(paths[0]))


def _links_in_log(path: str) -> list[Link]:
    from linkscope.logs import links

    return links.read_links(path)
