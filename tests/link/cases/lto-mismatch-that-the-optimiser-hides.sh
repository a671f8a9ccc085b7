# One LTO object declares the wrong return type. Machine code calls the same function, and meets only the definition.
with_lto
echo '__device__ double f(float); __global__ void wide(double *p) { *p = f(1); }' >wide.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 wide.cu f.cu
nvcc -dc -arch=sm_80 k.cu
link nvcc -dlink -dlto -arch=sm_80 wide.o f.o k.o -o link.o
