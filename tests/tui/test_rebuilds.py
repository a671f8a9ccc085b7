"""The explorer while the build changes under it, and while the machine is in trouble."""

import os
import shutil

import pytest

from linkscope.errors import TRACEBACK_VARIABLE
from tests.toolkit import built, run
from tests.tui.driver import explorer

SOURCES = {
    "twice.cuh": "__device__ float twice(float x) { return 2 * x; }\n",
    "a.cu": '#include "twice.cuh"\n__global__ void a(float *p) { *p = twice(*p); }\n',
    "b.cu": '#include "twice.cuh"\n__global__ void b(float *p) { *p = twice(*p); }\n',
}
LINK = "nvcc -dlink -arch=sm_80 libab.a"


@pytest.fixture
def compiled():
    return built("rebuilds", SOURCES, "nvcc -dc -arch=sm_80 a.cu b.cu; ar rc libab.a a.o b.o")


@pytest.fixture
def build(compiled, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(compiled, tmp_path / "build"))
    return tmp_path / "build"


async def test_an_edit_waits_while_its_symbol_is_missing_and_then_applies_again(build, compiled):
    async with explorer(command=LINK) as screen:
        await screen.press("i")
        assert screen.verdict == "LINKS"
        os.truncate(build / "libab.a", 3000)
        await screen.press("r")
        assert screen.verdict == "UNKNOWN" and "1 edit, 1 waiting: inline twice (waiting)" in screen.text
        assert "--inline _Z5twicef" in screen.app.session.restoring_command([])
        shutil.copy(compiled / "libab.a", build)
        await screen.press("r")
        assert screen.verdict == "LINKS" and "1 edit: inline twice" in screen.text and "waiting" not in screen.text


async def test_an_undone_edit_can_be_redone_after_a_reload(build, compiled):
    async with explorer(command=LINK) as screen:
        await screen.press("i", "u")
        os.truncate(build / "libab.a", 3000)
        await screen.press("r", "U")
        assert "(waiting)" in screen.text
        shutil.copy(compiled / "libab.a", build)
        await screen.press("r")
        assert screen.verdict == "LINKS"


@pytest.mark.parametrize("request_", [{"command": LINK}, {}])
async def test_a_wiped_build_folder_keeps_the_edits_and_reloads_once_it_is_remade(request_, build, compiled):
    async with explorer(*([] if request_ else ["."]), **request_) as screen:
        await screen.press("i")
        shutil.rmtree(build)
        await screen.press("r")
        assert "is gone" in screen.prose and "1 edit" in screen.text
        await screen.press("x", "escape", "f", "n", "escape")
        build.mkdir()
        await screen.press("r")
        assert "1 edit" in screen.text
        run(["cp", "-r", f"{compiled}/.", build])
        await screen.press("r")
        assert screen.verdict == "LINKS" and "1 edit: inline twice" in screen.text


@pytest.mark.parametrize(
    ("error", "words"),
    [(MemoryError(), "not enough memory"), (OSError(24, "Too many"), "ulimit -n"), (KeyError("x"), "bug in LinkScope")],
)
async def test_trouble_during_an_action_is_one_line_and_loses_no_edit(error, words, build, monkeypatch):
    def fail(*_):
        raise error

    async with explorer(command=LINK) as screen:
        await screen.press("i")
        os.environ[TRACEBACK_VARIABLE] = ""  # the driver puts it back
        monkeypatch.setattr("linkscope.tui.actions.tools.find_fixes", fail)
        await screen.press("f")
        assert words in screen.prose and "1 edit" in screen.text
        await screen.press("u")
        assert screen.verdict == "FAILS"
