"""The explorer as a process, in real terminals."""

import base64
import fcntl
import getpass
import os
import pty
import re
import select
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import pytest

from tests.link import case
from tests.toolkit import run

LINKSCOPE = [sys.executable, "-m", "linkscope"]
LEAVES_SCREEN, SHOWS_CURSOR = b"\x1b[?1049l", b"\x1b[?25h"
PATIENCE = 60


class Terminal:
    def __init__(self, words, folder=None, **environment):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLORTERM", "COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            words,
            cwd=folder,
            env={**inherited, "TERM": "xterm-256color", "LANG": "C.UTF-8", **environment},
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def read(self, quiet=0.7):
        """All that arrives until the terminal has been quiet for a while."""
        data = b""
        while select.select([self.master], [], [], quiet)[0]:
            data += os.read(self.master, 1 << 16)
        return data

    def until(self, text, keys=""):
        os.write(self.master, keys.encode())
        data, deadline = b"", time.monotonic() + PATIENCE
        while text.encode() not in data:
            assert time.monotonic() < deadline, data[-2000:]
            data += self.read(0.05)
        return data

    @property
    def is_sane(self):
        return termios.tcgetattr(self.slave)[3] & (termios.ECHO | termios.ICANON) == termios.ECHO | termios.ICANON


@contextmanager
def terminal(*words, **options):
    opened = Terminal(list(words) or [*LINKSCOPE, "demo"], **options)
    try:
        yield opened
    finally:
        opened.process.kill()
        opened.process.wait()
        os.close(opened.slave)
        os.close(opened.master)


@pytest.mark.parametrize("ending", ["\x03", "q", signal.SIGTERM, signal.SIGHUP])
def test_every_way_of_ending_leaves_a_sane_terminal_and_the_restoring_command(ending):
    with terminal() as screen:
        screen.until("FAILS")
        screen.until("Mended", "i")
        assert not screen.is_sane
        if not isinstance(ending, str):
            screen.process.send_signal(ending)
        farewell = screen.until("linkscope demo --inline _ZN4tide6minmodEff", ending if isinstance(ending, str) else "")
        assert screen.process.wait(PATIENCE) == 0
        assert screen.is_sane and LEAVES_SCREEN in farewell and SHOWS_CURSOR in farewell


def test_a_terminal_that_goes_away_ends_the_program():
    screen = Terminal([*LINKSCOPE, "demo"])
    screen.until("FAILS")
    os.close(screen.slave)
    os.close(screen.master)
    try:
        screen.process.wait(PATIENCE)
    finally:
        screen.process.kill()
    assert screen.process.returncode != -signal.SIGKILL


def test_ctrl_z_suspends_to_the_shell_and_fg_comes_back():
    with terminal("bash", "--norc", "-i") as screen:
        screen.until("FAILS", shlex.join([*LINKSCOPE, "demo"]) + "\n")
        assert LEAVES_SCREEN in screen.until("Stopped", "\x1a")
        screen.until("FAILS", "fg\n")
        screen.until("Mended", "i")
        screen.until("To come back", "q")


def test_an_idle_screen_sends_nothing_and_a_cursor_move_sends_little():
    with terminal(TERM="xterm") as screen:
        first = screen.until("Best fix") + screen.read()
        assert screen.read(1.5) == b""
        screen.until("all inputs", "\t\t")
        screen.until("Input", "j")
        screen.read()
        assert len(screen.until("libflux.a", "j") + screen.read()) < len(first) / 2


def test_a_plain_terminal_gets_ascii_and_sixteen_colours():
    with terminal(TERM="xterm", LANG="C", LC_CTYPE="", LC_ALL="") as screen:
        drawn = screen.until("Best fix") + screen.until("Mended", "i") + screen.until("What-ifs", "?")
    assert drawn.isascii() and not re.search(rb"[34]8;[25];", drawn)


def test_no_color_gets_no_colours():
    with terminal(NO_COLOR="1") as screen:
        drawn = screen.until("Best fix")
    codes = {code for sequence in re.findall(rb"\x1b\[([\d;]*)m", drawn) for code in sequence.split(b";")}
    assert codes <= {b"", b"0", b"1", b"2", b"3", b"4", b"7", b"39", b"49"}


def test_keys_that_arrive_in_one_burst_take_effect_in_order():
    with terminal() as screen:
        screen.until("FAILS")
        assert b"--inline _ZN4tide6minmodEff --add libturbulence.a\r" in screen.until(
            "libturbulence.a\r", "/minmod\rwuia\rq"
        )


def test_y_copies_by_osc_52():
    with terminal() as screen:
        screen.until("Best fix")
        copied = re.search(rb"\x1b\]52;c;([\w+/=]+)", screen.until("\x1b]52;c;", "y") + screen.read(0.2))
    assert b"vendor/inc/limiter.cuh:4" in base64.b64decode(copied[1])


def test_e_opens_the_editor_at_the_definition(tmp_path):
    failing = case.load("header-function-not-inline")
    editor = f"sh -c 'echo \"$@\" >{tmp_path}/opened' editor"
    with terminal(*LINKSCOPE, "--", *failing.command, folder=failing.folder, EDITOR=editor) as screen:
        screen.until("FAILS")
        screen.until("After a rebuild", "e")
    assert (tmp_path / "opened").read_text() == f"+1 {failing.folder}/convert.cuh\n"


@pytest.mark.parametrize("multiplexer", ["tmux", "screen"])
def test_it_works_inside_a_multiplexer(multiplexer, tmp_path):
    if not shutil.which(multiplexer):
        pytest.skip(f"{multiplexer} is not installed")
    (tmp_path / "sockets").mkdir(0o700)
    words = (
        ["tmux", "-S", f"{tmp_path}/tmux", "-f", "/dev/null", "new"]
        if multiplexer == "tmux"
        else ["screen", "-c", "/dev/null"]
    )
    with terminal(*words, *LINKSCOPE, "demo", SCREENDIR=f"{tmp_path}/sockets", TMUX="") as screen:
        screen.until("FAILS")
        screen.until("LINKS", "ia\r")
        screen.until(LEAVES_SCREEN.decode(), "q")
        assert screen.process.wait(PATIENCE) == 0


def test_it_works_over_ssh(tmp_path):
    if not (os.path.exists("/usr/sbin/sshd") and shutil.which("ssh")):
        pytest.skip("sshd is not installed")
    if os.getuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    run("for key in host user; do ssh-keygen -q -N '' -t ed25519 -f $key; done", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = [
        "ListenAddress=127.0.0.1",
        f"AuthorizedKeysFile={tmp_path}/user.pub",
        "StrictModes=no",
        "PidFile=none",
        "UsePAM=yes",
    ]
    words = [
        "/usr/sbin/sshd",
        "-De",
        "-f",
        "/dev/null",
        "-h",
        f"{tmp_path}/host",
        f"-p{port}",
        *(f"-o{one}" for one in settings),
    ]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as server:
        try:
            assert any(b"listening" in line for line in server.stderr)
            options = [
                "-F/dev/null",
                f"-i{tmp_path}/user",
                f"-p{port}",
                "-oStrictHostKeyChecking=no",
                "-oUserKnownHostsFile=/dev/null",
            ]
            remote = shlex.join(["env", f"XDG_CACHE_HOME={tmp_path}", *LINKSCOPE, "demo"])
            with terminal("ssh", "-t", *options, f"{getpass.getuser()}@127.0.0.1", remote) as screen:
                screen.until("FAILS")
                screen.until("LINKS", "ia\r")
                screen.until("To come back", "q")
        finally:
            server.terminate()
