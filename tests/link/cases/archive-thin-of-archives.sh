# nvlink takes an archive within a thin archive for a member that is no object, and skips it without a word.
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -arch=sm_80 -dc k.cu f.cu
ar rc inner.a f.o && rm f.o
ar rcT thin.a inner.a
link nvcc -arch=sm_80 -dlink k.o thin.a -o link.o
