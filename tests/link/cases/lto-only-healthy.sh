# The objects hold LTO code and nothing else.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -gencode arch=compute_80,code=lto_80 -dc k.cu f.cu
link nvcc -arch=sm_80 -dlto k.o f.o -o app
