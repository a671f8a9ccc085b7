"""--device-only, and the device verdict beside an unknown host link."""

import shutil

import pytest

from tests.toolkit import built, write
from tests.tui.driver import explorer

MANIFEST = """
rule run
  command = $line
build d.o: run k.o
  line = nvcc -dlink -arch=sm_80 k.o -o d.o
build app: run d.o
  line = g++ k.o d.o unbuilt.o -o app
build plain: run k.o
  line = g++ k.o -o plain
"""


@pytest.fixture
def build(tmp_path):
    objects = built("device-only", {"k.cu": "__global__ void k() {}\n"}, "nvcc -dc -arch=sm_80 k.cu")
    shutil.copy(objects / "k.o", tmp_path)
    write(tmp_path, {"build.ninja": MANIFEST})
    return tmp_path


def test_passing_device_link_stands_out_beside_an_unknown_host_link(build, linkscope):
    status, report, _ = linkscope(build, "check --link app")
    assert status == 3
    assert report.startswith("app: UNKNOWN, but the device link passes")
    assert "--device-only" in report
    assert linkscope(build, "check --link app --format json").link["device_verdict"] == "LINKS"


def test_host_links_are_left_out(build, linkscope):
    assert linkscope(build, "check").status == 1
    checked = linkscope(build, "check --device-only --format json")
    assert (checked.status, checked.link["parts"]) == (0, {"sm_80": "LINKS", "stub": "LINKS"})
    assert "plain" not in checked.out
    assert "nothing to fix" in linkscope(build, "fix --device-only").out


@pytest.mark.parametrize("command", ["check", "fix", "pack -o p.zip"])
def test_link_without_a_device_link_is_refused(command, build, linkscope):
    status, _, message = linkscope(build, f"{command} --device-only --link plain")
    assert status == 2
    assert "no device link in plain" in message


def test_device_link_that_an_edit_adds_is_judged(build, linkscope):
    assert linkscope(build, "check --device-only --device-link -- g++ k.o").status == 0


def test_pack_leaves_the_host_link_out(build, linkscope):
    assert linkscope(build, "pack --device-only -o p.zip").status == 0
    assert linkscope(build, "check p.zip").status == 0


async def test_explorer_shows_one_verdict_and_the_flag(build):
    write(build, {"build.ninja": MANIFEST.partition("build plain")[0]})
    async with explorer(build) as screen:
        assert screen.verdict == "UNKNOWN"
        assert "device passes (--device-only)" in screen.lines[0]
