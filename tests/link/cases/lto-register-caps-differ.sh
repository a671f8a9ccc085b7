# Two LTO objects have different register caps.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 -maxrregcount=32 k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 -maxrregcount=64 f.cu
link nvcc -dlink -dlto -arch=sm_80 k.o f.o -o link.o
