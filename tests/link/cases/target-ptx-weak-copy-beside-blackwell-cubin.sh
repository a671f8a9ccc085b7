# One copy of a template kernel is PTX and the other an sm_120 cubin: an internal error on 12.9 and 13.0, not on 13.5.
cuda_at_least 12.8 || skip "needs CUDA 12.8"
for n in a b; do echo "template <class T> __global__ void scale(T *p) { *p /= p[1]; } void $n(float *p) { scale<<<1, 1>>>(p); }" >$n.cu; done
nvcc -dc -arch=sm_80 a.cu
nvcc -dc -arch=sm_120 b.cu
link nvcc -dlink -arch=sm_120 a.o b.o -o d.o
