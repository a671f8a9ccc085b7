# An empty object, as a full disk leaves one, stops older releases and is skipped by newer ones.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu
touch scale.o
link nvcc -dlink -arch=sm_80 main.o scale.o -o dlink.o
