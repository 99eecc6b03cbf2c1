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
typedef unsigned long uintptr_t, ulong;
typedef long clock_t, ssize_t;
// A struct that a kernel shares with the host may hold these.
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;

#ifndef NULL
#define NULL nullptr
#endif
#if defined(__HIP__) && !defined(assert)
#define assert(truth) ((truth) ? (void)0 : __builtin_trap())
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_E
#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif
#define CUDART_PI 3.14159265358979323846
#define CUDART_PI_F 3.14159265f
#define CUDART_INF_F __int_as_float(0x7f800000)
#define CUDART_NAN_F __int_as_float(0x7fffffff)
#define CUDART_NAN __longlong_as_double(0x7ff8000000000000)
#define CUDART_INF __longlong_as_double(0x7ff0000000000000)
#ifndef HUGE_VALF
#define HUGE_VALF CUDART_INF_F
#define HUGE_VAL CUDART_INF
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
#ifndef LONG_MAX
#define LONG_MAX 9223372036854775807l
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 18446744073709551615ul
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define UCHAR_MAX 255
#endif
#ifndef CHAR_BIT
#define CHAR_BIT 8
#endif
#ifndef INT32_MAX
#define INT8_MAX 127
#define INT8_MIN (-128)
#define UINT8_MAX 255
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX LLONG_MAX
#define INT64_MIN LLONG_MIN
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULONG_MAX
#define UINT32_C(number) number##u
#define UINT64_C(number) number##ull
#endif
#ifndef RAND_MAX
#define RAND_MAX 2147483647
#endif

// The host reaches a variable only by copies, and a template's parameters are no longer a kernel's.
#undef __managed__
#define __managed__ __device__
#undef __grid_constant__
#define __grid_constant__

// nvcc takes these from the host's compiler.
#define register
#ifndef __linux__
#define __linux__ 1
#endif
#ifdef __CUDACC_VER_MAJOR__
#define __extension__
#endif

// CUDA compares an int with an unsigned as two of the latter, where HIP would make doubles of them. As templates, these
// give way to any that the vendor or the text has.
#ifdef __AMDGCN__
template <int = 0> __device__ inline unsigned min(int a, unsigned b) { return (unsigned)a < b ? a : b; }
template <int = 0> __device__ inline unsigned max(int a, unsigned b) { return (unsigned)a > b ? a : b; }
template <int = 0> __device__ inline unsigned min(unsigned a, int b) { return min(b, a); }
template <int = 0> __device__ inline unsigned max(unsigned a, int b) { return max(b, a); }
#endif

#ifdef __HIP__
#define __trap() __builtin_trap()
#else
#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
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
