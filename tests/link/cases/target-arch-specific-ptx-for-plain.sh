# The only code is PTX for sm_90a, and the link is for plain sm_90. CUDA 12 fails to compile it, and 13 leaves it out.
cuda_at_least 12.0 || skip "sm_90a needs CUDA 12"
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -gencode arch=compute_90a,code=compute_90a scale.cu
link nvcc -dlink -arch=sm_90 scale.o -o dlink.o
