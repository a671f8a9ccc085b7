"""Objects from the real nvcc, shared by the tests of the readers."""

import re
from functools import cache

from linkscope.store.store import Store
from tests.toolkit import built, release, run

VARIED = """
#include <cstdio>
struct Pair { double x; int y; };
extern __device__ float elsewhere(float, Pair);
extern __device__ int outside[3];
__device__ int counter = 1;
static __device__ char hidden[24];
__managed__ long total;
__constant__ float weights[5];
__shared__ short tile[32];
template <class T> __device__ __noinline__ T twice(T x) { return x + x + 0.123; }
static __device__ __noinline__ int private_part(int x) { return hidden[x]++; }
__device__ __noinline__ int through(int x) { return tile[x]++ + outside[x]; }
__device__ int (*pointer)(int) = through;
template <int N> __global__ void fill(int* out) { *out = N; }
__global__ void __launch_bounds__(1024, 2) step(float* x, Pair pair) {
  __shared__ float own[16];
  own[threadIdx.x] = twice(x[1]) + weights[pair.y];
  __syncthreads();
  *x = elsewhere(own[1], pair) + private_part(counter) + pointer(total);
  printf("%d", counter);
}
void launch() { step<<<1, 1>>>(nullptr, {}); fill<3><<<1, 1>>>(nullptr); }
"""
PARTNER = """
struct Pair { double x; int y; };
__device__ int outside[3];
__device__ float elsewhere(float x, Pair pair) { return x + pair.x; }
"""


def targets():
    """Releases 12.8 and 12.9 write both cubin ABIs, the newer one from sm_100 on."""
    return ["80", "90", *(["100"] if release() >= (12, 8) else [])]


def packings():
    """The flags for each way in which this release can pack device code."""
    known = {"default": "", "plain": "-Xfatbin=-compress=false"}
    if release() >= (12, 8):
        known.update(lz4="--compress-mode=speed", zstd="--compress-mode=size")
    if release() >= (13, 5):
        known.update(group="--concat")
    return known


@cache
def folder():
    codes = " ".join(f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets())
    script = [
        f"nvcc -dc {codes} -gencode=arch=compute_80,code=compute_80 {flags} varied.cu -o {name}.o"
        for name, flags in packings().items()
    ]
    script += [
        f"nvcc -dc {codes} partner.cu -o partner_with_a_long_name.o",
        "cp partner_with_a_long_name.o partner.o; ar rcs libboth.a default.o partner_with_a_long_name.o",
        *(f"nvcc -rdc=true -arch=sm_80 -{kind} varied.cu" for kind in ("cubin", "fatbin", "ptx")),
        "nvcc -rdc=true -arch=sm_80 -cubin -G partner.cu -o debug.cubin",
        "nvcc -rdc=true -arch=sm_80 -cubin -lineinfo partner.cu -o lines.cubin",
        "g++ -g -x c++ -D__device__= -c partner.cu -o host.o; ar rcsT libthin.a partner.o host.o",
        "nvcc -arch=sm_80 -dlink default.o partner.o -o linked.o",
    ]
    return built("formats", {"varied.cu": VARIED, "partner.cu": PARTNER}, "\n".join(script))


def unit_of(path):
    (unit,) = Store().file(str(folder() / path)).units
    assert not unit.error
    return unit


def image_of(unit, kind, number=80):
    return next(image for image in unit.outline.modules[0] if (image.kind, image.target.number) == (kind, number))


def read_everything(unit):
    """Every fact that a unit can give."""
    images = [image for images in (*unit.outline.modules, unit.outline.offloaded) for image in images]
    device = [(unit.code(image), unit.detail(image)) for image in images if image.kind != "lto"]
    return unit.member, unit.outline.module_ids, device, unit.host_symbols()


def toolkit_root():
    return re.search(r"_HERE_=(.*)", run("nvcc -dryrun -c nothing.cu").stdout)[1] + "/.."
