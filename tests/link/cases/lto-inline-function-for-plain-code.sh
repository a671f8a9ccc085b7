# Code without -dlto calls an inline function, which the optimiser drops once it has inlined it.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo 'inline __device__ float f(float x) { return x * 2; } __global__ void own(float *p) { *p = f(*p); }' >f.cu
nvcc -dc -arch=sm_80 k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 f.cu
link nvcc -dlink -dlto -arch=sm_80 k.o f.o -o link.o
