"""Objects that do not come from nvcc on x86-64 Linux, judged by the linker that belongs to them."""

import re
import shutil
from functools import cache

import pytest

from linkscope.formats import names
from linkscope.model.edits import parse_edit
from linkscope.model.faults.symbols import MultipleDefinition
from linkscope.model.links import Driver
from linkscope.model.results import Verdict
from linkscope.report.nvlink import nvlink_lines
from tests.formats.samples import PARTNER, folder, image_of, toolkit_root, unit_of
from tests.toolkit import built, diagnostics, run, simulator_for

CLANG = shutil.which("clang++-19") or shutil.which("clang++")
LLD_LINK = shutil.which("lld-link-19") or shutil.which("lld-link")
needs_clang = pytest.mark.skipif(not (CLANG and LLD_LINK), reason="needs clang and lld")

# No clang reads the headers of every CUDA release, so these sources do without them.
_PRELUDE = """
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __global__ __attribute__((global))
struct dim3 { unsigned x, y, z; };
extern "C" int cudaLaunchKernel(const void*, dim3, dim3, void**, __SIZE_TYPE__, void*);
"""
_CLAMP = "__host__ __device__ float clamp(float x) { return x; }\n"
_SOURCES = {
    "a.cu": _CLAMP + "__global__ void a(float* x) { *x = clamp(*x); }",
    "b.cu": _CLAMP + "__global__ void b(float* x) { *x = clamp(*x); }",
    "user.cu": "__device__ float clamp(float);\n__global__ void user(float* x) { *x = clamp(*x); }",
    "idle.cu": "__global__ void idle() {}",
    "inline_a.cu": f"inline {_CLAMP}__global__ void a(float* x) {{ *x = clamp(*x); }}",
    "inline_b.cu": f"inline {_CLAMP}__global__ void b(float* x) {{ *x = clamp(*x); }}",
}
_HOST_COPY = "inline float clamp(float x) { return x; }\nfloat use(float x) { return clamp(x); }\n"
_MANY_SECTIONS = (
    'asm(".macro one\\n.section .s\\\\@,\\"dr\\"\\n.byte 0\\n.endm\\n.rept 66000\\none\\n.endr\\n.text");\n'
)
_WINDOWS = "--target=x86_64-pc-windows-msvc"


_FATBINARY = r"""#!/bin/bash
# CUDA 13 dropped the options that clang 19 passes.
for word; do
  case $word in
    --cuda) ;;
    *-image=profile=sm_*) words+=("--image3=kind=elf,sm=${word#*=sm_}") ;;
    *-image=profile=compute_*) words+=("--image3=kind=ptx,sm=${word#*=compute_}") ;;
    *) words+=("$word") ;;
  esac
done
exec "$(dirname "$0")/real-fatbinary" "${words[@]}"
"""


@cache
def _toolkit():
    script = f"""
        ln -s {toolkit_root()}/{{include,nvvm}} .; ln -s {toolkit_root()}/bin/{{ptxas,nvlink}} bin
        ln -s {toolkit_root()}/bin/fatbinary bin/real-fatbinary; chmod +x bin/fatbinary; mkdir lib64
    """
    return built("clang-toolkit", {"bin/fatbinary": _FATBINARY}, script)


def _cuda():
    return f"--cuda-path={_toolkit()} --cuda-gpu-arch=sm_80 --no-cuda-version-check -Wno-unknown-cuda-version"


def compiled(name, flags, extension="o", extra_sources=(), then=""):
    files = {name: _PRELUDE + text for name, text in {**_SOURCES, **dict(extra_sources)}.items()}
    clang = f"{CLANG} {_cuda()} -fgpu-rdc -nocudainc -nocudalib --cuda-feature=+ptx78"
    script = f'for source in *.cu; do {clang} {flags} -c $source -o "${{source%.cu}}.{extension}"; done\n{then}'
    return built(f"clang-{name}", {**files, "copy.cpp": _HOST_COPY, "main.cpp": "int main() {}"}, script)


def agrees_with_nvcc(where, inputs, tmp_path):
    line = f"nvcc -dlink -arch=sm_80 {inputs}"
    real = run(f"{line} -o {tmp_path}/out.o", where, check=False)
    result = simulator_for(line, where).simulate()
    assert result.verdict is (Verdict.FAILS if real.returncode else Verdict.LINKS), real.stdout
    printed = re.sub(r"[^']*tmpxft\S*_varied\.o", "varied.cubin", real.stdout)  # nvcc wraps a cubin in an object
    assert diagnostics("\n".join(nvlink_lines(result))) == diagnostics(printed)
    return result.verdict


@pytest.mark.parametrize(
    ("inputs", "verdict"),
    [
        ("varied.cubin partner.o", Verdict.LINKS),
        ("varied.fatbin partner.o", Verdict.LINKS),
        ("varied.cubin", Verdict.FAILS),
        ("varied.fatbin default.o partner.o", Verdict.FAILS),
    ],
)
def test_bare_device_code(inputs, verdict, tmp_path):
    assert agrees_with_nvcc(folder(), inputs, tmp_path) is verdict


def test_thin_archives(tmp_path):
    run(f"mkdir sub; cp {folder()}/{{default,partner}}.o .; cp partner.o sub/far.o", tmp_path)
    run("ar rcsT libnear.a partner.o; ar rcsT libfar.a sub/far.o", tmp_path)
    assert agrees_with_nvcc(tmp_path, "default.o libnear.a", tmp_path) is Verdict.LINKS
    assert agrees_with_nvcc(tmp_path, "default.o libfar.a", tmp_path) is Verdict.FAILS
    assert unit_of(tmp_path / "libfar.a").outline == unit_of("partner.o").outline


