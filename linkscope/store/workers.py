"""Reading on several cores.

Decompression lets go of the interpreter lock, so threads serve most builds. Parsing holds it, so the largest get
processes. Those are fresh interpreters on pipes. `multiprocessing` would either fork a process that has threads or
import the caller's main module again, and it fails while a terminal app has replaced the standard streams.
"""

from __future__ import annotations

import marshal
import os
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple

from linkscope.errors import FormatError
from linkscope.formats.facts import Image, Outline
from linkscope.store import serialization
from linkscope.store.disk import Stamp
from linkscope.store.unit import Unit

# With -I the current folder, which is somebody's build, is not searched for modules.
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from linkscope.store.workers import serve; serve()"
_DEFAULT_JOBS = 4  # polite on a login node, and about as many as one process can take the results from
_EFFORTS = {"ptx": 32}  # all of it is parsed, while most of a cubin is passed over
_BYTES_WORTH_A_THREAD = 16 << 20
_BYTES_WORTH_A_PROCESS = 192 << 20


class ReadJob(NamedTuple):
    unit: Unit
    images: Sequence[Image]
    host: bool = False

    @property
    def effort(self) -> int:
        """In bytes of cubin."""
        return sum((image.unpacked_size or image.size) * _EFFORTS.get(image.kind, 1) for image in self.images)

    def run(self) -> None:
        """Damage is not reported here, but to whoever asks the unit for the fact."""
        with suppress(FormatError):
            for image in self.images:
                self.unit.code(image)
            if self.host:
                self.unit.host_symbols()


def run_all(errands: Sequence[ReadJob], jobs: int) -> Generator[None, None, None]:
    """Yields as each errand ends. `jobs` caps the cores that are used; 0 leaves the choice open."""
    effort = sum(errand.effort for errand in errands)
    cores = min(jobs or _DEFAULT_JOBS, _usable_cores(), len(errands))
    if (processes := min(cores, effort // _BYTES_WORTH_A_PROCESS)) > 1:
        yield from _in_processes(errands, processes)
    elif (threads := min(cores, effort // _BYTES_WORTH_A_THREAD)) > 1:
        yield from _in_threads(ReadJob.run, errands, threads)
    else:
        yield from map(ReadJob.run, errands)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_threads(work: Callable[[ReadJob], None], errands: Sequence[ReadJob], count: int) -> Iterator[None]:
    from concurrent.futures import ThreadPoolExecutor

    # A login node may refuse another thread. What is left over is simply read later, when it is asked for.
    with suppress(RuntimeError), ExitStack() as stack:
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(work, errands)


def _in_processes(errands: Sequence[ReadJob], processes: int) -> Iterator[None]:
    """What a process fails to deliver is read later too."""
    import subprocess
    from queue import SimpleQueue

    idle: SimpleQueue[Any] = SimpleQueue()

    def delegate(errand: ReadJob) -> None:
        unit, worker = errand.unit, idle.get()
        try:
            images = list(map(serialization.from_image, errand.images))
            _send(worker.stdin, (unit.path, tuple(unit.stamp), unit.span, images, errand.host))
            unit.receive(_receive(worker.stdout))
        finally:
            idle.put(worker)

    package_home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, *filter(None, sys.path), package_home]
    with suppress(OSError, EOFError), ExitStack() as stack:
        for _ in range(processes):
            pipe = subprocess.PIPE
            idle.put(stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)))
        yield from _in_threads(delegate, errands, processes)


def serve() -> None:
    """Ends with an EOFError when the other side hangs up."""
    while True:
        path, stamp, span, images, host = _receive(sys.stdin.buffer)
        unit = Unit(path, Stamp(*stamp), "", span, Outline("other"))
        ReadJob(unit, list(map(serialization.to_image, images)), host).run()
        _send(sys.stdout.buffer, unit.packed_facts())


def _send(pipe: IO[bytes], message: Any) -> None:
    # Wrapped twice, because `marshal.load` reads a file one small item at a time.
    marshal.dump(marshal.dumps(message), pipe)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    return marshal.loads(marshal.load(pipe))
