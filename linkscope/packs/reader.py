"""Opening a pack: one link with its inputs and edits, in a zip file. docs/packs.md describes the format.

The files are unpacked into a temporary folder and read like any build. Every path in the manifest is relative to it.
"""

from __future__ import annotations

import atexit
import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import quote

from linkscope.errors import LinkScopeError
from linkscope.model.links import DeviceLink, HostLink, Input, LibraryFolder, Link, Scope, Toolkit
from linkscope.packs.facts import FileFacts, read_facts, stand_in
from linkscope.packs.json_fields import Reader, listed, number, optional, pair, record, text
from linkscope.packs.lesson import Edits, Lesson, read_edit, read_lesson
from linkscope.packs.records import PackRecords
from linkscope.store.small_files import MEBIBYTE
from linkscope.store.store import Stamp, Store

VERSION = 1
MANIFEST, LESSON = "manifest.json", "lesson.json"
MOST_FILES = 200_000
LARGEST_CONTENT = 16 * 1024 * MEBIBYTE
LARGEST_MANIFEST = 256 * MEBIBYTE


class Pack(NamedTuple):
    link: Link
    edits: Edits
    lesson: Lesson | None


class PackedFile(NamedTuple):
    path: str
    modified: int = 0  # in nanoseconds
    same_as: str = ""  # an earlier file, of which this is a hard or symbolic link
    facts: FileFacts | None = None  # in place of its bytes


def entry_name(place: str) -> str:
    return "files/" + quote(os.fsencode(place), "/+ ")


def lesson_entry_name(pack: str) -> str:
    return "lesson/" + pack


def open_pack(path: str, store: Store) -> Pack:
    """The link can be read only through `store`. Its files last until the program ends."""
    with _explained(path):
        folder = os.path.realpath(tempfile.mkdtemp(prefix="linkscope-pack-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return unpack(path, store, folder)


def unpack(path: str, store: Store, folder: str) -> Pack:
    def located(place: Any) -> str:
        if {"", ".", ".."}.intersection(text(place).split("/")):
            raise ValueError(f"the path '{place}' does not lie inside the pack")
        return os.path.join(folder, place)

    with _explained(path), zipfile.ZipFile(path) as archive:
        manifest = _manifest(path, archive)
        files = listed(record(PackedFile, same_as=located, facts=read_facts))(manifest["files"])
        for made in listed(located)(manifest["folders"]):
            os.makedirs(made, exist_ok=True)
        for file in files:
            _restore(archive, file, located(file.path))
        described = {located(file.path): file.facts for file in files}
        for file in files:
            if facts := described[file.same_as or located(file.path)]:
                place = located(file.path)
                store.stand_ins[place] = stand_in(place, Stamp.of(os.stat(place)), facts)
        link = _link_reader(located)(manifest["link"])._replace(records=PackRecords(manifest["records"], located))
        if manifest.get("toolkit_lacks_lto"):
            link = _without_lto_library(link, located("toolkit"))
        return Pack(link, listed(read_edit)(manifest["edits"]), _lesson(path, archive, located))


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise LinkScopeError(f"{path}: the pack is cut short or corrupt ({error}). Copy it again.") from error
    except OSError as error:
        raise LinkScopeError(f"{path}: the pack cannot be unpacked: {error.strerror}") from error
    except (ValueError, TypeError, LookupError, OverflowError, RuntimeError) as error:
        cause = f"it lacks or misnames {error}" if isinstance(error, KeyError) else error
        raise LinkScopeError(f"{path}: the pack is corrupt: {cause}") from error


def _manifest(path: str, archive: zipfile.ZipFile) -> Any:
    """An entry yields no more than the size that it states, so the limits are checked before anything is written."""
    entries = archive.infolist()
    if MANIFEST not in archive.namelist():
        raise LinkScopeError(f"{path}: a zip file, but not a pack: it has no {MANIFEST}")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise ValueError("it is compressed with something other than deflate")
    if sum(entry.file_size for entry in entries) > LARGEST_CONTENT:
        raise LinkScopeError(f"{path}: unpacks to more than the limit of {LARGEST_CONTENT >> 30} GiB")
    manifest = json.loads(_small_entry(path, archive, MANIFEST))
    if (version := number(manifest["linkscope_pack"])) > VERSION:
        raise LinkScopeError(f"{path}: a pack of format {version}, and this LinkScope reads up to {VERSION}. Upgrade.")
    if len(manifest["files"]) + len(manifest["folders"]) > MOST_FILES:
        raise LinkScopeError(f"{path}: holds more than the limit of {MOST_FILES} files")
    return manifest


def _small_entry(path: str, archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > LARGEST_MANIFEST:
        raise LinkScopeError(f"{path}: its {name} is larger than the limit of {LARGEST_MANIFEST // MEBIBYTE} MiB")
    with archive.open(name) as entry:
        return entry.read(LARGEST_MANIFEST)


def _restore(archive: zipfile.ZipFile, file: PackedFile, path: str) -> None:
    """Symbolic links come back as hard ones: the linker cannot tell, and none can then lead out of the folder."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if file.same_as:
        os.link(file.same_as, path)
        return
    if file.facts:
        open(path, "xb").close()
    else:
        _extract(archive, entry_name(file.path), path)
    os.utime(path, ns=(file.modified, file.modified))


def _extract(archive: zipfile.ZipFile, name: str, path: str) -> None:
    with archive.open(name) as source, open(path, "xb") as copy:
        shutil.copyfileobj(source, copy)


def _link_reader(path: Reader[str]) -> Reader[Link]:
    inputs, folders = listed(record(Input, path=path)), listed(record(LibraryFolder, path=path))
    return record(
        Link,
        folder=path,
        device=optional(record(DeviceLink, inputs=inputs, folders=folders, output=path)),
        host=optional(record(HostLink, inputs=inputs, folders=folders, output=path)),
        # A pack does not get to name a program.
        toolkit=lambda data: record(Toolkit, release=pair)(data)._replace(nvcc=""),
    )


def _without_lto_library(link: Link, top: str) -> Link:
    """Lay out a toolkit that has `nvvm` but no library in it, as the packed one was."""
    os.makedirs(os.path.join(top, "nvvm"), exist_ok=True)
    marker = LibraryFolder(top, os.path.join(top, "nvvm"), Scope.TOOLKIT)
    return link._replace(device=link.device and link.device._replace(folders=(marker, *link.device.folders)))


def _lesson(path: str, archive: zipfile.ZipFile, located: Reader[str]) -> Lesson | None:
    if LESSON not in archive.namelist():
        return None
    lesson = read_lesson(_small_entry(path, archive, LESSON), path, located)
    for pack in lesson.packs:
        _extract(archive, lesson_entry_name(os.path.basename(pack)), pack)
    return lesson
