"""The readers against cuobjdump, pyelftools and binutils."""

import io
import re

import pytest
from elftools.elf.elffile import ELFFile

from linkscope.formats import names
from linkscope.formats.cuda import fatbin
from linkscope.formats.facts import Symbol
from linkscope.store.store import Store
from tests.formats.samples import folder, image_of, packings, targets, unit_of
from tests.toolkit import built, run

_BINDINGS = {"GLOBAL": "strong", "WEAK": "weak", "LOCAL": "local"}
STEP, THROUGH, ELSEWHERE = "_Z4stepPf4Pair", "_Z7throughi", "_Z9elsewheref4Pair"


def own(symbols):
    return {name: symbol for name, symbol in symbols.items() if not names.is_noise(name)}


@pytest.mark.parametrize("packing", packings())
def test_cubins_are_those_that_cuobjdump_extracts(packing, tmp_path):
    unit = unit_of(f"{packing}.o")
    run(["cuobjdump", "-xelf", "all", unit.path], tmp_path)
    extracted = {re.search(r"sm_(\d+)", path.name)[1]: path.read_bytes() for path in tmp_path.iterdir()}
    assert sorted(extracted) == sorted(targets())
    for target, cubin in extracted.items():
        image = image_of(unit, "cubin", int(target))
        assert unit.read(lambda region, image=image: fatbin.payload(region, image)).rstrip(b"\0") == cubin.rstrip(b"\0")
        assert image.codec == {"plain": "", "lz4": "lz4", "zstd": "zstd"}.get(packing, image.codec)
    assert any(image.window for image in unit.outline.modules[0]) == (packing == "group")
    assert STEP in unit.code(image_of(unit, "ptx")).symbols


@pytest.mark.parametrize("target", targets())
def test_device_symbols_match_cuobjdump(target):
    unit = unit_of("default.o")
    listing = run(["cuobjdump", "-symbols", "-arch", f"sm_{target}", unit.path]).stdout
    # The columns and their prefixes vary with the release of cuobjdump.
    rows = [line.split() for line in re.sub(r"\bST[TBO]_", "", listing.rpartition("symbols:")[2]).splitlines()]
    expected = {
        row[-1]: (row[0] == "FUNC", "ENTRY" in row, "declared" if "U" in row else _BINDINGS[row[1]])
        for row in rows
        if len(row) > 3 and row[-1] != "U" and row[0] in ("FUNC", "CUDA_OBJECT", "?")
    }
    symbols = own(unit.code(image_of(unit, "cubin", int(target))).symbols)
    ours = {
        name: (kind in ("function", "kernel"), kind == "kernel", binding)
        for name, (kind, binding, *_) in symbols.items()
    }
    assert len(ours) > 12
    assert ours == own(expected)


@pytest.mark.parametrize("target", targets())
def test_order_and_sizes_match_pyelftools(target):
    unit = unit_of("default.o")
    image = image_of(unit, "cubin", int(target))
    cubin = ELFFile(io.BytesIO(unit.read(lambda region: fatbin.payload(region, image))))
    table = cubin.get_section_by_name(".symtab").iter_symbols()
    variables = own({row.name: row["st_size"] for row in table if row["st_info"]["type"] in (13, "STT_LOPROC")})
    code = unit.code(image)
    ours = {
        name: symbol.size for name, symbol in own(code.symbols).items() if symbol.kind not in ("function", "kernel")
    }
    assert list(ours.items()) == list(variables.items())
    assert code.abi == cubin["e_ident"]["EI_ABIVERSION"]


