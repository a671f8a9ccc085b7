# The optimiser compares the sizes of a variable, even in dead code.
with_lto
echo '__device__ int table[8];' >table.cu
echo 'extern __device__ int table[4]; __device__ int peek(int i) { return table[i]; }' >peek.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 table.cu peek.cu
link nvcc -dlink -dlto -arch=sm_80 table.o peek.o -o link.o
