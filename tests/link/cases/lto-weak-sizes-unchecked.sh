# The optimiser does not compare the sizes of weak variables, so a link that would fail without it passes.
with_lto
for n in 4 8; do echo "inline __device__ int table[$n]; __global__ void k$n(int *p) { *p = table[*p]++; }" >k$n.cu; done
nvcc -dc -gencode arch=compute_80,code=lto_80 -std=c++17 k4.cu k8.cu
link nvcc -dlink -dlto -arch=sm_80 k4.o k8.o -o link.o
