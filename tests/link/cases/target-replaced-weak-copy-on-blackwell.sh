# The later copy of a template kernel wins by its newer virtual target: an internal error from 12.8 to 13.4.
cuda_at_least 12.8 || skip "needs CUDA 12.8"
for n in a b; do echo "template <class T> __global__ void scale(T *p) { *p /= p[1]; } void $n(float *p) { scale<<<1, 1>>>(p); }" >$n.cu; done
nvcc -dc -gencode arch=compute_80,code=sm_120 a.cu
nvcc -dc -arch=sm_120 b.cu
link nvcc -dlink -arch=sm_120 a.o b.o -o d.o
