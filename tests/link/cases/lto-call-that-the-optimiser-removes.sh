# The call of an undefined function hangs on a result from another file.
with_lto
echo '__device__ bool never(); __device__ void absent(); __global__ void k() { if (never()) absent(); }' >k.cu
echo '__device__ bool never() { return false; }' >never.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu never.cu
link nvcc -dlink -dlto -arch=sm_80 k.o never.o -o link.o
