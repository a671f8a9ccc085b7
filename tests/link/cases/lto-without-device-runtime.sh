# nvlink expects the device runtime after LTO code, though nothing calls it.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu f.cu
link nvcc -dlink -dlto -arch=sm_80 --cudadevrt none k.o f.o -o link.o
