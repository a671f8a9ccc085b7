# Only one of the objects has LTO code.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
with_lto
nvcc -dc -arch=sm_80 main.cu
nvcc -dc -dlto -arch=sm_80 scale.cu
link nvcc -dlink -dlto -arch=sm_80 main.o scale.o -o dlink.o
