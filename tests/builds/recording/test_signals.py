"""`linkscope record` under signals. Each test waits for a line from the build, or for a process to end."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

from tests.builds.helpers import shell
from tests.builds.recording.helpers import RECORD, record, recorded

PASSED_ON = [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2]


def default_signals():
    """A test run in the background inherits some signals as ignored."""
    for number in PASSED_ON:
        signal.signal(number, signal.SIG_DFL)


def start(script, folder, **options):
    """Returns once the build has printed a line."""
    recorder = subprocess.Popen(
        [*RECORD, "sh", "-c", script],
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        **{"preexec_fn": default_signals, **options},
    )
    recorder.stdout.readline()
    return recorder


def wait_for_recording(folder):
    """The guard is nobody's child, so its end cannot be waited for. The deadline only bounds a failing test."""
    deadline = time.monotonic() + 60
    while not recorded(folder) and time.monotonic() < deadline:
        time.sleep(0.02)
    return recorded(folder)


def test_status_after_a_signal_is_as_in_the_shell(tmp_path):
    assert record("kill -TERM $$", tmp_path)[0] == 143


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [*PASSED_ON, signal.SIGKILL])
def test_links_so_far_are_kept_and_nothing_is_left_behind(objects, tmp_path, number, send):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    script = "g++ main.o -o app; echo; read never"
    with start(script, objects, env={**os.environ, "TMPDIR": str(temporary)}) as recorder:
        send(recorder.pid, number)
        assert recorder.wait() == (-number if number == signal.SIGKILL else 128 + number)
        assert recorded(objects) == ["app"]
    assert list(temporary.iterdir()) == []


def test_build_may_handle_a_signal_and_go_on(objects):
    script = "trap 'kill $!; g++ main.o -o after; exit 5' USR1; sleep 600 >/dev/null & echo; wait"
    with start(script, objects) as recorder:
        recorder.send_signal(signal.SIGUSR1)
        assert recorder.wait() == 5
    assert recorded(objects) == ["after"]


def test_nohup_still_protects_the_build(objects):
    def ignore_hangup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with start("echo; read line; g++ main.o -o app", objects, preexec_fn=ignore_hangup) as recorder:
        os.killpg(recorder.pid, signal.SIGHUP)
        recorder.communicate(b"\n")
        assert recorder.returncode == 0
    assert recorded(objects) == ["app"]


def test_build_that_outlives_the_recorder_is_still_recorded(objects):
    with start("g++ main.o -o before; echo; read line; g++ main.o -o after", objects) as recorder:
        recorder.kill()
        recorder.wait()
        recorder.communicate(b"\n")
    assert recorded(objects) == ["after", "before"]


@pytest.mark.parametrize("ending", ["git clean -qxdf; kill -KILL 0", "kill -KILL $PPID; git clean -qxdf"])
def test_git_clean_and_a_kill_together(objects, ending):
    shell("git init -q . && git add -f *.o", objects)
    record(f"g++ main.o -o app; {ending}", objects, start_new_session=True)
    assert wait_for_recording(objects) == ["app"]


COUNT_INTERRUPTS = """
import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
if sys.argv[1] == "own group":
    os.setpgrp()
# The recorder is stopped until the terminal's signal has been taken, so that a second one could not merge with it.
else:
    os.kill(os.getppid(), signal.SIGSTOP)
print("ready", flush=True)
signal.sigwait([signal.SIGINT])
os.kill(os.getppid(), signal.SIGCONT)
# The recorder passes on signals in order of their numbers, so a second SIGINT would come before this returns.
os.kill(os.getppid(), signal.SIGUSR1)
signal.sigwait([signal.SIGUSR1])
sys.exit(2 if signal.SIGINT in signal.sigpending() else 1)
"""


@pytest.mark.parametrize("group", ["same group", "own group"])
def test_ctrl_c_reaches_the_build_once(group, tmp_path):
    terminal, far_end = pty.openpty()

    def take_terminal():
        default_signals()
        os.close(os.open(os.ttyname(far_end), os.O_RDWR))

    command = [*RECORD, sys.executable, "-c", COUNT_INTERRUPTS, group]
    options = {"stdin": far_end, "stdout": subprocess.PIPE, "start_new_session": True, "preexec_fn": take_terminal}
    with subprocess.Popen(command, cwd=tmp_path, **options) as recorder:
        recorder.stdout.readline()
        os.write(terminal, b"\x03")
        assert recorder.wait(timeout=60) == 1
    os.close(terminal)
    os.close(far_end)
