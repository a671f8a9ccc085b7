# No kernel calls `spare`, yet a link with -G holds its tile against the limit.
src main.cu <<'S'
__device__ int spare(int x) { __shared__ volatile char tile[200000]; return tile[x]; }
__global__ void fill(int *out) { *out = 1; }
S
nvcc -dc -G -arch=sm_80 main.cu
link nvcc -dlink -G -arch=sm_80 main.o -o dlink.o
