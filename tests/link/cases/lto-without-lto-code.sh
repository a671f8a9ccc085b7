# The link asks for LTO, and no object has any such code.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu scale.cu
link nvcc -dlink -dlto -arch=sm_80 main.o scale.o -o dlink.o
