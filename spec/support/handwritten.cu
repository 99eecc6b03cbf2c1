// Kernels in the many ways that people write them, and in both dialects. spec/module_spec.lua runs them on each device,
// and sends them through the real compilers.
// clang-format off
#include <cuda_runtime.h>
#include "device_launch_parameters.h"
#  include <hip/hip_runtime.h>  // __global__ void in_a_comment(int *x) {
#include <cassert>
#include <cstdint>
#include <float.h>

typedef float real;
using count_t = std::size_t;
#define FULL_MASK 0xffffffff
#define THREADS 128
#define INPUT(T) const T *__restrict__
#define KERNEL extern "C" __global__ void

__device__ __forceinline__ count_t thread_index() { return blockIdx.x * (count_t)blockDim.x + threadIdx.x; }

__global__ void saxpy(count_t n, const real a, /* read, only */ INPUT(real) x,  // and (this one
                      real *__restrict__ y);

__global__ void saxpy(count_t n, const real a, /* read, only */ INPUT(real) x,  // and (this one
                      real *__restrict__ y) {
    for (count_t i = thread_index(); i < n; i += gridDim.x * blockDim.x) y[i] = a * __ldg(&x[i]) + y[i];
}

// Ways to declare one

extern "C" __global__ void with_linkage(int *out) { *out = '}' - 124; }
static __global__ void __launch_bounds__(THREADS, 2) with_bounds(int *out) { *out = 2; }
void __global__ void_first(int out[]) { *out = sizeof "}{"; }
KERNEL by_alias(int *out) { *out = 4; }
extern "C" {
__shared__ int outside;
__global__ void in_block(volatile int *out) { __shared__ int inside; inside = 2, outside = 3; *out = inside + outside; }
}
namespace physics { __global__ void in_namespace(int *const out) { *out = 6; } }
#define DEFINE_SET(suffix, value) \
    __global__ void set_##suffix(int *out) { *out = value; }
DEFINE_SET(seven, 7)
__global__ void norm(int *out) { *out = 8; }
#define HEAD(name) __global__ void name(int *out)
HEAD(by_head) { *out = 9; }
#ifdef __HIP__
__global__ void per_vendor(int *out) {
#else
__global__ void per_vendor(int out[1]) {
#endif
    *out = 10;
}
#if 0
__global__ void dropped(int *out) { it's not even C++ }
#endif
template <int N> __global__ void generic(int *out) { *out = N; }
__global__ void nothing(void) {}

// Parameters

enum Mode { ADD, SUBTRACT };
struct Range { float low; int steps; };

__global__ void scalars(double *out, bool b, int8_t c, uint8_t uc, short s, int i, uint32_t u, int64_t l, size_t z,
                        float f, double d, Mode mode) {
    const double all[] = {(double)b, (double)c, (double)uc, (double)s, (double)i, (double)u, (double)l, (double)z, f, d,
                          (double)mode};
    for (int k = 0; k < 11; k++) out[k] = all[k];
}

__global__ void vectors(float3 *p, const float4 *v, float3 wind, float2 z, int2 steps) {
    const float4 own = v[threadIdx.x];
    p[threadIdx.x] += -(make_float3(own.x, own.y, own.z) + wind) * own.w / z.y + 2.0f * make_float3(z.x, steps.x, steps.y);
}

__global__ void structs(float (*rows)[2], Range range, const Range *more, const struct Opaque *unused) {
    assert(range.steps > 0);
    rows[0][0] = range.low + range.steps, rows[0][1] = more[1].low;
    rows[1][0] = unused == NULL, rows[1][1] = FLT_MAX > INT_MAX && -INFINITY < M_PI;
}

// Geometry and memory

__global__ void positions(int *out) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = hipBlockIdx_y * hipBlockDim_y + hipThreadIdx_y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z;
    out[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] = 10000 * z + 100 * y + x;
}

template <class T> __device__ T *scratch() {
    extern __shared__ __align__(8) unsigned char bytes[];
    return reinterpret_cast<T *>(bytes);
}

__global__ void reverse(float *x) {
    extern __shared__ float tile[];
    tile[threadIdx.x] = x[thread_index()];
    __syncthreads();
    x[thread_index()] = scratch<float>()[blockDim.x - 1 - threadIdx.x];
}

__global__ void unwritten(int *out) {
    __shared__ struct { int first; int second; } pair;
    { __shared__ int cell[2], other; out[0] = cell[1] + other; }
    { __shared__ int cell; out[1] = cell; }
    out[2] = pair.second;
}

__constant__ int step[2] = {1, 10};
static __device__ int launches;
__global__ void count_launches(int *out) { *out = launches += step[1]; }

// Warps

__device__ float block_sum(float v, int lanes, int first_offset) {
    static __shared__ float sums[32];
    for (int d = first_offset; d > 0; d /= 2) v += __shfl_down_sync(FULL_MASK, v, d);
    if (threadIdx.x % lanes == 0) sums[threadIdx.x / lanes] = v;
    __syncthreads();
    v = threadIdx.x < blockDim.x / lanes ? sums[threadIdx.x] : 0;
    if (threadIdx.x < lanes)
        for (int d = first_offset; d > 0; d /= 2) v += __shfl_down(v, d);
    return v;
}

__global__ void sum(const float *x, float *total, int lanes, int first_offset) {
    const float v = block_sum(x[thread_index()], lanes, first_offset);
    if (threadIdx.x == 0) atomicAdd(total, v);
}

__global__ void votes(int *out) {
    const int lane = threadIdx.x, last = lane == warpSize - 1;
    const int all[] = {
        (int)__popcll(__ballot_sync(FULL_MASK, lane % 2)), (int)__popcll(__ballot(lane % 2)), (int)__popcll(__activemask()),
        __any_sync(FULL_MASK, last), __all_sync(FULL_MASK, !last), __any(last), __all(lane >= 0),
        __shfl_sync(FULL_MASK, lane, warpSize - 1), __shfl_xor_sync(~0u, lane, 3), __shfl_up_sync(FULL_MASK, lane, 1, 8),
        __shfl(lane, 5), __shfl_xor(lane, 2), __shfl_up(lane, 1), __syncthreads_count(lane < 7)};
    __syncwarp();
    for (int k = 0; k < 14 && lane == 1; k++) out[k] = all[k];
}

__global__ void intrinsics(float *out, float x, unsigned bits) {
    float s, c;
    __sincosf(x, &s, &c);
    const float all[] = {__expf(x), __fdividef(s, c), __saturatef(3 * x), std::sqrt(x), (float)pow(x, 2), (float)__ffs(bits),
                         (float)__clz(bits), (float)(__brev(bits) >> 24), (float)__float2int_rn(5 * x), (float)min(bits, 7)};
    for (int k = 0; k < 10; k++) out[k] = all[k];
}
