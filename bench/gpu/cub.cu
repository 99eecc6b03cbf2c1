// The reductions of workloads.lua as a user of CUB or hipCUB would write them. Each is a Loop of bench/system.c on the
// GPU numbered DEVICE. Like dew's, it waits, and gives its sum to the host; after a failure it gives NaN.
#include <cmath>
#include <cstdio>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#include <hipcub/hipcub.hpp>
#define API(name) hip##name
#define allocate_pinned hipHostMalloc
using Indices = rocprim::counting_iterator<long>;
#else
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/counting_iterator.h>
#define API(name) cuda##name
#define allocate_pinned cudaMallocHost
using Indices = thrust::counting_iterator<long>;
#endif

// Outside the unnamed namespace, or a function that takes it would not be exported.
struct Vec3 {
    float x, y, z;
};

namespace {

struct Square {
    __host__ __device__ float operator()(float x) const { return x * x; }
    __host__ __device__ float operator()(Vec3 v) const { return v.x * v.x + v.y * v.y + v.z * v.z; }
};

struct Distance {
    const float *x, *y;
    __host__ __device__ float operator()(long i) const { return Square()(x[i] - y[i]); }
};

bool check(API(Error_t) code) {
    if (code != API(Success)) fprintf(stderr, "bench: the library's reduction failed: %s\n", API(GetErrorString)(code));
    return code == API(Success);
}

// The scratch memory is kept between calls, and the kernel writes the sum straight to the host.
template <class Input, class Transform> double sum(long count, Input input, Transform transform) {
    static API(Stream_t) stream;
    static float *total;
    static void *scratch;
    static size_t bytes;
    static long prepared;
    auto reduce = [&](void *memory) {
#ifdef __HIPCC__
        return hipcub::DeviceReduce::Sum(memory, bytes, rocprim::make_transform_iterator(input, transform), total,
                                         int(count), stream);
#else
        return cub::DeviceReduce::TransformReduce(memory, bytes, input, total, int(count), cuda::std::plus<>(),
                                                  transform, 0.0f, stream);
#endif
    };
    if (!total &&
        !(check(API(SetDevice)(DEVICE)) && check(API(StreamCreateWithFlags)(&stream, API(StreamNonBlocking))) &&
          check(allocate_pinned(&total, sizeof *total))))
        return NAN;
    if (prepared != count &&
        !(check(API(Free)(scratch)) && check(reduce(nullptr)) && check(API(Malloc)(&scratch, bytes))))
        return NAN;
    prepared = count;
    *total = NAN;
    return check(reduce(scratch)) && check(API(StreamSynchronize)(stream)) ? *total : NAN;
}

} // namespace

extern "C" double squares(long count, void *, const float *x) { return sum(count, x, Square()); }

extern "C" double distance(long count, void *, const float *x, const float *y) {
    return sum(count, Indices(0), Distance{x, y});
}

extern "C" double energy(long count, void *, const Vec3 *v) { return sum(count, v, Square()); }
