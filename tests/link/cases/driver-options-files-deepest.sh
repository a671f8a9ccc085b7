# nvcc follows options files 15 deep.
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -arch=sm_80 -dc f.cu
for n in $(seq 15); do echo "-optf r$((n + 1))" >r$n; done
echo f.o >r16
link nvcc -arch=sm_80 -dlink -optf r2 -o link.o
