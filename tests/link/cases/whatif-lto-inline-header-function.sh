# Two LTO objects define a header's function, which the what-if makes inline.
with_lto
what_if --inline twice
echo "$(edit inline) __device__ int twice(int x) { return 2 * x; }" >twice.h
for n in a b; do printf '#include "twice.h"\n__global__ void %s(int *p) { *p = twice(*p); }\n' $n >$n.cu; done
nvcc -dc -gencode arch=compute_80,code=lto_80 a.cu b.cu
link nvcc -dlink -dlto -arch=sm_80 a.o b.o -o link.o