@pytest.mark.parametrize("target", targets())
def test_facts_are_those_of_the_source(target):
    unit = unit_of("default.o")
    code = unit.code(image_of(unit, "cubin", int(target)))
    assert code.symbols["total"] == Symbol("global", "strong", 8, managed=True)
    assert code.symbols["weights"] == Symbol("constant", "strong", 20)
    assert code.symbols["outside"] == Symbol("global", "declared", 12)
    assert code.symbols[STEP][:3] == ("kernel", "strong", 24)
    assert code.symbols[ELSEWHERE].prototype == "#iib16"
    assert {ELSEWHERE, "vprintf"} < set(code.calls[STEP])
    assert code.indirect_calls[STEP] == [code.address_taken[THROUGH]] == ["#ii"]
    assert code.register_caps == {STEP: 32}
    assert [code.symbols[name].size for name in code.shared_uses[THROUGH]] == [64]
    usage = run(["cuobjdump", "-res-usage", "-arch", f"sm_{target}", unit.path]).stdout
    assert code.registers[STEP] == int(re.search(rf"{STEP}:\s+REG:(\d+)", usage)[1])


def test_ptx_agrees_with_the_cubin_compiled_from_it():
    unit = unit_of("default.o")
    ptx, cubin = (unit.code(image_of(unit, kind)) for kind in ("ptx", "cubin"))

    def linkable(code):
        return {name: symbol[:4] for name, symbol in own(code.symbols).items() if symbol.binding != "local"}

    def calls(code):
        return {callee.partition("$")[0] for callee in code.calls[STEP]}

    assert linkable(ptx) == linkable(cubin)
    assert calls(ptx) == calls(cubin)
    assert ptx.symbols[ELSEWHERE] == cubin.symbols[ELSEWHERE]
    for field in ("address_taken", "indirect_calls", "register_caps", "constant_size", "shared_uses", "virtual"):
        assert getattr(ptx, field) == getattr(cubin, field), field


@pytest.mark.parametrize("kind", ["cubin", "fatbin", "ptx"])
def test_bare_files(kind):
    unit = unit_of(f"varied.{kind}")
    assert unit.outline.format == kind
    assert unit.code(image_of(unit, "ptx" if kind == "ptx" else "cubin")).symbols[STEP].kind == "kernel"


def test_module_ids_are_those_that_the_device_link_registers():
    registered = re.findall(r" T __cudaRegisterLinkedBinary(\w+)", run("nm linked.o", folder()).stdout)
    ids = [*unit_of("default.o").outline.module_ids, *unit_of("partner.o").outline.module_ids]
    assert sorted(ids) == sorted(unit_of("linked.o").outline.linked_ids) == sorted(registered)
    assert list(map(names.module_source, ids)) == ["varied.cu", "partner.cu"]


def test_host_symbols_match_pyelftools():
    unit = unit_of("default.o")
    with open(unit.path, "rb") as file:
        rows = list(ELFFile(file).get_section_by_name(".symtab").iter_symbols())

    def named(binding, defined):
        return [
            row.name for row in rows if (row["st_info"]["bind"], row["st_shndx"] != "SHN_UNDEF") == (binding, defined)
        ]

    symbols = unit.host_symbols()
    assert symbols.strong == named("STB_GLOBAL", True)
    assert symbols.weak == named("STB_WEAK", True)
    assert symbols.undefined == named("STB_GLOBAL", False)


def test_archive_members_match_ar():
    units = Store().file(str(folder() / "libboth.a")).units
    assert [unit.member for unit in units] == run("ar t libboth.a", folder()).stdout.split()
    assert units[1].read(lambda region: region.whole()) == (folder() / "partner.o").read_bytes()


def test_more_sections_than_a_header_can_count():
    source = "".join(f'.section .text.f{n},"ax"\n.globl f{n}\nf{n}: nop\n' for n in range(66_000))
    many = built(
        "many-sections",
        {"many.s": source + ".comm block,8\n"},
        f"as many.s -o many.o; ld -r many.o {folder()}/partner.o -o all.o",
    )
    unit = unit_of(many / "all.o")
    assert {f"f{n}" for n in range(66_000)} <= set(unit.host_symbols().strong)
    assert "block" in unit.host_symbols().weak
    assert ELSEWHERE in unit.code(image_of(unit, "cubin")).symbols
