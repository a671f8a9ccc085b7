# An unused table would be dropped on overflow, but the debug information of its file refers to it.
src sine.cu <<'S'
__constant__ char sine[40000];
__device__ int twice(int x) { return 2 * x; }
S
src gamma.cu <<'S'
__constant__ char curve[40000];
__global__ void correct(char *pixel) { *pixel = curve[*pixel]; }
void start(char *pixel) { correct<<<1, 1>>>(pixel); }
S
nvcc -dc -arch=sm_80 -G sine.cu
nvcc -dc -arch=sm_80 gamma.cu
link nvcc -dlink -arch=sm_80 sine.o gamma.o -o dlink.o
