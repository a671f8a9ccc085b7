# Newer releases look for a library on LIBRARY_PATH too.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu scale.cu
mkdir lib
ar rcs lib/libscale.a scale.o
link env LIBRARY_PATH=lib nvcc -dlink -arch=sm_80 main.o -lscale -o dlink.o
