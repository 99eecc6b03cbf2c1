// The reductions of workloads.lua and the collectives of programs.lua, as a user of CUB or hipCUB would write them.
// Each is a Loop of bench/system.c on the GPU numbered DEVICE. Like dew's, it waits, and gives a sum or a count to the
// host; after a failure it gives NaN.
#include <cmath>
#include <cstdio>
#include <vector>

#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#include <hipcub/hipcub.hpp>
#define API(name) hip##name
#define allocate_pinned hipHostMalloc
namespace library = hipcub;
using Indices = rocprim::counting_iterator<long>;
#else
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/counting_iterator.h>
#define API(name) cuda##name
#define allocate_pinned cudaMallocHost
namespace library = cub;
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

struct Moments {
    double sum, squares;
};

struct MomentsOf {
    __host__ __device__ Moments operator()(float x) const { return {x, double(x) * x}; }
};

struct Add {
    template <class T> __host__ __device__ T operator()(T a, T b) const { return a + b; }
    __host__ __device__ Moments operator()(Moments a, Moments b) const {
        return {a.sum + b.sum, a.squares + b.squares};
    }
};

struct IsPositive {
    __host__ __device__ bool operator()(float x) const { return x > 0; }
};

API(Stream_t) stream;
void *pinned; // where a kernel writes its answer straight to the host
long rows;

bool check(API(Error_t) code) {
    if (code != API(Success)) fprintf(stderr, "bench: the library failed: %s\n", API(GetErrorString)(code));
    return code == API(Success);
}

bool start() {
    return pinned ||
           (check(API(SetDevice)(DEVICE)) && check(API(StreamCreateWithFlags)(&stream, API(StreamNonBlocking))) &&
            check(allocate_pinned(&pinned, sizeof(Moments))));
}

// `call(scratch, bytes)` is one of the library's. Its scratch memory is kept while the count stays the same.
template <class Call> bool run(long count, Call call) {
    static void *scratch;
    static size_t bytes;
    static long prepared;
    if (!start()) return false;
    if (prepared != count &&
        !(check(API(Free)(scratch)) && check(call(nullptr, bytes)) && check(API(Malloc)(&scratch, bytes))))
        return false;
    prepared = count;
    return check(call(scratch, bytes)) && check(API(StreamSynchronize)(stream));
}

template <class Call> double run_for_output(long count, Call call) { return run(count, call) ? 0 : NAN; }

template <class T, class Call> double run_for_answer(long count, Call call) {
    return run(count, call) ? double(*static_cast<T *>(pinned)) : NAN;
}

template <class T, class Input, class Transform> auto summing(long count, Input input, Transform transform) {
    return [=](void *scratch, size_t &bytes) {
        T *total = static_cast<T *>(pinned);
#ifdef __HIPCC__
        return hipcub::DeviceReduce::Reduce(scratch, bytes, rocprim::make_transform_iterator(input, transform), total,
                                            int(count), Add(), T(), stream);
#else
        if constexpr (std::is_arithmetic_v<T>) // it is tuned for its own operator
            return cub::DeviceReduce::TransformReduce(scratch, bytes, input, total, int(count), cuda::std::plus<>(),
                                                      transform, T(), stream);
        else
            return cub::DeviceReduce::TransformReduce(scratch, bytes, input, total, int(count), Add(), transform, T(),
                                                      stream);
#endif
    };
}

template <class T> double plain_sum(long count, const T *x) {
    return run_for_answer<T>(count, [=](void *scratch, size_t &bytes) {
        return library::DeviceReduce::Sum(scratch, bytes, x, static_cast<T *>(pinned), int(count), stream);
    });
}

// Where each row starts, and the last one ends; or null.
const int *row_starts(long count) {
    static int *starts;
    static long prepared;
    if (prepared == count) return starts;
    std::vector<int> host(rows + 1);
    for (long row = 0; row <= rows; row++) host[row] = int(row * (count / rows));
    const size_t bytes = host.size() * sizeof(int);
    if (!start() || !check(API(Free)(starts)) || !check(API(Malloc)(&starts, bytes)) ||
        !check(API(Memcpy)(starts, host.data(), bytes, API(MemcpyHostToDevice))) || !check(API(DeviceSynchronize)()))
        return nullptr;
    prepared = count;
    return starts;
}

template <int BINS> double histogram(long count, int *out, const int *x) {
    return run_for_output(count, [=](void *scratch, size_t &bytes) {
        return library::DeviceHistogram::HistogramEven(scratch, bytes, x, out, BINS + 1, 0, BINS, int(count), stream);
    });
}

} // namespace

extern "C" {

double squares(long count, void *, const float *x) {
    return run_for_answer<float>(count, summing<float>(count, x, Square()));
}

double distance(long count, void *, const float *x, const float *y) {
    return run_for_answer<float>(count, summing<float>(count, Indices(0), Distance{x, y}));
}

double energy(long count, void *, const Vec3 *v) {
    return run_for_answer<float>(count, summing<float>(count, v, Square()));
}

double sum(long count, void *, const float *x) { return plain_sum(count, x); }
double sum_f64(long count, void *, const double *x) { return plain_sum(count, x); }

double variance(long count, void *, const float *x) {
    if (!run(count, summing<Moments>(count, x, MomentsOf()))) return NAN;
    const Moments total = *static_cast<Moments *>(pinned);
    return (total.squares - total.sum * total.sum / count) / count;
}

// Says how many rows the next calls' matrix has.
double cut_into_rows(long count) { return rows = count; }

double row_sums(long count, float *out, const float *x) {
    const int *starts = row_starts(count);
    if (!starts) return NAN;
    return run_for_output(count, [=](void *scratch, size_t &bytes) {
        return library::DeviceSegmentedReduce::Sum(scratch, bytes, x, out, int(rows), starts, starts + 1, stream);
    });
}

double row_argmax(long count, library::KeyValuePair<int, float> *out, const float *x) {
    const int *starts = row_starts(count);
    if (!starts) return NAN;
    return run_for_output(count, [=](void *scratch, size_t &bytes) {
        return library::DeviceSegmentedReduce::ArgMax(scratch, bytes, x, out, int(rows), starts, starts + 1, stream);
    });
}

double scan(long count, float *out, const float *x) {
    return run_for_output(count, [=](void *scratch, size_t &bytes) {
        return library::DeviceScan::InclusiveSum(scratch, bytes, x, out, int(count), stream);
    });
}

double filter(long count, float *out, const float *x) {
    return run_for_answer<int>(count, [=](void *scratch, size_t &bytes) {
        int *kept = static_cast<int *>(pinned);
        return library::DeviceSelect::If(scratch, bytes, x, out, kept, int(count), IsPositive(), stream);
    });
}

double histogram_4(long count, int *out, const int *x) { return histogram<4>(count, out, x); }
double histogram_256(long count, int *out, const int *x) { return histogram<256>(count, out, x); }
}
