# nvlink crashes as it trims constant memory, before it says a word about the shared limit.
src main.cu <<'S'
static __constant__ char curve[40000] = {1};
extern __device__ int blur(int);
__global__ void correct(char *pixel) {
  __shared__ volatile char tile[30000];
  tile[*pixel] = curve[*pixel];
  *pixel = blur(tile[1]);
}
void start(char *pixel) { correct<<<1, 1>>>(pixel); }
S
src blur.cu <<'S'
__constant__ char sine[40000];
__device__ int blur(int x) {
  __shared__ volatile char halo[30000];
  halo[x] = x;
  return halo[1];
}
S
nvcc -dc -arch=sm_80 main.cu blur.cu
link nvcc -dlink -arch=sm_80 main.o blur.o -o dlink.o
