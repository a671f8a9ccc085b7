"""The two ways in which nvcc compresses device code: a raw LZ4 block, or a zstd frame."""

from __future__ import annotations

import mmap
import threading
from contextlib import suppress

from linkscope.errors import FormatError
from linkscope.formats.facts import Image
from linkscope.formats.region import check_size

_LZ4_BEST_RATIO = 255


class Scratch(threading.local):
    """Each thread's room for one image at a time. Fresh memory for each would add a third to the time."""

    _buffer: bytes | mmap.mmap = b""

    def room(self, size: int) -> memoryview:
        if len(self._buffer) < size:
            try:
                self._buffer = mmap.mmap(-1, size, mmap.MAP_PRIVATE)  # a bytearray would first be filled with zeros
            except OSError as error:
                raise MemoryError from error
        return memoryview(self._buffer)[:size]


def decompress(data: bytes, image: Image, scratch: Scratch) -> memoryview:
    size = image.unpacked_size
    check_size(size)
    if image.codec == "zstd" or size <= _LZ4_BEST_RATIO * len(data):
        room = scratch.room(size + 1)  # one byte more shows a size that is too small
        if (_from_zstd if image.codec == "zstd" else _from_lz4)(data, room) == size:
            return room[:size]
    raise FormatError(f"its compressed code for {image.target} is corrupt")


def _from_lz4(data: bytes, room: memoryview) -> int | None:
    import cramjam

    with suppress(cramjam.DecompressionError):
        return int(cramjam.lz4.decompress_block_into(data, room, output_len=len(room)))
    return None


def _from_zstd(data: bytes, room: memoryview) -> int | None:
    import zstandard  # cramjam is slower here, as it copies everything through a window

    with suppress(zstandard.ZstdError):
        return zstandard.ZstdDecompressor().stream_reader(data).readinto(room)
    return None
