# LTO code given as files of its own.
with_lto
cuda_at_least 12.8 || skip "needs CUDA 12.8"
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
for n in k f; do nvcc -arch=sm_80 -rdc=true -dlto -ltoir $n.cu -o $n.ltoir; done
link nvcc -arch=sm_80 -dlto -dlink k.ltoir f.ltoir -o link.o
