"""What the symbol tables of real host objects say."""

import pytest

from tests.formats.samples import unit_of
from tests.formats.test_producers import CLANG, needs_clang
from tests.toolkit import run

_C_SOURCE = """
int initialised = 1, zeroed;
const int table[2] = {1, 2};
_Thread_local int per_thread = 1;
static int own;
extern int elsewhere;
__attribute__((weak)) int replaceable = 1;
int function(void) { return own++ + elsewhere; }
"""
_C_VARIABLES = {"initialised", "zeroed", "table", "per_thread"}


@pytest.mark.parametrize(
    "script",
    [
        "gcc -c data.c -o out",
        "gcc -shared -fPIC data.c -o out",
        "gcc -flto -c data.c -o out",
        "echo 'void more(void) {}' > more.c; gcc -flto -c more.c data.c; ld -r more.o data.o -o out",
        pytest.param(f"{CLANG} --target=x86_64-pc-windows-msvc -x c -c data.c -o out", marks=needs_clang),
    ],
    ids=["elf", "shared", "lto", "merged-lto", "coff"],
)
def test_c_variables_are_told_from_c_functions(script, tmp_path):
    (tmp_path / "data.c").write_text(_C_SOURCE)
    run(script, tmp_path)
    symbols = unit_of(tmp_path / "out").host_symbols()
    assert "function" in symbols.strong
    # In COFF, clang gives a weak variable's value a strong name of its own.
    assert {name for name in symbols.variables if name in symbols.strong and ".weak." not in name} == _C_VARIABLES


def test_an_inline_variable_is_a_variable(tmp_path):
    run("echo 'inline int count; int* use() { return &count; }' | g++ -std=c++17 -x c++ -c - -o out", tmp_path)
    symbols = unit_of(tmp_path / "out").host_symbols()
    assert list(symbols.comdat) == list(symbols.variables) == ["count"]
