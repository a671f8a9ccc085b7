# The weak copy of `wide` loses, so its tile takes no place. If it did, it would push `narrow`'s past the limit.
src weak.cu <<'S'
inline __attribute__((used)) __noinline__ __device__ int wide(int x) { __shared__ volatile char tile[40000]; return tile[x]; }
S
src tiles.cu <<'S'
__noinline__ __device__ int wide(int x) { __shared__ volatile char tile[16000]; return tile[x]; }
__noinline__ __device__ int narrow(int x) { __shared__ volatile char tile[15000]; return tile[x]; }
S
src main.cu <<'S'
__device__ int wide(int), narrow(int);
__global__ void sum(int *out) { *out = wide(*out) + narrow(*out); }
__global__ void product(int *out) { *out = wide(*out) * narrow(*out); }
S
nvcc -dc -arch=sm_80 weak.cu tiles.cu main.cu
link nvcc -dlink -arch=sm_80 main.o weak.o tiles.o -o dlink.o
