// The rarer of a GPU's functions and types, which only a module's text is given, since every other would pay to parse
// them.

// Vector types

template <class T> struct dew_sim_vector<T, 1> { T x; };
#define DEW_SIM_SINGLE(name, T) \
    typedef dew_sim_vector<T, 1> name##1; \
    inline name##1 make_##name##1(T x) { return {x}; }
// clang-format off
DEW_SIM_VECTORS(long, long) DEW_SIM_VECTORS(ulong, unsigned long)
DEW_SIM_SINGLE(char, signed char) DEW_SIM_SINGLE(uchar, unsigned char)
DEW_SIM_SINGLE(short, short)      DEW_SIM_SINGLE(ushort, unsigned short)
DEW_SIM_SINGLE(int, int)          DEW_SIM_SINGLE(uint, unsigned)
DEW_SIM_SINGLE(float, float)      DEW_SIM_SINGLE(double, double)

// Mathematics

DEW_SIM_LIBM(scalbn, (double, int), (float x, int n), (x, n))
#define DEW_SIM_DERIVED(name, result) \
    inline double name(double x) { return result; } \
    inline float name##f(float x) { return name(x); }
DEW_SIM_DERIVED(sinpi, x == trunc(x) ? 0 * x : sin(3.14159265358979323846 * remainder(x, 2.0)))
DEW_SIM_DERIVED(cospi, sinpi(0.5 - fabs(remainder(x, 2.0))))
DEW_SIM_DERIVED(rcbrt, 1 / cbrt(x))
DEW_SIM_DERIVED(normcdf, erfc(-0.70710678118654752440 * x) / 2)
    // clang-format on

    extern "C" {
    long lrint(double) noexcept;
    long lround(double) noexcept;
    long long llrint(double) noexcept;
    long long llrintf(float) noexcept;
    long long llround(double) noexcept;
    long long llroundf(float) noexcept;
    int ilogb(double) noexcept;
    int ilogbf(float) noexcept;
    double nan(const char *) noexcept;
    float nanf(const char *) noexcept;
}

inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
template <class T> inline void sincospi(T x, T *sine, T *cosine) {
    *sine = sinpi(x);
    *cosine = cospi(x);
}
inline void sincospif(float x, float *sine, float *cosine) { sincospi(x, sine, cosine); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float norm3df(float x, float y, float z) { return norm3d(x, y, z); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3d(x, y, z); }
inline float fdividef(float a, float b) { return a / b; }
inline long labs(long x) { return abs(x); }
inline long long llabs(long long x) { return abs(x); }
inline double __dadd_rn(double a, double b) { return a + b; }
inline double __dsub_rn(double a, double b) { return a - b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline double __ddiv_rn(double a, double b) { return a / b; }
inline double __drcp_rn(double x) { return 1 / x; }
inline double __dsqrt_rn(double x) { return sqrt(x); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }

// Conversions. One to an integer saturates.

namespace dew_sim {

template <class T> inline T saturate(double x) {
    const T most = T(-1) > 0 ? T(-1) : T(~0ull >> (65 - 8 * sizeof(T))), least = T(-1) > 0 ? 0 : -most - 1;
    return x != x ? 0 : x >= (double)most ? most : x <= (double)least ? least : T(x);
}

} // namespace dew_sim

#define DEW_SIM_ROUNDINGS(name, From, To) \
    inline To name##_rn(From x) { return dew_sim::saturate<To>(rint(x)); } \
    inline To name##_rz(From x) { return dew_sim::saturate<To>(trunc(x)); } \
    inline To name##_rd(From x) { return dew_sim::saturate<To>(floor(x)); } \
    inline To name##_ru(From x) { return dew_sim::saturate<To>(ceil(x)); }
DEW_SIM_ROUNDINGS(__float2uint, float, unsigned)
DEW_SIM_ROUNDINGS(__float2ll, float, long long)
DEW_SIM_ROUNDINGS(__float2ull, float, unsigned long long)
DEW_SIM_ROUNDINGS(__double2int, double, int)
DEW_SIM_ROUNDINGS(__double2uint, double, unsigned)
DEW_SIM_ROUNDINGS(__double2ll, double, long long)
DEW_SIM_ROUNDINGS(__double2ull, double, unsigned long long)

inline float __uint2float_rn(unsigned x) { return x; }
inline float __ll2float_rn(long long x) { return x; }
inline float __ull2float_rn(unsigned long long x) { return x; }
inline float __double2float_rn(double x) { return x; }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
inline double __ll2double_rn(long long x) { return x; }
inline double __ull2double_rn(unsigned long long x) { return x; }
inline int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
inline int __double2loint(double x) { return __double_as_longlong(x); }
inline double __hiloint2double(int high, int low) {
    return __longlong_as_double((unsigned long long)high << 32 | (unsigned)low);
}

// Integers

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
    const unsigned long long bytes = (unsigned long long)high << 32 | low;
    unsigned picked = 0;
    for (int i = 0; i < 4; i++) picked |= (bytes >> 8 * (selectors >> 4 * i & 7) & 0xff) << 8 * i;
    return picked;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) << shift % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return ((unsigned long long)high << 32 | low) >> shift % 32;
}
inline unsigned __sad(int a, int b, unsigned sum) { return sum + ((unsigned)max(a, b) - min(a, b)); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (max(a, b) - min(a, b)); }
inline long long __mul64hi(long long a, long long b) { return (__int128_t)a * b >> 64; }

// Atomics of another scope are as strong here as the usual ones.

#define atomicAdd_system atomicAdd
#define atomicSub_system atomicSub
#define atomicExch_system atomicExch
#define atomicMin_system atomicMin
#define atomicMax_system atomicMax
#define atomicAnd_system atomicAnd
#define atomicOr_system atomicOr
#define atomicXor_system atomicXor
#define atomicCAS_system atomicCAS
#ifndef __HIP__
#define atomicInc_system atomicInc
#define atomicDec_system atomicDec
#define atomicAdd_block atomicAdd
#define __trap() assert(false)
#define CUDART_VERSION 13000
// Launches never overlap here.
inline void cudaGridDependencySynchronize() {}
inline void cudaTriggerProgrammaticLaunchCompletion() {}
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
#endif

// The clock goes forward by each reading of it.
DEW_SIM_UNSEEN inline long long clock64() {
    static long long now;
    return now += 100;
}
inline long clock() { return clock64(); }
