# The call of an undefined function hangs only on the kernel's arguments, and goes through another file.
with_lto
src k.cu <<'S'
__device__ float step(float);
__global__ void k(float *p, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) p[i] = step(p[i]);
}
S
echo '__device__ float absent(float); __device__ float step(float x) { return absent(x) + 1; }' >step.cu
nvcc -dc -gencode arch=compute_80,code=lto_80 k.cu step.cu
ar rc libstep.a step.o
link nvcc -dlink -dlto -arch=sm_80 k.o libstep.a -o link.o
