
// The rest of the prelude: what kernels written by hand use, and dew's own do not.

#define __constant__
#define __managed__
#ifdef __HIP__
#define HIP_DYNAMIC_SHARED(T, name) extern __shared__ T name[];
#endif

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(dew_sim_index index) : x(index.x), y(index.y), z(index.z) {}
};

DEW_SIM_VECTORS(char, signed char)
DEW_SIM_VECTORS(short, short)
DEW_SIM_VECTORS(ushort, unsigned short)
DEW_SIM_VECTORS(ulonglong, unsigned long long)

extern "C" {
int printf(const char *, ...);
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}

#define assert(truth) ((truth) ? (void)0 : (void)dew_sim_wait(DEW_SIM_FAILED_ASSERTION, __LINE__, 0, 0, 0, 0))

template <class T> __attribute__((always_inline)) inline T __ldg(const T *address) { return *address; }

// Integers

inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __mulhi(int a, int b) { return (long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (__uint128_t)a * b >> 64; }
inline int __mul24(int a, int b) { return (long long)((int)(a * 256u) >> 8) * ((int)(b * 256u) >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned long long __brevll(unsigned long long x) {
    unsigned long long reversed = 0;
    for (int i = 0; i < 64; i++) reversed = reversed << 1 | (x >> i & 1);
    return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

#define DEW_SIM_MIXED(R, A, B) \
    inline R min(A a, B b) { return min((R)a, (R)b); } \
    inline R max(A a, B b) { return max((R)a, (R)b); }
DEW_SIM_MIXED(unsigned, unsigned, int)
DEW_SIM_MIXED(unsigned, int, unsigned)
DEW_SIM_MIXED(double, double, float)
DEW_SIM_MIXED(double, float, double)

// Mathematics. The fast forms are as exact as the others here.

// clang-format off
DEW_SIM_UNARY(exp10) DEW_SIM_UNARY(logb) DEW_SIM_UNARY(lgamma) DEW_SIM_UNARY(tgamma) DEW_SIM_UNARY(nearbyint)
DEW_SIM_BINARY(fdim) DEW_SIM_BINARY(remainder) DEW_SIM_BINARY(nextafter)
DEW_SIM_LIBM(ldexp, (double, int), (float x, int n), (x, n))
DEW_SIM_LIBM(frexp, (double, int *), (float x, int *n), (x, n))
DEW_SIM_LIBM(modf, (double, double *), (float x, float *whole), (x, whole))
extern "C" void sincos(double, double *, double *) noexcept;
// clang-format on
extern "C" void sincosf(float, float *, float *) noexcept;
extern "C" long lrintf(float) noexcept;
extern "C" long lroundf(float) noexcept;
inline float pow(float x, int n) { return powf(x, n); }
inline double pow(double x, int n) { return pow(x, (double)n); }
inline double pow(float x, double y) { return pow((double)x, y); }
inline double pow(double x, float y) { return pow(x, (double)y); }
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __fsqrt_rn sqrtf
#define __frsqrt_rn rsqrtf
#define __fmaf_rn fmaf
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }
inline int __float2int_rn(float x) { return rintf(x); }
inline int __float2int_rz(float x) { return x; }
inline int __float2int_rd(float x) { return floorf(x); }
inline int __float2int_ru(float x) { return ceilf(x); }
inline float __int2float_rn(int x) { return x; }

// Atomics, fences and barriers

DEW_SIM_ATOMIC_AS(Add, float, old + value)
DEW_SIM_ATOMIC_AS(Exch, float, value)
DEW_SIM_SHUFFLES(long)
DEW_SIM_SHUFFLES(unsigned long)

inline void __threadfence_block() { dew_sim_fence(DEW_SIM_BLOCK); }
inline void __threadfence_system() { __threadfence(); }

inline int __syncthreads_count(int vote, DEW_SIM_LINE) {
    return dew_sim_wait(DEW_SIM_BARRIER, line, 0, 0, 0, vote != 0);
}
inline int __syncthreads_or(int vote, DEW_SIM_LINE) { return __syncthreads_count(vote, line) != 0; }
inline int __syncthreads_and(int vote, DEW_SIM_LINE) { return __syncthreads_count(!vote, line) == 0; }

#ifdef __HIP__
#define __builtin_amdgcn_wave_barrier() ((void)dew_sim_wait(DEW_SIM_WARP_BARRIER, __LINE__, 0, 0, ~0ull, 0))
inline unsigned __lane_id() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize; }
#else
inline void __syncwarp(unsigned mask = ~0u, DEW_SIM_LINE) { dew_sim_wait(DEW_SIM_WARP_BARRIER, line, 0, 0, mask, 0); }
inline unsigned __activemask(DEW_SIM_LINE) { return dew_sim::ballot(~0ull, 1, line); }
#endif

// Dynamic shared memory. It binds to a reference of any type, and being inline is left out of a text that has none.

extern "C" {
alignas(256) inline char dew_sim_shared[DEW_SIM_SHARED_ROOM];
}

namespace dew_sim {

struct dynamic_shared {
    template <class T> operator T &() const { return *(T *)dew_sim_shared; }
};

} // namespace dew_sim
