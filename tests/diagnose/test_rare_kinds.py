"""The kinds and causes that no link case has. Where the real nvlink can judge, it does."""

import pytest

from tests.toolkit import built, diagnostics, has_libnvvm, release, run

DLINK = "nvcc -dlink -arch=sm_80"
PTX_HEAD = ".version 7.0\n.target sm_80\n.address_size 64\n"
BY_VALUE = """\
struct Box { int items[SIZE]; };
template <class T> __global__ void fill(T box, int *out) { *out = box.items[0]; }
template __global__ void fill(Box, int *);
"""
SOURCES = {
    "caller.cu": "__device__ int twice(int);\n__global__ void call(int *x) { *x = twice(*x); }\n",
    "twice.cu": "__device__ int twice(int x) { return 2 * x; }\n",
    "small.cu": BY_VALUE.replace("SIZE", "1"),
    "large.cu": BY_VALUE.replace("SIZE", "8"),
    "common.ptx": PTX_HEAD + ".common .global .align 4 .b8 pool[64];\n",
    "defined.ptx": PTX_HEAD + ".visible .global .align 4 .b8 pool[4] = {1, 2, 3, 4};\n",
    "users.cu": """\
extern __device__ int table[4];
template <class T> __device__ T half(T);
__global__ void use(int *x) { *x = table[*x] + half(*x); }
""",
    "near.cu": """\
static __device__ int table[4];
__global__ void set(int x) { table[x] = x; }
template <class T> __device__ T half(T x) { return x / 2; }
template __device__ float half(float);
""",
    "launch.cu": "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }\n",
    "text.o": "This is no object.\n",
}
SCRIPT = """
nvcc -arch=sm_80 -dc -Xcompiler -fPIC caller.cu twice.cu small.cu large.cu users.cu near.cu
nvcc -arch=sm_80 -rdc=true -cubin common.ptx defined.ptx launch.cu
nvcc -arch=sm_80 -dlink twice.o -o own_link.o
ar rcs libtwice.a twice.o own_link.o
"""


@pytest.fixture(scope="module")
def folder():
    return built("rare-kinds", SOURCES, SCRIPT)


@pytest.fixture
def findings(folder, linkscope):
    def of(arguments, where=folder):
        return linkscope(where, f"check --format json {arguments}").link["findings"]

    return of


@pytest.fixture
def judged(folder, linkscope, findings, tmp_path):
    """The findings of a link for which LinkScope prints what the real nvlink does."""

    def of(command):
        real = run(f"{command} -o {tmp_path}/out.o", folder, check=False)
        ours = linkscope(folder, f"check --format nvlink -- {command} -o out.o")
        assert (ours.status, diagnostics(ours.out)) == (1 if real.returncode else 0, diagnostics(real.stdout))
        return findings(f"-- {command} -o out.o")

    return of


@pytest.mark.parametrize(
    ("command", "kind", "words"),
    [
        (f"{DLINK} twice.o text.o", "wrong-file", "text.o is neither"),
        ("nvlink -arch=sm_75 defined.cubin", "wrong-target", "defined.cubin is a cubin for another target"),
        (f"{DLINK} small.o large.o", "parameter-mismatch", "fill<Box>"),
        ("nvlink -arch=sm_80 defined.cubin common.cubin", "common-too-large", "pool is larger"),
    ],
)
def test_kind(command, kind, words, judged):
    (finding,) = judged(command)
    assert finding["kind"] == kind and words in finding["message"]


@pytest.mark.skipif(release() < (12, 0), reason="sm_90a needs CUDA 12")
def test_ptx_for_one_architecture_alone(findings):
    """Only CUDA 12 has this fault. A link case holds it to the real nvlink there."""
    script = "nvcc -dc -gencode arch=compute_90a,code=compute_90a twice.cu"
    where = built("rare-kinds-ptx", {"twice.cu": SOURCES["twice.cu"]}, script)
    assert findings("--toolkit 12.9 -- nvcc -dlink -arch=sm_90 twice.o", where)[0]["kind"] == "wrong-ptx"


@pytest.mark.skipif(release() <= (12, 0), reason="no tested release is known to refuse this toolkit's objects")
def test_object_from_a_newer_toolkit(findings):
    """The release of an nvcc that is not installed is read from its path."""
    older = "12.9" if release() >= (13, 0) else "12.0"
    first, *_ = findings(f"-- absent/cuda-{older}/bin/{DLINK} twice.o")
    assert (first["kind"], first["inputs"]) == ("newer-toolkit", ["twice.o"])


def test_lto_with_no_lto_code(judged):
    (finding,) = judged(f"{DLINK} -dlto twice.o")
    assert finding["kind"] == ("lto-ignored" if has_libnvvm() else "no-lto-library")


def test_private_definition_and_other_instantiation(judged):
    advice = {finding["name"]: finding["advice"] for finding in judged(f"{DLINK} users.o near.o")}
    assert "Declare it `extern`" in advice["table"]
    assert "Instantiate it" in advice["int half<int>(int)"]


def test_launch_without_the_device_runtime(judged):
    (finding,) = judged("nvlink -arch=sm_80 launch.cubin")
    assert finding["cause"] == "missing-device-runtime" and "-lcudadevrt" in finding["advice"]


@pytest.mark.parametrize(("edit", "cause"), [("--drop twice.o", "dropped"), ("--static twice", "edited-away")])
def test_definition_that_a_what_if_removes(edit, cause, findings):
    (finding,) = findings(f"{edit} -- {DLINK} caller.o twice.o")
    assert (finding["cause"], finding["name"]) == (cause, "twice(int)")


def test_library_with_its_own_device_link_on_the_host_link_only(findings):
    first, *_ = findings("-- nvcc -arch=sm_80 -shared caller.o -Xlinker libtwice.a")
    assert first["cause"] == "host-link-only" and "CUDA_RESOLVE_DEVICE_SYMBOLS" in first["advice"]


def test_shared_library_without_a_device_link(findings):
    at_load = [one for one in findings("-- g++ -shared twice.o -o libx.so") if one["kind"] == "unresolved-at-load"]
    assert [(one["cause"], one["severity"]) for one in at_load] == [("missing-device-link", "risk")]
