# The kernel reaches 40,000 bytes, but its callee's tile lies behind a larger one that other kernels share.
src tiles.cu <<'S'
__noinline__ __device__ int wide(int x) { __shared__ volatile char tile[24000]; return tile[x]; }
__noinline__ __device__ int narrow(int x) { __shared__ volatile char tile[20000]; return tile[x]; }
S
src main.cu <<'S'
__device__ int wide(int), narrow(int);
__global__ void both(int *out) { *out = wide(*out) + narrow(*out); }
__global__ void first(int *out) { *out = wide(*out); }
__global__ void second(int *out) { __shared__ volatile char own[20000]; own[*out] = narrow(*out); }
S
nvcc -dc -arch=sm_80 tiles.cu main.cu
link nvcc -dlink -arch=sm_80 main.o tiles.o -o dlink.o
