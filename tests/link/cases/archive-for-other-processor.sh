# A search with -l skips an archive for another processor, and goes on. Byte 18 of an object names its processor.
echo '__device__ float f(float); __global__ void k(float *p) { *p = f(*p); } int main() { k<<<1, 1>>>(0); }' >k.cu
echo '__device__ float f(float x) { return x * 2; }' >f.cu
nvcc -arch=sm_80 -dc k.cu f.cu
mkdir other own
ar rc own/libf.a f.o
printf '\25' | dd of=f.o bs=1 seek=18 conv=notrunc status=none
ar rcS other/libf.a f.o
link nvcc -arch=sm_80 -dlink k.o -Lother -Lown -lf -o link.o
