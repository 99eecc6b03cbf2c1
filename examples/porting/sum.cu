// Sums an array on an NVIDIA GPU. docs/porting.md takes it to AMD.
#include <cuda_runtime.h>

extern "C" __global__ void sum(const float *values, float *total, int count) {
    float own = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) own += values[i];
    for (int offset = 16; offset > 0; offset /= 2) own += __shfl_down_sync(0xffffffff, own, offset);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, own);
}

#ifdef WITH_HOST
cudaError_t launch_sum(const float *values, float *total, int count, cudaStream_t stream) {
    sum<<<8, 256, 0, stream>>>(values, total, count);
    return cudaGetLastError();
}
#endif
