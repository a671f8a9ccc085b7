"""The two logs that Ninja keeps of past builds. They only add detail, so a damaged one is read as far as it goes.

`.ninja_deps` is a signature, a version, and records that each start with a 32-bit size. With the top bit set, a record
is an output's id, its time and the ids of its inputs. Otherwise it is a padded path and a checksum, and takes the next
id. The last record of an output counts.
"""

from __future__ import annotations

import os
import struct

from linkscope.errors import LinkScopeError
from linkscope.store.small_files import optional_text, read_bytes

_SIGNATURE = b"# ninjadeps\n" + struct.pack("<I", 4)
_IS_DEPENDENCIES = 1 << 31
_INPUTS_OFFSET = 12


class DependencyLog:
    def __init__(self, data: bytes) -> None:
        self._paths: list[str] = []
        self._inputs: dict[str, bytes] = {}
        offset = len(_SIGNATURE) if data.startswith(_SIGNATURE) else len(data)
        while offset + 4 <= len(data):
            (head,) = struct.unpack_from("<I", data, offset)
            size = head & ~_IS_DEPENDENCIES
            record = data[offset + 4 : offset + 4 + size]
            if len(record) < max(size, 4) or size % 4:
                break
            if not head & _IS_DEPENDENCIES:
                self._paths.append(os.fsdecode(record[:-4].rstrip(b"\0")))
            elif (output := int.from_bytes(record[:4], "little")) < len(self._paths):
                self._inputs[self._paths[output]] = record[_INPUTS_OFFSET:]
            offset += 4 + size

    @classmethod
    def of(cls, root: str) -> DependencyLog:
        try:
            return cls(read_bytes(os.path.join(root, ".ninja_deps")))
        except LinkScopeError:
            return cls(b"")

    def inputs(self, output: str) -> list[str]:
        numbers = struct.iter_unpack("<I", self._inputs.get(output, b""))
        return [self._paths[number] for (number,) in numbers if number < len(self._paths)]


def build_seconds(root: str) -> dict[str, float]:
    """Each line of `.ninja_log` is a start and an end in milliseconds, a time stamp, the output and a hash."""
    rows = (line.split("\t") for line in optional_text(os.path.join(root, ".ninja_log")).split("\n"))
    timed = (row for row in rows if len(row) == 5 and all(part.isdecimal() and len(part) < 16 for part in row[:2]))
    return {output: (int(end) - int(start)) / 1000 for start, end, _, output, _ in timed}
