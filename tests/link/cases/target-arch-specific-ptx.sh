# The only code is PTX for sm_90a, and the link is for that target.
cuda_at_least 12.0 || skip "sm_90a needs CUDA 12"
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -gencode arch=compute_90a,code=compute_90a scale.cu
link nvcc -dlink -gencode arch=compute_90a,code=sm_90a scale.o -o dlink.o
