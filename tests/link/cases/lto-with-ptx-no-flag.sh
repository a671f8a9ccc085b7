# An object compiled with -dlto has PTX too, and the link does not ask for LTO.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -dlto -arch=sm_80 main.cu scale.cu
link nvcc -dlink -arch=sm_80 main.o scale.o -o dlink.o
