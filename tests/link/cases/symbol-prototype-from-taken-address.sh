# The first file only takes the function's address, and that is enough to fix its prototype.
src table.cu <<'S'
__device__ int scale(int x);
__device__ int (*handlers[])(int) = {scale};
S
src wide.cu <<'S'
__device__ double scale(int x) { return 0.5 * x; }
S
nvcc -dc -arch=sm_80 table.cu wide.cu
link nvcc -dlink -arch=sm_80 table.o wide.o -o dlink.o
