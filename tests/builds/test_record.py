"""`linkscope record` around real builds."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from linkscope.errors import LinkScopeError
from linkscope.targets import find_links
from linkscope.toolchain import installations
from tests.builds.helpers import by_name, files_of, write

RECORD = """
import argparse, sys
from linkscope.cli.record import run
sys.exit(run(argparse.Namespace(command=sys.argv[1:])))
"""


def outcome(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def record(script, folder):
    return outcome([sys.executable, "-c", RECORD, "sh", "-c", script], folder)


def test_parallel_failing_build_with_full_paths(objects):
    nvcc, compiler = shlex.quote(installations.on_path()), shlex.quote(shutil.which("g++"))
    script = f"""
        mkdir -p sub; echo building
        (cd sub; {nvcc} -arch=sm_80 ../scale.o ../scale.o ../main.o -o twice) &
        echo scale.o > list; NVCC_PREPEND_FLAGS=-arch=sm_80 {nvcc} -dlink -optf list -o d.o; rm list
        wait; {compiler} main.o d.o -o app 2>/dev/null; exit 7
    """
    plain = outcome(["sh", "-c", script], objects)
    assert plain[0] == 7
    assert "Multiple definition" in plain[2]
    assert record(script, objects) == plain
    moved = objects.rename(objects.with_name("moved"))
    links = by_name(find_links([str(moved)]))
    assert sorted(links) == ["app", "twice"]
    assert (links["twice"].folder, files_of(links["twice"].device)) == (
        str(moved / "sub"),
        ["scale.o"] * 2 + ["main.o"],
    )
    assert (files_of(links["app"].device), files_of(links["app"].host)) == (["scale.o"], ["main.o"])
    assert (links["app"].device.targets, links["app"].doubts) == (("sm_80",), ())


def test_second_build_replaces_only_the_links_that_it_ran(objects):
    assert record("g++ main.o -o one && g++ main.o -o two && ./two", objects) == (0, "", "")
    record("g++ test.o -o two; kill -TERM $$", objects)
    links = find_links([str(objects / ".linkscope")])
    assert {link.name: files_of(link.host) for link in links} == {"one": ["main.o"], "two": ["test.o"]}


def test_status_after_a_signal_is_the_shell_s(tmp_path):
    assert record("kill -TERM $$", tmp_path)[0] == 143


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps({"version": 2}), "version 2"),
        ('{"version": 1, "root": "/", "links": [3]}', "damaged"),
        ("[", "damaged"),
    ],
)
def test_unusable_record(text, cause, tmp_path):
    with pytest.raises(LinkScopeError, match=cause):
        find_links([str(write(tmp_path, {".linkscope/links.json": text}))])
