"""Damage is named, the rest still loads, and the verdict is never LINKS."""

import os
import resource
import shutil
import struct
import sys

import cramjam
import pytest

from linkscope.errors import FormatError
from linkscope.formats.cuda import fatbin
from linkscope.formats.elf import Elf
from linkscope.model.results import Verdict
from linkscope.store.store import Store
from tests.formats.samples import folder, image_of, unit_of
from tests.toolkit import ROOT, run, simulator_for

_PTX_HEAD = ".version 7.8\n.target sm_80\n"
_LOOK = """
import sys
from tests.toolkit import simulator_for
result = simulator_for(["nvcc", "-dlink", "-arch=sm_80", *sys.argv[1:]], ".").simulate()
print(result.verdict.name, *(doubt.reason for doubt in result.doubts))
"""


@pytest.fixture
def work(tmp_path):
    for name in ("default.o", "partner.o", "libboth.a"):
        shutil.copy(folder() / name, tmp_path)
    return tmp_path


def doubts(work, inputs):
    simulation = simulator_for(f"nvcc -dlink -arch=sm_80 {inputs}", work).simulate_with_views()
    result = simulation.result
    assert result.verdict is Verdict.UNKNOWN
    loaded = [module.ref.label for module in simulation.devices[0].modules if not module.obj.is_device_runtime]
    return " ".join(doubt.reason for doubt in result.doubts), loaded


