// The portability header, which stands before every module's text. It gives each vendor's run-time compiler the other's
// dialect, and what a kernel would take from the standard headers, which those compilers lack.

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t, uchar;
typedef unsigned short uint16_t, ushort;
typedef unsigned uint32_t, uint;
typedef unsigned long long uint64_t;
typedef long ptrdiff_t, intptr_t;
typedef unsigned long uintptr_t;

// clang-format off
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::ptrdiff_t; using ::size_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t;
using ::abs; using ::fabs; using ::floor; using ::ceil; using ::fmin; using ::fmax; using ::fma; using ::sqrt;
using ::pow; using ::exp; using ::log; using ::sin; using ::cos; using ::tan; using ::tanh; using ::atan2;
using ::isnan; using ::isinf; using ::isfinite;
}
// clang-format on

#ifndef NULL
#define NULL nullptr
#endif
#if defined(__HIP__) && !defined(assert)
#define assert(truth) ((truth) ? (void)0 : __builtin_trap())
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
#ifndef FLT_MAX
#define FLT_MAX 3.40282347e+38f
#define FLT_MIN 1.17549435e-38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MAX 1.7976931348623157e+308
#define DBL_MIN 2.2250738585072014e-308
#define DBL_EPSILON 2.2204460492503131e-16
#endif
#ifndef INT_MAX
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#endif
#ifndef UINT_MAX
#define UINT_MAX 4294967295u
#endif

// These are macros so that they also replace the forms of recent ROCm, which refuse a 32-bit mask.
#ifdef __HIP__

namespace dew_portable {
// CUDA's full mask means every lane, however many there are.
__device__ inline unsigned long long lanes(unsigned long long mask) { return mask == 0xffffffffu ? ~0ull : mask; }
} // namespace dew_portable

#define __shfl_sync(mask, ...) ((void)(mask), __shfl(__VA_ARGS__))
#define __shfl_up_sync(mask, ...) ((void)(mask), __shfl_up(__VA_ARGS__))
#define __shfl_down_sync(mask, ...) ((void)(mask), __shfl_down(__VA_ARGS__))
#define __shfl_xor_sync(mask, ...) ((void)(mask), __shfl_xor(__VA_ARGS__))
#define __ballot_sync(mask, ...) (__ballot(__VA_ARGS__) & dew_portable::lanes(mask))
#define __any_sync(mask, ...) (__ballot_sync(mask, __VA_ARGS__) != 0)
#define __all_sync(mask, ...) (__ballot_sync(mask, !(__VA_ARGS__)) == 0)
#define __activemask() __ballot(1)
#define __syncwarp(...) (__threadfence_block(), __builtin_amdgcn_wave_barrier(), __threadfence_block())

#else

#define __shfl(...) __shfl_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffffu, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffffu, __VA_ARGS__)
#define __ballot(...) ((unsigned long long)__ballot_sync(0xffffffffu, __VA_ARGS__))
#define __any(...) __any_sync(0xffffffffu, __VA_ARGS__)
#define __all(...) __all_sync(0xffffffffu, __VA_ARGS__)
#define __lane_id() ((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize)
#define HIP_DYNAMIC_SHARED(T, name) extern __shared__ T name[];

#endif

#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

// The vector types that have a twin in dew. CUDA 13 deprecates the widest, and would say so in every log.
#ifndef __HIP__
#pragma nv_diag_suppress 1444
#endif
namespace dew_portable {
template <class V> struct vector {};
#define DEW_VECTOR(V, T, N) \
    template <> struct vector<V##N> { \
        typedef V##N type; \
        typedef T component; \
        enum { count = N }; \
    };
#define DEW_VECTORS(V, T) DEW_VECTOR(V, T, 2) DEW_VECTOR(V, T, 3) DEW_VECTOR(V, T, 4)
DEW_VECTORS(uchar, unsigned char)
DEW_VECTORS(int, int)
DEW_VECTORS(uint, unsigned)
DEW_VECTORS(longlong, long long)
DEW_VECTORS(float, float)
DEW_VECTORS(double, double)
} // namespace dew_portable

// HIP's arithmetic on them. These are templates, so a text's own operators are chosen first.
#ifndef __HIP__
#define DEW_OPERATOR \
    template <class V, class Vector = dew_portable::vector<V>, class T = typename Vector::component> __device__ inline
#define DEW_SCALAR typename dew_portable::vector<V>::component
#define DEW_EACH(result, value) \
    for (int i = 0; i < Vector::count; i++) ((T *)&result)[i] = value; \
    return result;
#define DEW_OPERATORS(op) \
    DEW_OPERATOR V operator op(V a, V b){DEW_EACH(a, ((T *)&a)[i] op((T *)&b)[i])} DEW_OPERATOR V operator op( \
        V a, DEW_SCALAR b){DEW_EACH(a, ((T *)&a)[i] op b)} DEW_OPERATOR V \
    operator op(DEW_SCALAR a, V b){DEW_EACH(b, a op((T *)&b)[i])} DEW_OPERATOR V & \
    operator op##=(V &a, V b) { \
        return a = a op b; \
    } \
    DEW_OPERATOR V &operator op##=(V &a, DEW_SCALAR b) { return a = a op b; }
DEW_OPERATORS(+)
DEW_OPERATORS(-)
DEW_OPERATORS(*)
DEW_OPERATORS(/)
DEW_OPERATOR V operator-(V a) { DEW_EACH(a, -((T *)&a)[i]) }
#endif
