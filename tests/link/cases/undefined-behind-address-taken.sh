# A function whose address is taken is kept, but nothing calls it, so its callee goes and the missing one with that.
src table.cu <<'S'
__device__ int missing(int x);
__noinline__ __device__ int helper(int x) { return missing(x) + 1; }
__device__ int handler(int x) { return helper(x) + 1; }
__device__ int (*handlers[])(int) = {handler};
S
nvcc -dc -arch=sm_80 table.cu
link nvcc -dlink -arch=sm_80 table.o -o dlink.o
