"""From a file or a pipe to the bytes of a log: checked against the limit, decompressed, and known to be text."""

from __future__ import annotations

import gzip
import io
import lzma
import os
import re
import stat
import zlib
from collections.abc import Iterator
from typing import IO, cast

from linkscope.errors import LinkScopeError
from linkscope.formats import archive, objects
from linkscope.regex import regex
from linkscope.store.small_files import MEBIBYTE, decode, raise_if_machine_trouble

LARGEST_LOG = 1024 * MEBIBYTE

_CHUNK_SIZE = MEBIBYTE
_SAMPLE_SIZE = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"
_XZ_MAGIC = b"\xfd7zXZ\0"

# What each kind of file starts with.
_OTHER_COMPRESSIONS = {
    "bzip2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
}
_OTHER_FILES = {
    "an archive of objects": re.escape(archive.MAGIC) + b"|" + re.escape(archive.THIN_MAGIC),
    "a zip file": rb"PK\x03\x04|PK\x05\x06",
    "a tar file": rb"(?s).{257}ustar[\0 ]",
    "a 7-Zip file": rb"7z\xbc\xaf",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|(?s:RIFF.{4}WEBP)",
    "a PDF document": rb"%PDF-",
}
# Control characters that no terminal session leaves in a log. They are one in twelve of random bytes.
_BINARY_CHARACTER = regex(r"[\x01-\x06\x10-\x1a\x1c-\x1f\x7f]")
_LARGEST_BINARY_SHARE = 0.03
_BINARY_CHARACTERS_FORGIVEN = 2


def read_log(path: str) -> bytes:
    """`path` is a file, or a pipe such as the shell's <(...)."""
    try:
        mode = os.stat(path).st_mode
        if stat.S_ISDIR(mode) or stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
            raise LinkScopeError(f"{path}: a folder or a device, not a log")
        # Opened without blocking, a pipe that nobody writes to is empty and does not hang.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            os.set_blocking(file.fileno(), True)
            return read_stream(file, path)
    except OSError as error:
        raise_if_machine_trouble(error)
        raise LinkScopeError(f"{path}: {error.strerror}") from error


def read_stream(stream: IO[bytes], name: str) -> bytes:
    if stream.seekable():
        start = stream.tell()
        _check_size(stream.seek(0, os.SEEK_END) - start, name)
        stream.seek(start)
    data = _gather(stream, name, may_be_compressed=True)
    if data.startswith((_GZIP_MAGIC, _XZ_MAGIC)):
        data = _decompress(data, name)
    if not data:
        raise LinkScopeError(f"{name}: it is empty. Linkers write to standard error, so save a log with 2>&1.")
    if not _first_sample(data):
        raise LinkScopeError(f"{name}: not a log, as it holds nothing but NUL bytes")
    return data


def _gather(stream: IO[bytes], name: str, *, may_be_compressed: bool) -> bytes:
    """All of the stream. Its start is judged first, so that a large file of the wrong kind is not read."""
    gathered = io.BytesIO()  # grows in place, whereas joining a list of chunks would hold everything twice
    for chunk in _chunks(stream, name):
        is_first = gathered.tell() == 0
        if is_first and not (may_be_compressed and chunk.startswith((_GZIP_MAGIC, _XZ_MAGIC))):
            _check_is_text(chunk, name)
        gathered.write(chunk)
    return gathered.getvalue()


def _chunks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_CHUNK_SIZE):
        size += len(chunk)
        _check_size(size, name)
        yield chunk


def _decompress(data: bytes, name: str) -> bytes:
    is_gzip = data.startswith(_GZIP_MAGIC)
    format_name = "gzip" if is_gzip else "xz"

    def opened() -> IO[bytes]:
        source = io.BytesIO(data)
        return cast("IO[bytes]", gzip.open(source) if is_gzip else lzma.open(source))

    inner_name = f"{name}, once decompressed"
    try:
        # A small file can expand past the limit. A first pass that keeps nothing finds that out in little memory.
        with opened() as stream:
            for _ in _chunks(stream, inner_name):
                pass
        with opened() as stream:
            return _gather(stream, inner_name, may_be_compressed=False)
    except EOFError as error:
        raise LinkScopeError(f"{name}: the {format_name} data is cut short. Was the file copied whole?") from error
    except (gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise LinkScopeError(f"{name}: the {format_name} data is corrupt ({error})") from error


def _check_size(size: int, name: str) -> None:
    if size > LARGEST_LOG:
        raise LinkScopeError(f"{name}: larger than the limit of {LARGEST_LOG // MEBIBYTE} MiB for a log")


def _check_is_text(head: bytes, name: str) -> None:
    for compression, signature in _OTHER_COMPRESSIONS.items():
        if re.match(signature, head):
            raise LinkScopeError(f"{name}: compressed with {compression}. Decompress it first; gzip and xz are read.")
    for kind, signature in _OTHER_FILES.items():
        if re.match(signature, head):
            raise LinkScopeError(f"{name}: {kind}, not a log")
    if objects.format_of(head[: objects.HEAD_SIZE]) not in ("other", "ptx"):
        raise LinkScopeError(f"{name}: compiled code, not a log")
    sample = decode(_first_sample(head)).replace("\0", "")
    binary_count = len(_BINARY_CHARACTER.findall(sample))
    if binary_count > _BINARY_CHARACTERS_FORGIVEN + _LARGEST_BINARY_SHARE * len(sample):
        raise LinkScopeError(f"{name}: binary data, not a log")


def _first_sample(data: bytes) -> bytes:
    """Skips leading NUL bytes, which a log gets if it is truncated while the build still writes to it."""
    found = re.search(rb"[^\0]", data)
    return data[found.start() : found.start() + _SAMPLE_SIZE] if found else b""
