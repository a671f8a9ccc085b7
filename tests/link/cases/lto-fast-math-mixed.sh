# Only one LTO object was compiled with --use_fast_math.
with_lto
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -dc -dlto -arch=sm_80 k.cu
nvcc -dc -dlto -arch=sm_80 --use_fast_math f.cu
link nvcc -dlto -arch=sm_80 k.o f.o -o app
