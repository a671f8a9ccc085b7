# Without registration, an earlier device link on the line hides nothing, and no stub minds a module twice.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
inline __attribute__((used)) __device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu scale.cu
nvcc -dlink -arch=sm_80 scale.o -o earlier.o
link nvcc -dlink -cubin -arch=sm_80 scale.o earlier.o main.o scale.o -o out.cubin
