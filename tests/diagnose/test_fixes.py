"""The best fix is made for real, with the patch and the commands that LinkScope prints, and the build must pass."""

import shlex
import shutil

import pytest

from tests.link import case
from tests.toolkit import ROOT, run, write

COMPILE = "nvcc -dc -std=c++17 -arch=sm_80 a.cu b.cu"
LINK = "nvcc -arch=sm_80 a.o b.o -o app"
MAIN = "int main() {}\n"
SOURCE_FAILURES = {
    "function": ("__device__ float f(float x) { return 2 * x; }", "*v = f(*v);", ""),
    "declared elsewhere": (
        "__device__ float f(float x) { return 2 * x; }",
        "",
        "__device__ float f(float); __global__ void c(float *v) { *v = f(*v); }",
    ),
    "variable": ("namespace n { __device__ float gain = 2; }", "*v = n::gain++;", ""),
    "kernel": ('extern "C" __global__ void fill(float *v) { *v = 0; }', "", ""),
    "constructor": (
        "struct S { float x; __host__ __device__ S(float); };\r\n__host__ __device__ S::S(float y) : x(y) {}\r",
        "*v = S(*v).x;",
        "",
    ),
    "specialisation": (
        "template <class T> __device__ T f(T x);\ntemplate <>\n__device__ float f<float>(float x) { return -x; }",
        "*v = f(*v);",
        "",
    ),
    "operator": (
        "__device__ float2 operator+(float2 a, float2 b) { return a; }\n__device__ float3 operator+(float3 a, "
        "float3 b) { return b; }",
        "",
        "",
    ),
    "one for each target": (
        "#if __CUDA_ARCH__ >= 800\n__device__ int f() { return 8; }\n#else\n__device__ int f() { return 7; }\n#endif",
        "",
        "",
    ),
    "overloads by alias": (
        "using real = float; using wide = double;\n__device__ real f(real x) { return x; }\n__device__ wide "
        "f(wide x) { return x; }",
        "",
        "",
    ),
    "host function": ("int version() { return 3; }", "", ""),
}


def apply_patch(folder, diff):
    (folder / "fix.patch").write_bytes(diff.encode())
    run("patch --binary -p1 <fix.patch", folder)


@pytest.mark.parametrize("kind", SOURCE_FAILURES)
def test_the_patch_mends_a_definition_in_a_header(kind, tmp_path, linkscope):
    header, use, third = SOURCE_FAILURES[kind]
    files = {f"{name}.cu": f'#include "my inc/h.cuh"\n__global__ void {name}(float *v) {{ {use} }}\n' for name in "ab"}
    write(tmp_path, {**files, "my inc/h.cuh": header + "\n", "a.cu": files["a.cu"] + MAIN, "c.cu": third})
    compile_all, link = (COMPILE + " c.cu", LINK + " c.o") if third else (COMPILE, LINK)
    assert run(f"{compile_all}; {link}", tmp_path, check=False).returncode
    fix = linkscope(tmp_path, f"fix --patch -- {link}")
    assert fix.status == 0
    apply_patch(tmp_path, fix.out)
    run(f"{compile_all}; {link}", tmp_path)


def test_the_patch_parts_unrelated_functions_of_one_name(tmp_path, linkscope):
    source = "__device__ int init(int x) {{ return x + {0}; }}\n__global__ void k{0}(int *v) {{ *v = init(*v); }}\n"
    write(tmp_path, {"a.cu": source.format(1) + MAIN, "b.cu": source.format(2)})
    run(COMPILE, tmp_path)
    diff = linkscope(tmp_path, f"fix --patch -- {LINK}").out
    assert diff.count("+static __device__ int init") == 2
    apply_patch(tmp_path, diff)
    run(f"{COMPILE}; {LINK}", tmp_path)


@pytest.mark.parametrize(
    "name",
    [
        "archive-after-cudadevrt",
        "archive-copy-is-a-second-archive",
        "archive-hidden-by-shared-library",
        "archive-member-also-loose",
        "field-archive-already-device-linked",
        "field-archive-behind-xlinker",
        "field-combined-and-split-library",
        "field-host-link-skips-device-link",
        "field-library-on-host-link-only",
        "field-stale-device-link-object",
        "field-two-device-links-overlap",
        "register-same-object-twice",
    ],
)
def test_the_corrected_commands_mend_the_link(name, tmp_path, linkscope):
    failing = case.load(name)
    folder = shutil.copytree(failing.folder, tmp_path / "copy")
    fix = linkscope(folder, "fix", "--patch", "--", *failing.command)
    assert (failing.passes, fix.status, fix.out) == (False, 1, "")
    commands = fix.err.partition(f"The corrected link, in {folder}:\n")[2]
    # An archive that loses a member needs no change to the line.
    run(commands + ("" if " -o " in commands else shlex.join(failing.command)), folder)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_demo_project_fails_as_predicted_and_builds_after_the_fix(generator, tmp_path, linkscope):
    project = shutil.copytree(
        ROOT / "demo_project", tmp_path / "tide", ignore=shutil.ignore_patterns("build", "lessons")
    )
    run(["cmake", "-B", "build", "-G", generator], project)
    run("cmake --build build -j2 --target turbulence", project)
    real = run("cmake --build build -j2", project, check=False)
    predicted = linkscope(project, "check --format nvlink build").out.splitlines()
    assert real.returncode and len(predicted) == 2 and all(line in real.stdout for line in predicted)
    fix = linkscope(project, "fix --patch build")
    apply_patch(project, fix.out)
    (advice,) = [line for line in fix.err.splitlines() if "target_link_libraries" in line]
    (project / "CMakeLists.txt").write_text((project / "CMakeLists.txt").read_text() + advice + "\n")
    run("cmake --build build -j2", project)
    assert linkscope(project, "check --strict build").status == 0
