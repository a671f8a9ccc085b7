"""Waiting for the build while passing on to it the signals that are sent to the recorder."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

_PASSED_ON = (
    signal.SIGHUP,
    signal.SIGINT,
    signal.SIGQUIT,
    signal.SIGTERM,
    signal.SIGUSR1,
    signal.SIGUSR2,
    signal.SIGALRM,
    signal.SIGXCPU,
)
_AWAITED = (*_PASSED_ON, signal.SIGCHLD)
_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_SI_KERNEL = 0x80  # the `si_code` of a signal that no process sent
_RECHECK_SECONDS = 1  # SIGCHLD never comes if whoever started the recorder ignores it


@contextmanager
def held_back() -> Iterator[Callable[[], object]]:
    """Inside, signals neither end the recorder nor run its handlers. A child must call what is yielded to get them."""
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)

    def release() -> object:
        return signal.pthread_sigmask(signal.SIG_SETMASK, previous)

    try:
        yield release
    finally:
        release()


class BuildExit(NamedTuple):
    status: int  # negative after a signal
    was_interrupted: bool


def wait_for(build: subprocess.Popen[bytes]) -> BuildExit:
    """Call it inside `held_back`."""
    was_interrupted = False
    while build.poll() is None:
        received = signal.sigtimedwait(_AWAITED, _RECHECK_SECONDS)
        if received and received.si_signo in _PASSED_ON:
            was_interrupted = True
            if not _reached_build_too(received, build):
                build.send_signal(received.si_signo)
    return BuildExit(build.returncode, was_interrupted)


def _reached_build_too(received: signal.struct_siginfo, build: subprocess.Popen[bytes]) -> bool:
    """A terminal sends Ctrl+C to its whole process group, and many tools skip their clean-up on a second one."""
    is_from_keyboard = received.si_signo in _FROM_KEYBOARD and received.si_code == _SI_KERNEL
    return is_from_keyboard and os.getpgid(build.pid) == os.getpgrp()
