# An OpenMP target region calls a function whose file was compiled for the host only. clang runs nvlink.
# Fix: compile that file with the offload flags and `declare target`. Needs clang-19, libomp-19-dev and CUDA 12.6.
command -v clang-19 >/dev/null && [ -e /usr/lib/llvm-19/lib/libomptarget.so ] || skip "needs clang-19 and libomp-19-dev"
cuda_at_least 12.6 || skip "needs CUDA 12.6"  # clang 19 writes PTX 8.5
src sum.c <<'E'
#pragma omp declare target
int weigh(int);
#pragma omp end declare target
int main(void) {
  int x = 1;
#pragma omp target map(x)
  x = weigh(x);
  return x;
}
E
echo 'int weigh(int x) { return x + 1; }' >weigh.c
clang-19 -c weigh.c
clang-19 -O2 -w -fopenmp --offload-arch=sm_75 --libomptarget-nvptx-bc-path=/usr/lib/llvm-19/lib -c sum.c
link clang-19 -O2 -w -fopenmp --offload-arch=sm_75 sum.o weigh.o -L/usr/lib/llvm-19/lib -o sum
