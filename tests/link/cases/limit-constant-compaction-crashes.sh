# The tables overflow the bank, so nvlink lays them out again without the unused one. A static table that stays
# makes releases from 12.4 to 13.4 divide by zero.
src main.cu <<'S'
static __constant__ char curve[40000] = {1};
__global__ void correct(char *pixel) { *pixel = curve[*pixel]; }
void start(char *pixel) { correct<<<1, 1>>>(pixel); }
S
src unused.cu <<'S'
__constant__ char sine[40000];
S
nvcc -dc -arch=sm_80 main.cu unused.cu
link nvcc -dlink -arch=sm_80 main.o unused.o -o dlink.o