def looked_at_under_caps(work, name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    command = [sys.executable, "-c", _LOOK, "partner.o", name]
    return run(command, work, preexec_fn=cap, env={**os.environ, "PYTHONPATH": str(ROOT)}, timeout=300).stdout


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def bare_fatbin(payload, flags=0, unpacked_size=0, kind=2):
    entry = struct.pack(
        "<HHIQIIHHI8xQ8xQ", kind, 0x101, 64, len(payload), len(payload), 0, 8, 1, 80, flags, unpacked_size
    )
    return fatbin.MAGIC + struct.pack("<HHQ", 1, 16, len(entry + payload)) + entry + payload


@pytest.mark.parametrize("fraction", [0.001, 0.3, 0.999])
def test_a_cut_object(work, fraction):
    os.truncate(work / "default.o", int((work / "default.o").stat().st_size * fraction))
    reasons, loaded = doubts(work, "default.o partner.o")
    assert "default.o could not be read: cut short" in reasons
    assert loaded == ["partner.o"]


@pytest.mark.parametrize(
    ("into_member", "message"), [(100, "its member partner_with_a_long_name.o"), (-60, "its index")]
)
def test_a_cut_archive(work, into_member, message):
    os.truncate(work / "libboth.a", Store().file(str(folder() / "libboth.a")).units[1].span[0] + into_member)
    reasons, loaded = doubts(work, "libboth.a")
    assert "libboth.a could not be read" in reasons
    assert message in reasons
    assert loaded == ["libboth.a:default.o"]


def test_corrupt_code_in_a_member(work):
    member = Store().file(str(folder() / "libboth.a")).units[0]
    overwrite(work / "libboth.a", member.span[0] + image_of(member, "cubin").offset, b"\xff" * 64)
    reasons, loaded = doubts(work, "libboth.a")
    assert "libboth.a:default.o could not be read: its compressed code for sm_80 is corrupt" in reasons
    assert loaded == ["libboth.a:partner_with_a_long_name.o"]


def test_a_certain_error_outranks_damage(work):
    os.truncate(work / "default.o", 100)
    result = simulator_for("nvcc -dlink -arch=sm_80 partner.o libboth.a default.o", work).simulate()
    assert result.verdict is Verdict.FAILS


@pytest.mark.parametrize(
    ("make", "message"),
    [
        ("mkfifo odd.o", "not a regular file"),
        ("mkdir odd.o", "not a regular file"),
        ("ln -s /dev/zero odd.o", "not a regular file"),
        ("ln -s odd.o odd.o", "Too many levels of symbolic links"),
    ],
)
def test_things_that_are_not_files(work, make, message):
    run(make, work)
    reasons, loaded = doubts(work, "odd.o partner.o")
    assert reasons.startswith("odd.o could not be read")
    assert message in reasons
    assert loaded == ["partner.o"]


@pytest.mark.parametrize(
    ("then", "message"),
    [
        ("rm gone.o", "missing"),
        ("rm gone.o; mkfifo gone.o", "not a regular file"),
        ("ln -sf libthin.a gone.o", "archive"),
    ],
)
def test_thin_members_that_are_not_objects(work, then, message):
    run(f"cp default.o gone.o; ar rcsT libthin.a gone.o partner.o; {then}", work)
    gone, partner = Store().file(str(work / "libthin.a")).units
    assert message in gone.error
    assert partner.outline.modules
    assert simulator_for("nvcc -dlink -arch=sm_80 libthin.a", work).simulate().verdict is not Verdict.LINKS


def test_an_unreadable_file(work, monkeypatch):
    # Permissions do not bind root, which CI often is.
    real_open = os.open

    def refusing(path, *arguments, **options):
        if str(path).endswith("default.o"):
            raise PermissionError(13, "Permission denied")
        return real_open(path, *arguments, **options)

    monkeypatch.setattr(os, "open", refusing)
    assert doubts(work, "default.o partner.o") == (
        "default.o could not be read: it cannot be read: Permission denied",
        ["partner.o"],
    )


@pytest.mark.parametrize("change", ["truncate -s 500 default.o", "cat partner.o >> default.o"])
def test_a_file_that_changes_while_it_is_read(work, change):
    simulator = simulator_for("nvcc -dlink -arch=sm_80 default.o partner.o", work)
    simulator.files.store.file(str(work / "default.o"))
    run(change, work)
    result = simulator.simulate()
    assert result.verdict is Verdict.UNKNOWN
    assert result.doubts[0].reason == "default.o could not be read: it changed while it was being read"


@pytest.mark.parametrize(
    ("flags", "claimed", "message"),
    [
        (0x8000, 1 << 40, "past the limit of 1 GiB"),
        (0x8000, 1 << 30, "is corrupt"),
        (0x8000, 1 << 10, "is corrupt"),
        (0x2000, 1 << 30, "is corrupt"),
    ],
)
def test_bombs_and_false_sizes(work, flags, claimed, message):
    bomb = bytes(cramjam.zstd.compress(bytes(1 << 24))) * 256
    (work / "bomb.fatbin").write_bytes(bare_fatbin(bomb, flags, claimed))
    said = looked_at_under_caps(work, "bomb.fatbin")
    assert said.startswith("UNKNOWN bomb.fatbin could not be read")
    assert message in said


def test_sections_that_all_claim_the_same_bytes(work):
    data = bytearray((work / "default.o").read_bytes())
    (start,) = struct.unpack_from("<Q", data, 40)
    index = unit_of("default.o").read(lambda region: Elf(region).named("__nv_module_id")[0])
    header = data[start + 64 * index : start + 64 * index + 64]
    struct.pack_into("<QQ", header, 24, 0, 3_000_000)
    struct.pack_into("<H", data, 60, 60_000)
    (work / "echo.o").write_bytes(data + header * 60_000)
    assert "echo.o could not be read: its parts overlap" in looked_at_under_caps(work, "echo.o")


@pytest.mark.parametrize(
    "text",
    [
        ".func " + " " * 300_000 + "!;",
        ".func f() {" + "call (" * 100_000 + "}",
        ".func f() {" + ".callprototype (" * 100_000 + "}",
        ".func f() {" + ".shared .b8 " * 100_000 + "}",
        ".global " + ".b8 .ptr . " * 100_000 + ";",
        ".global .b8 x" + "[999999999]" * 100_000 + ";",
        ".entry k() .maxntid " + "999999999," * 100_000 + "{}",
        ".global .b8 x[9] = {" + "1," * 300_000 + "}; .weak .func f() {" + "x " * 300_000 + "}",
        ".func f() " + "{" * 300_000,
    ],
    ids=range(9),
)
def test_ptx_that_would_make_a_pattern_backtrack(work, text):
    (work / "slow.fatbin").write_bytes(bare_fatbin((_PTX_HEAD + text).encode(), kind=1))
    assert looked_at_under_caps(work, "slow.fatbin").startswith(("UNKNOWN slow.fatbin could not be read", "LINKS"))


def test_cut_ptx_is_refused(work):
    text = (folder() / "varied.ptx").read_text()
    (work / "cut.ptx").write_text(text[: text.rindex("}")])
    unit = unit_of(work / "cut.ptx")
    with pytest.raises(FormatError, match="cut short"):
        unit.code(image_of(unit, "ptx"))
