# The only input is LTO code for a later GPU than the link's target. The link passes with no kernel in it, which is a risk.
with_lto
src grow.cu <<'E'
__global__ void grow(int *p) { ++*p; }
E
nvcc -gencode arch=compute_89,code=lto_89 -dc grow.cu
link nvcc -arch=sm_86 -dlto -dlink grow.o -o link.o
