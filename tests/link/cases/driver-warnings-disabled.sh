# -w silences the warnings of nvlink in older releases only.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_90 scale.cu
link nvcc -dlink -arch=sm_80 -w scale.o -o dlink.o
