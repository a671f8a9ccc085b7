# One LTO object comes from CUDA 13.5. It is `__device__ float f(float x) { return x * 2; }`, compiled for lto_80.
with_lto
cuda_at_least 12.8 || skip "needs CUDA 12.8"  # older ones cannot even unpack it
cuda_at_least 13.3 && skip "this release reads the LTO code of CUDA 13.5, or cannot be told from one that does"
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu
cp "$CASES/data/lto-13.5.o" f.o
link nvcc -dlink -dlto -arch=sm_80 k.o f.o -o link.o
