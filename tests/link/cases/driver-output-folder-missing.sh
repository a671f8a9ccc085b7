# nvcc does not make the folder of its output.
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -arch=sm_80 -dc f.cu
link nvcc -arch=sm_80 -dlink f.o -o absent/link.o
