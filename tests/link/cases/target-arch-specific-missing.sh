# The target is sm_90a, which the earliest releases that know it link as sm_90.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
cuda_at_least 12.0 || skip "sm_90a needs CUDA 12"
nvcc -dc -arch=sm_80 main.cu
nvcc -dc -gencode arch=compute_80,code=sm_80 scale.cu
link nvcc -dlink -gencode arch=compute_90a,code=sm_90a main.o scale.o -o dlink.o
