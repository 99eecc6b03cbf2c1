// Sends planets round a sun, and prints how well they keep their energy. The same text builds as HIP and as CUDA.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime.h>
#define GPU(name) cuda##name
#endif

#include "physics.h"

__global__ void orbit(float *drift, int count, int steps, float dt) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float3 p = make_float3(1 + (float)i / count, 0, 0), v = make_float3(0, 0.8f, 0.1f);
    const float before = energy(p, v);
    for (int step = 0; step < steps; step++) {
        v = advance(v, acceleration(p), dt / 2);
        p = advance(p, v, dt);
        v = advance(v, acceleration(p), dt / 2);
    }
    drift[i] = fabsf(energy(p, v) / before - 1);
}

static void check(GPU(Error_t) error) {
    if (error == GPU(Success)) return;
    std::fprintf(stderr, "orbits: %s\n", GPU(GetErrorString)(error));
    std::exit(1);
}

int main() {
    const int count = 4096, threads = 256;
    std::vector<float> drift(count);
    float *on_device;
    check(GPU(Malloc)(&on_device, count * sizeof(float)));
    orbit<<<count / threads, threads>>>(on_device, count, 1000, 0.01f);
    check(GPU(GetLastError)());
    check(GPU(Memcpy)(drift.data(), on_device, count * sizeof(float), GPU(MemcpyDeviceToHost)));
    check(GPU(Free)(on_device));

    float worst = 0;
    for (float each : drift) worst = std::fmax(worst, each);
    std::printf("%d orbits kept their energy to within %.1e\n", count, worst);
}
