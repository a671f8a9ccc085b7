"""Reading and writing the small files that describe builds, without hanging on a pipe or filling memory."""

from __future__ import annotations

import codecs
import os
import stat

from linkscope.errors import LinkScopeError
from linkscope.store.disk import replacing

MEBIBYTE = 1 << 20
LARGEST_FILE = 1024 * MEBIBYTE
_ZIP_MAGIC = b"PK\3\4"


class UnreadableError(LinkScopeError):
    """A file that cannot be opened, which the real tools would refuse too."""


def read_bytes(path: str, limit: int = LARGEST_FILE, *, head: bool = False) -> bytes:
    """A regular file of at most `limit` bytes, or with `head` that much of any regular file."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise LinkScopeError(f"{path}: not a regular file")
        if status.st_size > limit and not head:
            raise LinkScopeError(f"{path}: larger than the limit of {limit // MEBIBYTE} MiB")
        with open(path, "rb") as file:
            return file.read(min(limit, status.st_size))
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise UnreadableError(f"{path!r}: not a possible file name") from error


def is_pack(path: str) -> bool:
    """Any zip file counts, so that a damaged pack is reported as one rather than read as a log."""
    return os.path.isfile(path) and read_bytes(path, len(_ZIP_MAGIC), head=True) == _ZIP_MAGIC


def read_text(path: str, limit: int = LARGEST_FILE) -> str:
    """Text in which file names keep their exact bytes."""
    return os.fsdecode(read_bytes(path, limit))


def optional_text(path: str) -> str:
    """For files that only add detail, so that doing without them is no error."""
    try:
        return read_text(path)
    except LinkScopeError:
        return ""


def decode(data: bytes) -> str:
    """Text that a person or a Windows tool saved."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def write_atomically(path: str, content: str, mode: int = 0o600) -> None:
    with replacing(path, mode) as file:
        file.write(os.fsencode(content))
