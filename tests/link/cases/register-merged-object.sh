# Older releases register only the first module of an object merged with ld -r, so the host link fails.
src main.cu <<'S'
__device__ int scale(int x);
__global__ void run(int *out) { *out = scale(*out); }
S
src scale.cu <<'S'
__device__ int scale(int x) { return 2 * x; }
S
echo '__global__ void tick() {} int main() { tick<<<1, 1>>>(); }' >first.cu
nvcc -dc -arch=sm_80 first.cu scale.cu
ld -r first.o scale.o -o merged.o
link nvcc -arch=sm_80 merged.o -o app