@pytest.mark.skipif(not shutil.which("aarch64-linux-gnu-g++"), reason="needs the aarch64 cross compiler")
def test_aarch64_hosts():
    script = """
        cross="-ccbin aarch64-linux-gnu-g++ -allow-unsupported-compiler --target-directory $(uname -m)-linux"
        nvcc -dc -arch=sm_80 $cross partner.cu
        cp partner.o copy.o
    """
    where = built("aarch64", {"partner.cu": PARTNER}, script)
    arm, native = unit_of(where / "partner.o"), unit_of("partner.o")
    assert arm.code(image_of(arm, "cubin")).symbols == native.code(image_of(native, "cubin")).symbols
    listed = re.findall(r" [TDRB] (\S+)", run("aarch64-linux-gnu-nm partner.o", where).stdout)
    assert sorted(arm.host_symbols().strong) == sorted(listed)
    result = simulator_for("nvcc -dlink -arch=sm_80 partner.o copy.o", where).simulate()
    assert result.first_error.kind is MultipleDefinition.kind


_CLANG_LINKS = [
    ("a.o user.o", Verdict.LINKS),
    ("inline_a.o inline_b.o", Verdict.LINKS),
    ("a.o b.o", Verdict.FAILS),
    ("user.o", Verdict.FAILS),
]


@needs_clang
@pytest.mark.parametrize(("inputs", "verdict"), _CLANG_LINKS)
def test_clang_with_the_old_driver(inputs, verdict, tmp_path):
    assert agrees_with_nvcc(compiled("old", "--no-offload-new-driver"), inputs, tmp_path) is verdict


@needs_clang
@pytest.mark.parametrize(
    ("inputs", "verdict"),
    [
        *_CLANG_LINKS,
        ("user.o liba.a", Verdict.LINKS),
        ("a.o b.o libuser.a", Verdict.FAILS),
        ("user.o libidle.a", Verdict.FAILS),
        ("a.o -Wl,--whole-archive libb.a -Wl,--no-whole-archive", Verdict.FAILS),
        ("a.o libb.a", Verdict.UNKNOWN),
        ("libuser.a", Verdict.UNKNOWN),
    ],
)
def test_clang_with_the_new_driver(inputs, verdict, tmp_path):
    archives = "for name in a b user idle; do ar rcs lib$name.a $name.o; done"
    where = compiled("new", "--offload-new-driver", then=f"g++ -c main.cpp; {archives}")
    libraries = f"-L{toolkit_root()}/lib64 -L{toolkit_root()}/lib -lcudart_static -ldl -lrt -lpthread"
    line = f"{CLANG} --offload-link {_cuda()} main.o {inputs} {libraries} -o {tmp_path}/app"
    real = run(f"PATH={_toolkit()}/bin:$PATH {line}", where, check=False)
    result = simulator_for(line, where).simulate()
    assert result.link.device.driver is Driver.CLANG
    assert result.verdict is verdict
    assert verdict in (Verdict.UNKNOWN, Verdict.FAILS if real.returncode else Verdict.LINKS), real.stdout


@pytest.fixture(scope="module")
def windows():
    big = {"big.cu": f"#ifndef __CUDA_ARCH__\n{_MANY_SECTIONS}#endif\n{_SOURCES['b.cu']}"}
    then = f"{CLANG} {_WINDOWS} -c copy.cpp -o copy.obj; {LLD_LINK} /lib /out:b.lib b.obj"
    return compiled("windows", f"--no-offload-new-driver {_WINDOWS}", "obj", big, then)


def duplicates(where, inputs, tmp_path, edits=(), real_inputs=None):
    """The host symbols that clash, once lld-link has confirmed them."""
    line = f"{LLD_LINK} /dll /noentry /force:unresolved /demangle:no /out:{tmp_path}/out.dll"
    real = run(f"{line} {real_inputs or inputs}", where, check=False)
    result = simulator_for(f"{line} {inputs}", where).simulate(edits)
    ours = {fault.symbol for fault in result.faults if fault.kind is MultipleDefinition.kind}
    assert ours == set(re.findall(r"duplicate symbol: (\S+)", real.stdout))
    assert result.is_mended == (real.returncode == 0), real.stdout
    return ours


@needs_clang
@pytest.mark.parametrize(
    ("inputs", "clashes"),
    [
        ("a.obj b.obj", True),
        ("a.obj big.obj", True),
        ("a.obj copy.obj", True),
        ("copy.obj a.obj", True),
        ("a.obj /wholearchive:b.lib", True),
        ("a.obj b.lib", False),
        ("inline_a.obj inline_b.obj copy.obj", False),
    ],
)
def test_host_twins_on_windows(windows, inputs, clashes, tmp_path):
    assert duplicates(windows, inputs, tmp_path) == ({"?clamp@@YAMM@Z"} if clashes else set())


@needs_clang
def test_inline_mends_host_twins_on_windows(windows, tmp_path):
    edits = [parse_edit("inline", "?clamp@@YAMM@Z")]
    assert not duplicates(windows, "a.obj b.obj copy.obj", tmp_path, edits, "inline_a.obj inline_b.obj copy.obj")


@needs_clang
@pytest.mark.parametrize("other", ["b.obj", "b.lib", "big.obj"])
def test_device_collisions_on_windows(windows, other):
    simulator = simulator_for(f"nvcc -dlink -arch=sm_80 a.obj {other}", windows)
    assert [(fault.kind, names.readable(fault.symbol)) for fault in simulator.simulate().faults] == [
        (MultipleDefinition.kind, "clamp(float)")
    ]
    assert simulator.simulate([parse_edit("inline", "clamp")]).verdict is Verdict.LINKS
    assert (windows / other).read_bytes().startswith(b"\0\0\xff\xff") == (other == "big.obj")
