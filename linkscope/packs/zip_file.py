"""A pack's zip file: the names of its entries, and reading them within limits."""

from __future__ import annotations

import errno
import os
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from linkscope.errors import LinkScopeError
from linkscope.packs import schema, version_1
from linkscope.packs.schema import SchemaError
from linkscope.store.small_files import MEBIBYTE

MANIFEST = "manifest.json"
LESSON = "lesson.json"
GIBIBYTE = 1024 * MEBIBYTE
MOST_FILES = 200_000
LARGEST_CONTENT = 16 * GIBIBYTE
LARGEST_MANIFEST = 256 * MEBIBYTE

# What `zipfile` raises for bad bytes. RuntimeError is for an entry that claims to be encrypted.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError)


def file_entry(pack_path: str) -> str:
    return "files/" + quote(os.fsencode(pack_path), "/+ ")


def lesson_entry(pack_name: str) -> str:
    return "lesson/" + pack_name


class PackZip:
    def __init__(self, path: str) -> None:
        self.path = path
        with self._reporting_damage():
            self._zip = zipfile.ZipFile(path)
        self._entries = {entry.filename: entry for entry in self._zip.infolist()}

    def close(self) -> None:
        self._zip.close()

    def has(self, name: str) -> bool:
        return name in self._entries

    def manifest_data(self) -> object:
        """An entry yields no more than the size that it states, so the limits can be checked before any is read."""
        entries = self._zip.infolist()
        if not self.has(MANIFEST):
            raise LinkScopeError(f"{self.path}: a zip file, but not a pack: it has no {MANIFEST}")
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise SchemaError("it is compressed with something other than deflate")
        if sum(entry.file_size for entry in entries) > LARGEST_CONTENT:
            raise LinkScopeError(f"{self.path}: unpacks to more than the limit of {LARGEST_CONTENT // GIBIBYTE} GiB")
        return schema.parse_json(self.read(MANIFEST))

    def manifest(self) -> schema.PackManifest:
        data = self.manifest_data()
        version = schema.validate(data, schema.PackVersion).linkscope_pack
        if version > schema.VERSION:
            raise LinkScopeError(
                f"{self.path}: a pack of format {version}, and this LinkScope reads up to {schema.VERSION}. Upgrade."
            )
        manifest = schema.validate(version_1.upgraded(data) if version == 1 else data, schema.PackManifest)
        if len(manifest.files) + len(manifest.folders) > MOST_FILES:
            raise LinkScopeError(f"{self.path}: holds more than the limit of {MOST_FILES} files")
        return manifest

    def read(self, name: str) -> bytes:
        """For the manifest and the lesson, which are held in memory."""
        if self._entry(name).file_size > LARGEST_MANIFEST:
            limit = f"{LARGEST_MANIFEST // MEBIBYTE} MiB"
            raise LinkScopeError(f"{self.path}: its {name} is larger than the limit of {limit}")
        return b"".join(self._chunks(name))

    def extract(self, name: str, destination: str) -> None:
        with open(destination, "xb") as file:
            file.writelines(self._chunks(name))

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if name not in self._entries:
            raise SchemaError(f"it lacks '{name}'")
        return self._entries[name]

    def _chunks(self, name: str) -> Iterator[bytes]:
        entry = self._entry(name)
        with self._reporting_damage(), self._zip.open(entry) as source:
            while chunk := source.read(MEBIBYTE):
                yield chunk

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        """Only calls into `zipfile` belong in here, so that a bug of ours is never taken for damage."""
        try:
            yield
        except (*_ZIP_ERRORS, OSError) as error:
            # EINVAL is from a seek to a corrupt offset. Any other OSError is trouble on this machine.
            if isinstance(error, OSError) and error.errno != errno.EINVAL:
                raise
            raise LinkScopeError(f"{self.path}: the pack is cut short or corrupt ({error}). Copy it again.") from error
