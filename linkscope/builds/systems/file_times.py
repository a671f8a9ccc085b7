"""When files were last written. A thousand headers are shared by hundreds of objects, so each is asked about once."""

from __future__ import annotations

import os

from linkscope.builds import paths

SECOND = 10**9


class FileTimes(dict[str, int]):
    """Nanoseconds by path, and 0 for a file that is not there. A lookup in a dict is the fastest cache there is."""

    def __missing__(self, path: str) -> int:
        try:
            self[path] = os.stat(path).st_mtime_ns
        except (OSError, ValueError):
            self[path] = 0
        return self[path]


class SpelledTimes(dict[str, int]):
    """The same, by a path as one folder's commands spell it."""

    def __init__(self, times: FileTimes, folder: str, moves: paths.Moves) -> None:
        super().__init__()
        self._times = times
        self._folder = folder
        self._moves = moves

    def locate(self, spelling: str) -> str:
        if spelling.startswith("/") and not self._moves:  # as most headers do, and tidying them all would be slow
            return spelling
        return paths.locate(spelling, self._folder, self._moves)

    def __missing__(self, spelling: str) -> int:
        self[spelling] = self._times[self.locate(spelling)]
        return self[spelling]
