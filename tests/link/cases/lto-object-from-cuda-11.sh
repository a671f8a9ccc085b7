# One LTO object comes from CUDA 11.8. It is `__device__ float f(float x) { return x * 2; }`, compiled for lto_80.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu
cp "$CASES/data/lto-11.8.o" f.o
link nvcc -dlink -dlto -arch=sm_80 k.o f.o -o link.o
