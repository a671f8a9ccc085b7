"""Compressed logs, logs past the limit, and files that are no logs."""

import bz2
import gzip
import io
import lzma
import random
import subprocess
import sys
import tracemalloc

import pytest
import zstandard

from linkscope.errors import LinkScopeError
from linkscope.logs import log_file
from linkscope.store.small_files import MEBIBYTE
from tests.builds.helpers import shell, write

LOG = b"nvlink error   : Multiple definition of '_Z5twicef' in 'b.o', first defined in 'a.o'\n"
COMPRESSORS = pytest.mark.parametrize("compress", [gzip.compress, lzma.compress], ids=["gzip", "xz"])


def read(data):
    return log_file.read_stream(io.BytesIO(data), "log")


@COMPRESSORS
def test_compressed_log_is_explained(compress, linkscope, tmp_path, monkeypatch):
    in_two_parts = compress(b"make all\n") + compress(LOG)
    write(tmp_path, {"plain": LOG, "packed": in_two_parts})
    expected = linkscope(tmp_path, "explain plain")
    assert "twice(float)" in expected.out
    assert linkscope(tmp_path, "explain packed") == expected
    assert linkscope(tmp_path, "check packed").out == expected.out
    with subprocess.Popen(["cat", tmp_path / "packed"], stdout=subprocess.PIPE, text=True) as pipe:
        monkeypatch.setattr(sys, "stdin", pipe.stdout)
        assert linkscope(tmp_path, "explain -") == expected


@COMPRESSORS
def test_cut_or_corrupt_compressed_log(compress):
    packed = compress(LOG * 100)
    with pytest.raises(LinkScopeError, match="cut short"):
        read(packed[:-10])
    with pytest.raises(LinkScopeError, match="corrupt"):
        read(packed[:40] + bytes(10) + packed[50:])
    with pytest.raises(LinkScopeError, match="empty"):
        read(compress(b""))


def peak_memory_of_refusal(read_it):
    tracemalloc.start()
    try:
        with pytest.raises(LinkScopeError, match="limit"):
            read_it()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_log_past_the_limit_is_refused_in_little_memory(tmp_path, monkeypatch):
    limit = 32 * MEBIBYTE
    monkeypatch.setattr(log_file, "LARGEST_LOG", limit)
    shell(f"yes | head -c {limit + 1} >big && gzip -1k big", tmp_path)
    assert peak_memory_of_refusal(lambda: log_file.read_log(str(tmp_path / "big"))) < MEBIBYTE
    assert peak_memory_of_refusal(lambda: log_file.read_log(str(tmp_path / "big.gz"))) < limit / 4
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        assert peak_memory_of_refusal(lambda: log_file.read_stream(endless.stdout, "pipe")) < limit * 1.3


@pytest.fixture(scope="module")
def other_files(tmp_path_factory):
    files = {
        "a.c": "int main() {}",
        "log": LOG,
        "log.bz2": bz2.compress(LOG),
        "log.zst": zstandard.compress(LOG),
        "picture": b"\x89PNG\r\n\x1a\n" + bytes(100),
        "noise": random.Random(0).randbytes(500),
        "zeros": bytes(1000),
    }
    folder = write(tmp_path_factory.mktemp("others"), files)
    shell("gcc -c a.c && ar rc liba.a a.o && gzip -k a.o && tar czf logs.tgz log", folder)
    shell(f"{sys.executable} -m zipfile -c logs.zip log", folder)
    return folder


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.o", "compiled code"),
        ("a.o.gz", "compiled code"),
        ("liba.a", "archive"),
        ("logs.zip", "zip"),
        ("logs.tgz", "tar"),
        ("log.bz2", "bzip2"),
        ("log.zst", "zstd"),
        ("picture", "a picture"),
        ("noise", "binary"),
        ("zeros", "NUL"),
    ],
)
def test_file_that_is_no_text_is_refused_by_name(name, kind, other_files, linkscope):
    outcome = linkscope(other_files, "explain", name)
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.startswith(f"linkscope: {name}")
    assert kind in outcome.err


@pytest.mark.parametrize(
    "log",
    [
        b"step\0\0\0 one\n" + LOG,
        bytes(2 * MEBIBYTE) + LOG,
        "Verzeichnis »/büro« wird betreten\n".encode("latin-1") + LOG,
        b"\x1b[1m\x07\x08\x0f\x03" + LOG,
        ("сборка проекта ‘x’\n" * 50).encode("utf-16") + LOG,  # noqa: RUF001
        LOG.decode().encode("utf-16-le"),
    ],
    ids=["NULs", "hole", "Latin-1", "terminal", "UTF-16", "UTF-16 without a mark"],
)
def test_untidy_log_is_still_read(log, linkscope, tmp_path):
    assert "twice(float)" in linkscope(write(tmp_path, {"log": log}), "explain log").out
