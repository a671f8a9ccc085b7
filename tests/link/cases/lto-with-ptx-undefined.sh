# PTX beside the LTO code shows a call that no optimisation can remove.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
with_lto
nvcc -dc -dlto -arch=sm_80 main.cu
link nvcc -dlink -dlto -arch=sm_80 main.o -o dlink.o
