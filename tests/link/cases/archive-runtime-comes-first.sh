# The device runtime stands before any device code, which newer releases forgive.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu scale.cu
ar rcs libboth.a main.o scale.o
echo 'int version;' | gcc -c -x c - -o host.o
link nvcc -dlink -arch=sm_80 host.o -L. -lcudadevrt -lboth -o dlink.o
