# nvcc compiles a PTX file for the link's target, which ptxas cannot do.
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -arch=sm_80 -dc k.cu
nvcc -arch=sm_86 -rdc=true -ptx f.cu
link nvcc -arch=sm_80 -dlink k.o f.ptx -o link.o
