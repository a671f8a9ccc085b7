"""`linkscope record` around real builds."""

import os
import shlex
import shutil
import subprocess

import pytest

from linkscope.targets import find_links
from linkscope.toolchain import programs
from tests.builds.helpers import by_name, files_of, shell
from tests.builds.recording.helpers import RECORD, outcome, record, recorded


def test_parallel_failing_build_with_full_paths(objects):
    nvcc, compiler = shlex.quote(programs.on_path()), shlex.quote(shutil.which("g++"))
    script = f"""
        mkdir -p sub; echo building
        (cd sub; {nvcc} -arch=sm_80 ../scale.o ../scale.o ../main.o -o twice) &
        echo scale.o > list; NVCC_PREPEND_FLAGS=-arch=sm_80 {nvcc} -dlink -optf list -o d.o; rm list
        wait; {compiler} main.o d.o -o app 2>/dev/null; exit 7
    """
    plain = outcome(["sh", "-c", script], objects)
    assert plain[0] == 7
    assert "Multiple definition" in plain[2]
    status, printed, messages = record(script, objects)
    assert (status, printed, messages.partition("\nlinkscope: ")[0]) == plain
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


@pytest.mark.parametrize(
    "script",
    [
        "{clean}; {one}; {two}",
        "{one}; {clean}; {two}",
        "{one}; {two}; {clean}",
        "mkdir b; (cd b; g++ ../main.o -o one); {clean}; {two}; {clean}",
    ],
)
def test_git_clean_in_the_build_loses_nothing(objects, script):
    shell("git init -q . && git add -f *.o", objects)
    record("g++ main.o -o earlier", objects)
    steps = {"clean": "git clean -qxdf", "one": "g++ main.o -o one", "two": "nvcc -arch=sm_80 -dlink scale.o -o two"}
    environment = {**os.environ, "XDG_CACHE_HOME": str(objects / ".cache")}
    assert record(script.format(**steps), objects, env=environment) == (0, "", "")
    assert recorded(objects) == ["earlier", "one", "two"]


@pytest.mark.parametrize("name", ["run-12:30", "two  spaces *", "it's", os.fsdecode(b"caf\xe9")])
def test_folder_with_an_awkward_name(objects, name):
    folder = objects.rename(objects.with_name(name))
    assert record("nvcc -arch=sm_80 -dlink scale.o -o d.o && g++ main.o -o app", folder) == (0, "", "")
    assert {link.name: link.folder for link in find_links([str(folder)])} == {"d.o": str(folder), "app": str(folder)}


def test_shell_syntax_in_the_folder_name_stays_text(objects):
    folder = objects.rename(objects.with_name('"$(touch ran)" `touch ran`'))
    assert record("g++ main.o -o app", folder) == (0, "", "")
    assert recorded(folder) == ["app"]
    assert not (folder / "ran").exists()


def test_parallel_links_of_two_recorders(objects):
    script = "for n in 1 2 3 4 5 6; do g++ main.o -o $0$n & done; wait"
    recorders = [subprocess.Popen([*RECORD, "sh", "-c", script, prefix], cwd=objects) for prefix in "ab"]
    assert [recorder.wait() for recorder in recorders] == [0, 0]
    assert recorded(objects) == [f"{prefix}{number}" for prefix in "ab" for number in range(1, 7)]


def test_link_in_a_temporary_folder_is_a_probe(objects):
    record('top=$PWD; cd "$(mktemp -d)"; g++ "$top/main.o" -o probe; rm -r "$PWD"', objects)
    assert recorded(objects) == []


@pytest.mark.parametrize("locale", [{}, {"LC_CTYPE": "C"}, {"LANG": "C.UTF-8"}])
def test_build_gets_the_users_locale(locale, tmp_path):
    _, printed, _ = outcome([*RECORD, "env"], tmp_path, env={"PATH": os.environ["PATH"], **locale})
    assert dict(line.split("=") for line in printed.splitlines() if line.startswith(("LC_", "LANG="))) == locale


def test_ccache_hits_in_a_second_run(objects, tmp_path):
    if not shutil.which("ccache"):
        pytest.skip("ccache is not installed")
    environment = {**os.environ, "CCACHE_DIR": str(tmp_path / "ccache")}
    record("ccache g++ -c main.cpp", objects, env=environment)
    _, statistics, _ = record("ccache g++ -c main.cpp; ccache --print-stats", objects, env=environment)
    assert "cache_miss\t1" in statistics.splitlines()


def test_recording_that_cannot_be_written_gives_one_line(objects):
    """A limit on the size of files fails a write as a full disk does."""
    status, printed, message = outcome(["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *RECORD, "echo", "ran"], objects)
    assert (status, printed) == (2, "")
    assert message == f"linkscope: {objects}/.linkscope/links.json: cannot be written: File too large\n"


def test_link_that_cannot_be_kept_anywhere_is_reported(objects):
    _, _, message = record("ulimit -f 0; g++ -fno-use-linker-plugin main.o -o app", objects)
    assert "linkscope: a link was not recorded" in message
