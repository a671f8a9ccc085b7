"""Asking nvcc about its toolkit."""

import pytest

from linkscope.toolchain import dry_runs, installations, programs
from tests.builds.helpers import parse, write


@pytest.fixture
def counting_nvcc(tmp_path, monkeypatch):
    script = write(tmp_path, {"bin/nvcc": f'#!/bin/sh\necho >> {tmp_path}/runs\nexec {programs.on_path()} "$@"\n'})
    (script / "bin/nvcc").chmod(0o755)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "bin/nvcc"


def test_answer_of_nvcc_is_cached_until_it_changes(counting_nvcc, tmp_path):
    first, second = (parse(f"{counting_nvcc} -dlink a.o") for _ in range(2))
    assert first == second
    assert first.toolkit.release
    assert (tmp_path / "runs").read_text() == "\n"
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "cache/linkscope").iterdir()] == [0]
    counting_nvcc.write_text(counting_nvcc.read_text() + "# changed\n")
    parse(f"{counting_nvcc} -dlink a.o")
    assert (tmp_path / "runs").read_text() == "\n\n"


def test_unusable_cache_only_costs_time(counting_nvcc, tmp_path):
    (tmp_path / "cache").write_text("a file")
    assert parse(f"{counting_nvcc} -dlink a.o").toolkit.release


def test_no_toolkit_is_needed(monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert parse("nvcc -dlink a.o").toolkit.release is None
    assert parse("/opt/cuda-11.8/bin/nvcc -dlink a.o").toolkit.release == (11, 8)
    assert "Unknown option" in parse("/opt/cuda-11.8/bin/nvcc -dlink a.o --compress-mode=size").refusal


def wrapper(folder, script):
    nvcc = write(folder, {"bin/nvcc": f"#!/bin/sh\n{script}\n"}) / "bin/nvcc"
    nvcc.chmod(0o755)
    return str(nvcc)


@pytest.mark.parametrize("limit", ["ulimit -v 4000", "ulimit -v 30000", "kill -KILL $$", "export TMPDIR=/nowhere"])
def test_nvcc_stopped_by_the_machine_is_not_a_missing_toolkit(limit, tmp_path):
    nvcc = wrapper(tmp_path, f'{limit}; {programs.on_path()} "$@"')
    with pytest.raises(OSError, match="dry run"):
        installations.ask(nvcc, "")


def test_nvcc_that_cannot_fork(tmp_path):
    """The limit on processes does not bind root, so this is what nvcc 13.0 prints under `ulimit -u 1`."""
    nvcc = wrapper(tmp_path, "echo 'nvcc fatal   : Failed to preprocess host compiler properties.' >&2; exit 1")
    with pytest.raises(OSError, match="processes"):
        installations.ask(nvcc, "")


def test_nvcc_without_a_host_compiler_is_judged_by_its_files(tmp_path):
    nvcc = wrapper(tmp_path, f'exec {programs.on_path()} -ccbin /nowhere/g++ "$@"')
    write(tmp_path, {"version.txt": "CUDA Version 12.2"})
    assert installations.ask(nvcc, "").toolkit.release == (12, 2)


def test_nvcc_that_hangs_is_judged_by_its_files_if_it_has_any(tmp_path, monkeypatch):
    monkeypatch.setattr(dry_runs, "DRY_RUN_SECONDS", 0.1)
    nvcc = wrapper(tmp_path, "exec sleep 600")
    with pytest.raises(OSError, match="no answer"):
        installations.ask(nvcc, "")
    write(tmp_path, {"version.txt": "CUDA Version 12.2", "lib64/libcudadevrt.a": ""})
    assert installations.ask(nvcc, "").toolkit.release == (12, 2)
