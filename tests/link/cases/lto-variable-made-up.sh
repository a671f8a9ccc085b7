# In a whole program, ptxas only warns of a variable that nothing defines.
with_lto
echo 'extern __device__ int table[4]; __global__ void k(int *p) { *p = table[*p]; }' >k.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu
link nvcc -dlink -dlto -arch=sm_80 k.o -o link.o
