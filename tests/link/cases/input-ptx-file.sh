# A bare PTX file is linked by older releases and ignored by newer ones.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
nvcc -dc -arch=sm_80 main.cu
nvcc -rdc=true -ptx -arch=sm_80 scale.cu
link nvlink -arch=sm_80 main.o scale.ptx -o out.cubin
