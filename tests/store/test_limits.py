"""Trouble on the machine and bugs of ours are never taken for damage in a file."""

import errno
import os
import resource
import shutil
import sys

import cramjam
import pytest

from linkscope.formats import debug_info, elf
from linkscope.formats.cuda import cubin
from linkscope.store import disk, workers
from linkscope.store.store import Store
from linkscope.store.workers import ReadJob
from tests.formats.samples import folder, image_of, unit_of
from tests.formats.test_bad_input import bare_fatbin
from tests.toolkit import ROOT, run

_READ_ALL = """
import glob, sys
from linkscope.store import disk, workers
from linkscope.store.store import Store
disk.SETTLING_NANOSECONDS = -10**9
workers._usable_cores = lambda: 4
setattr(workers, sys.argv[1], 1)
store = Store(cached=True)
units = [store.file(path).units[0] for path in glob.glob("*.o")]
store.read_ahead(workers.ReadJob(unit, unit.outline.images, True) for unit in units)
read_ahead = sum(bool(unit.facts) for unit in units)
read = sum("outside" in unit.code(unit.outline.images[0]).symbols for unit in units)
store.save()
print(read, read_ahead)
"""
_READ_ONE = """
from linkscope.store.store import Store
(unit,) = Store().file("large.fatbin").units
unit.code(unit.outline.images[0])
"""


def run_limited(program, arguments, where, limit, value):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "XDG_CACHE_HOME": str(where / "cache")}
    command = [sys.executable, "-c", program, *arguments]
    return run(command, where, False, env=environment, preexec_fn=lambda: resource.setrlimit(limit, (value, value)))


@pytest.mark.parametrize("threshold", ["_BYTES_WORTH_A_THREAD", "_BYTES_WORTH_A_PROCESS"])
@pytest.mark.parametrize("descriptors", [48, 10])
def test_more_files_than_descriptors(threshold, descriptors, tmp_path):
    for number in range(100):
        shutil.copy(folder() / "partner.o", tmp_path / f"{number}.o")
    for _ in ("empty cache", "full cache"):
        done = run_limited(_READ_ALL, [threshold], tmp_path, resource.RLIMIT_NOFILE, descriptors)
        assert done.stdout.startswith("100 100" if descriptors == 48 else "100 "), done.stdout


def test_a_true_size_that_does_not_fit_in_memory(tmp_path):
    size = 300 << 20
    (tmp_path / "large.fatbin").write_bytes(bare_fatbin(bytes(cramjam.zstd.compress(bytes(size), 1)), 0x8000, size))
    done = run_limited(_READ_ONE, [], tmp_path, resource.RLIMIT_AS, 200 << 20)
    assert done.stdout.endswith(f"{os.strerror(errno.ENOMEM)}\n")


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.EIO])
@pytest.mark.parametrize("call", ["stat", "open", "pread", "fstat", "listdir"])
def test_a_failing_system_call_is_raised_and_not_remembered(call, number, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    def look():
        return store.listing(str(tmp_path)), store.file(path).units[0].outline

    path, store = shutil.copy(folder() / "partner.o", tmp_path), Store()
    with pytest.raises(OSError, match=os.strerror(number)), monkeypatch.context() as patch:
        patch.setattr(os, call, fail)
        look()
    assert look() == ({"partner.o"}, unit_of("partner.o").outline)


def raising(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.mark.parametrize("error", [TypeError, KeyError, IndexError, ValueError, AttributeError, MemoryError])
def test_an_error_in_a_reader_is_not_damage(error, monkeypatch):
    unit, host = unit_of("partner.o"), unit_of("host.o")
    monkeypatch.setattr(cubin, "_symbol", raising(error))
    monkeypatch.setattr(debug_info, "_unescaped", raising(error))
    with pytest.raises(error):
        unit.code(image_of(unit, "cubin"))
    with pytest.raises(error):
        host.host_lines()
    monkeypatch.setattr(elf.Elf, "named", raising(error))
    with pytest.raises(error):
        Store().file(unit.path)


def test_a_bug_in_a_thread_is_raised(monkeypatch):
    units = [unit_of("partner.o"), unit_of("default.o")]
    monkeypatch.setattr(workers, "_BYTES_WORTH_A_THREAD", 1)
    monkeypatch.setattr(workers, "_usable_cores", lambda: 2)
    monkeypatch.setattr(cubin, "_symbol", raising(RuntimeError))
    with pytest.raises(RuntimeError):
        Store().read_ahead(ReadJob(unit, unit.outline.images) for unit in units)


def test_a_cache_that_cannot_be_opened_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(disk, "SETTLING_NANOSECONDS", -(10**9))
    path, first = str(folder() / "partner.o"), Store(cached=True)
    expected = first.file(path).units[0].outline
    first.save()
    real_open, refused = os.open, []

    def refusing(name, *arguments):
        if name.startswith(str(tmp_path)):
            refused.append(name)
            raise OSError(errno.EMFILE, "Too many open files")
        return real_open(name, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refusing)
        assert Store(cached=True).file(path).units[0].outline == expected
    assert refused
