# A definition in LTO code meets one in machine code.
with_lto
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 f.cu -o optimised.o
nvcc -dc -arch=sm_80 f.cu -o plain.o
link nvcc -dlink -dlto -arch=sm_80 optimised.o plain.o -o link.o
