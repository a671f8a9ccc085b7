# Tables that host code fills cannot be optimised away.
with_lto
for n in a b; do echo "__constant__ int $n[9000]; void fill_$n(int *p) { cudaMemcpyToSymbol($n, p, 4); } __global__ void k$n(int *p) { *p = $n[*p]; }" >$n.cu; done
nvcc -dc -gencode arch=compute_80,code=lto_80 a.cu b.cu
link nvcc -dlink -dlto -arch=sm_80 a.o b.o -o link.o
