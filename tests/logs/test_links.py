"""A log as the TARGET."""

import pytest

from linkscope.logs.errors import LogWithoutInputs
from tests.builds.helpers import files_of, links_of, write


@pytest.fixture
def objects(tmp_path):
    """Only the names matter here: finding a link does not read its inputs."""
    return write(tmp_path / "work dir", {"scale.o": "", "main.o": ""})


def test_log_with_its_inputs_at_hand(objects, tmp_path):
    log = f"""make: Entering directory '{objects}'
nvcc -dc scale.cu -o scale.o
12:00:01 nvcc -arch=sm_80 -dlink s*.o \\
   main.o -o gone.o
g++ main.o scale.o gone.o -o app 2>&1 | tee out
g++ elsewhere.o -o other
"""
    (link,) = links_of(write(tmp_path, {"build.log": log.encode("utf-16")}) / "build.log")
    assert (link.name, link.folder) == ("app", str(objects))
    assert (files_of(link.device), files_of(link.host)) == (["scale.o", "main.o"], ["main.o", "scale.o"])


@pytest.mark.parametrize("failed", ["", "nvcc -dlink gone.o -o d.o\n"])
def test_links_that_passed_do_not_stand_in_for_the_failed_one(objects, failed):
    passed = "nvcc -dlink scale.o -o fine.o\n" if failed else ""
    write(objects, {"build.log": f"{passed}{failed}nvlink error   : Undefined reference to 'f' in 'gone.o'\n"})
    with pytest.raises(LogWithoutInputs):
        links_of(objects / "build.log")


def test_commands_of_equal_length_are_not_taken_for_wrapped_lines(objects):
    compiles = "".join(f"nvcc -O3 -std=c++17 -Iinclude -Ithird_party/include -dc {n}.cu -o {n}.o\n" for n in "ab")
    write(objects, {"build.log": f"{compiles}nvcc scale.o -o app\n"})
    assert [link.name for link in links_of(objects / "build.log")] == ["app"]
