"""Status 1 means FAILS. Trouble on the machine and bugs of ours give one line and status 2."""

import errno
import sys

import pytest

from linkscope import demo
from linkscope.errors import TRACEBACK_VARIABLE
from tests.cli.processes import LINKSCOPE, shell
from tests.toolkit import ROOT

FAILING = demo.path_of()
PASSING = ROOT / "tests" / "released" / "version-2.zip"


@pytest.mark.parametrize("words", [f"check {FAILING}", f"fix --patch {FAILING}", "explain _Z1fv", "--help", "demo"])
def test_a_full_disk_on_standard_output(words, tmp_path):
    done = shell(f"{LINKSCOPE} {words} >/dev/full", tmp_path, PYTHONUNBUFFERED="")
    assert (done.returncode, done.stderr) == (2, "linkscope: standard output cannot be written: the disk is full\n")


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        (f"{LINKSCOPE} check {FAILING} >&-", "standard output is closed"),
        (f"{LINKSCOPE} {FAILING} <&- >&-", "standard output is closed"),
        (f"mkdir gone; cd gone; rmdir ../gone; {LINKSCOPE} check", "the current folder has been deleted"),
        (f"ulimit -f 1; {LINKSCOPE} check {FAILING}", "(see `ulimit -f`)"),
    ],
)
def test_trouble_is_one_line(script, complaint, tmp_path):
    done = shell(script, tmp_path, PYTHONDONTWRITEBYTECODE="1")
    assert done.returncode == 2 and done.stderr.count("\n") == 1 and complaint in done.stderr


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
def test_without_standard_error_the_status_still_tells(redirection, tmp_path):
    for words, status in [("check absent", 2), ("check --no-such-flag", 2), (f"check {PASSING}", 0)]:
        assert shell(f"{LINKSCOPE} {words} {redirection}", tmp_path, PYTHONUNBUFFERED="").returncode == status


@pytest.mark.parametrize("spare_mebibytes", [1, 2, 4, 6, 8, 12, 16, 24])
def test_too_little_memory_is_never_a_failing_link(spare_mebibytes, tmp_path):
    """The limit is set once Python has started, since before that nothing of ours runs."""
    (tmp_path / "limited.py").write_text(
        "import resource\n"
        "from linkscope.cli.main import main\n"
        "used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        f"limit = used + ({spare_mebibytes} << 20)\n"
        "resource.setrlimit(resource.RLIMIT_AS, (limit, limit))\n"
        "main()\n"
    )
    done = shell(f"{sys.executable} limited.py check {PASSING}", tmp_path)
    assert done.returncode in (0, 2), done.stderr
    if done.returncode:
        assert done.stderr.startswith("linkscope: ") and done.stderr.count("\n") == 1, done.stderr


def breaking(monkeypatch, error):
    def broken(_args):
        raise error

    monkeypatch.setattr("linkscope.cli.check.open_workspace", broken)


@pytest.mark.parametrize(
    ("error", "complaint"),
    [
        (MemoryError(), "not enough memory"),
        (OSError(errno.EMFILE, "Too many open files"), "(see `ulimit -n`)"),
        (BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable"), "no more processes"),
        (RuntimeError("can't start new thread"), "no more processes or threads"),
        (ImportError("failed to map segment from shared object", path="/x/_core.so"), "not enough memory"),
        (PermissionError(errno.EACCES, "Permission denied", "a\x1b.o"), "a\\x1b.o: Permission denied"),
        (KeyError("x"), "a bug in LinkScope (KeyError: 'x')"),
        (ImportError("cannot import name 'x'", path="linkscope/y.py"), "a bug in LinkScope"),
        (ValueError("two\nlines"), "a bug in LinkScope (ValueError: two)"),
    ],
)
def test_each_exception_gets_its_line(error, complaint, linkscope, monkeypatch):
    breaking(monkeypatch, error)
    outcome = linkscope(ROOT, "check")
    assert outcome.status == 2 and outcome.err.count("\n") == 1 and complaint in outcome.err


def test_a_variable_gives_the_traceback(linkscope, monkeypatch):
    breaking(monkeypatch, KeyError("x"))
    monkeypatch.setenv(TRACEBACK_VARIABLE, "1")
    outcome = linkscope(ROOT, "check")
    assert outcome.status == 2 and "in broken" in outcome.err and "a bug in LinkScope" in outcome.err
