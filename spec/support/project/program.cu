// A whole program, as people keep them: spec/module_file_spec.lua runs its kernels, and sends it through the real
// compilers.
// clang-format off
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <iostream>
#include <limits>
#include <string>
#include <vector>
#include "absent_host_header.h"
#include "common.cuh"
#include <detail/shapes.cuh>
#ifdef WITH_TIMING
#include "timing.cuh"
#endif

using namespace std;
using namespace std::chrono;
using std::vector;
using namespace geometry;

#define CHECK(call) do { if ((call) != cudaSuccess) throw std::runtime_error(#call); } while (0)
#define DEFINE_RUNNER(T) void run_##T(T *x) { scale<T, 2><<<1, 1>>>(x, x); }
#define TABLE_BEGIN(name) static const __device__ int name[] = {
#define TABLE_END };
#define TYPE_OF(bits) word##bits

static const int TILE(4);
const std::string size = "a name that a kernel's variable has too";
constexpr int twice(int x) { return 2 * x; }
float *device_buffer, weight;
typedef unsigned word32;
enum { FIRST = 10, SECOND };
static_assert(twice(TILE) == 8, "it stays");

TABLE_BEGIN(primes)
    2, 3, 5, 7
TABLE_END

class Timer {
    std::chrono::steady_clock::time_point start;
  public:
    Timer() : start{std::chrono::steady_clock::now()} {}
};

struct Negate { __device__ float operator()(float x) const { return -x; } };

std::ostream &operator<<(std::ostream &out, const Circle &circle) { return out << circle.radius; }

template <class T> static void verify(const vector<T> &values) {
#pragma unroll
    for (T value : values) cout << value;
}

__constant__ float taps[2][2];
static __device__ int launches, unused[3] = {7, 8, 9};
__device__ const int fixed = 3;
__device__ float *pointer;
__constant__ Circle circles[2];
namespace a { __device__ short level = 1; }
namespace b { namespace { __device__ float2 level; } }
#ifdef __HIP__
__constant__ int vendor = 1;
#else
__constant__ int vendor = 2;
#endif

__global__ void mixed(int *out, Circle circle) {
    const int size = TILE, weight = primes[3];
    const TYPE_OF(32) all[] = {(unsigned)circle.area(), twice(size), SECOND, (unsigned)weight, (unsigned)clamp_to(99, LIMIT),
                               numeric_limits<unsigned char>::max(), std::is_same_v<word32, unsigned>};
    for (int i = 0; i < 7; i++) out[i] = all[i];
}

__global__ void read_variables(float *out) {
    out[0] = taps[1][0] + circles[1].radius + b::level.y * a::level;
    launches++;
}

template <typename T, int Factor> static __global__ void scale(T *out, const T *in) {
    __shared__ T own[TILE];
    own[threadIdx.x] = in[threadIdx.x];
    out[threadIdx.x] = own[threadIdx.x] * (T)Factor;
    if (threadIdx.x == 0) launches++;
}
template <> __global__ void scale<int, 0>(int *out, const int *) { *out = -1; }

namespace inner {
template <class Op, int Threads = 64>
__global__ void __launch_bounds__(Threads) apply(char before, double *out, Op op, short between, float3 after) {
    *out = op(before + between + after.z + taps[0][1]);
}
}

DEFINE_RUNNER(float)

int main() try {
    Timer timer;
    vector<float> host(TILE);
    CHECK(cudaMalloc(&device_buffer, 16));
    auto on_device = [=] __device__(float x) { return x; };
    scale<float, 3><<<1, TILE>>>(device_buffer, device_buffer);
    verify(host);
} catch (const std::exception &error) {
    cerr << error.what();
}
