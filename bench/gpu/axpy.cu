// The kernel of the bare launch loop, for NVRTC and hipRTC.
extern "C" __global__ void axpy(unsigned count, float *out, const float *x, const float *y, float a) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = a * x[i] + y[i];
}
