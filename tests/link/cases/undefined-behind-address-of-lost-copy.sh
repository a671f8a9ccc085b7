# The second file takes the address of its own weak copy, which loses. That does not keep the winner.
src strong.cu <<'S'
__device__ int missing(int x);
__device__ int handler(int x) { return missing(x) + 1; }
S
src weak.cu <<'S'
inline __device__ int handler(int x) { return x; }
__device__ int (*handlers[])(int) = {handler};
S
nvcc -dc -arch=sm_80 strong.cu weak.cu
link nvcc -dlink -arch=sm_80 strong.o weak.o -o dlink.o
