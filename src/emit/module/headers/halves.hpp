// __half and __nv_bfloat16, and pairs of them. Each operation is done in float and rounded, which gives the nearest
// result, as the vendors' own do. NVRTC has no header for these, and hipRTC's has other names in each version; so the
// names that only a result's type could tell from those are macros.

namespace dew_portable {

struct binary16 {
    template <class T> __device__ static unsigned short encode(T number) { return dew_half(number).bits; }
    __device__ static float decode(unsigned short bits) {
        dew_half number;
        number.bits = bits;
        return number;
    }
};

struct brain16 {
    __device__ static unsigned short encode(float x) {
        const unsigned bits = __float_as_uint(x);
        return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
    // Through a float whose last bit says that digits were dropped, so that it is rounded only once.
    __device__ static unsigned short encode(double x) {
        const float near = (float)x;
        const unsigned toward_zero = __float_as_uint(near) - (fabs((double)near) > fabs(x));
        return encode(__uint_as_float(toward_zero | ((double)near != x)));
    }
    __device__ static float decode(unsigned short bits) { return __uint_as_float((unsigned)bits << 16); }
};

template <class Format> struct real16 {
    unsigned short bits;

    real16() = default;
    __device__ real16(float x) : bits(Format::encode(x)) {}
    template <class T, class = decltype(double(T()) * T())> __device__ real16(T x) : bits(Format::encode((double)x)) {}
    // As templates, these leave its plain copies trivial.
    template <int = 0> __device__ real16(const volatile real16 &other) : bits(other.bits) {}
    template <int = 0> __device__ void operator=(const real16 &other) volatile { bits = other.bits; }
    __device__ operator float() const { return Format::decode(bits); }
    __device__ operator float() const volatile { return Format::decode(bits); }

    __device__ static real16 of_bits(unsigned short bits) {
        real16 number;
        number.bits = bits;
        return number;
    }
};

template <class Format> struct alignas(4) pair16 {
    real16<Format> x, y;

    pair16() = default;
    __device__ pair16(real16<Format> x, real16<Format> y) : x(x), y(y) {}
};

template <> struct element<real16<binary16>> : facts<is_float, 1, 2, 2> {};
template <> struct element<pair16<binary16>> : facts<is_float, 2, 4, 4> {};

} // namespace dew_portable

typedef dew_portable::real16<dew_portable::binary16> dew_f16;
typedef dew_portable::pair16<dew_portable::binary16> dew_f16x2;
typedef dew_portable::real16<dew_portable::brain16> dew_bf16;
typedef dew_portable::pair16<dew_portable::brain16> dew_bf16x2;

#define __half dew_f16
#define __half2 dew_f16x2
#ifdef __AMDGCN__
#define half dew_plain_half
#define half2 dew_plain_half2
#endif
#ifndef DEW_OWN_HALF
typedef dew_f16 half;
typedef dew_f16x2 half2;
#endif
typedef dew_bf16 __nv_bfloat16, nv_bfloat16;
typedef dew_bf16x2 __nv_bfloat162, nv_bfloat162;

// Conversions

#define __float2half(...) dew_f16((float)(__VA_ARGS__))
#define __float2half_rn __float2half
#define __double2half(...) dew_f16((double)(__VA_ARGS__))
#define __int2half_rn(...) dew_f16((int)(__VA_ARGS__))
#define __uint2half_rn(...) dew_f16((unsigned)(__VA_ARGS__))
#define __ll2half_rn(...) dew_f16((long long)(__VA_ARGS__))
#define __short2half_rn(...) dew_f16((short)(__VA_ARGS__))
#define __ushort2half_rn(...) dew_f16((unsigned short)(__VA_ARGS__))
#define __ushort_as_half dew_f16::of_bits
#define __short_as_half dew_f16::of_bits
#define __float2half2_rn(...) __half2half2(__float2half(__VA_ARGS__))
#define __floats2half2_rn dew_f16x2
#define __float22half2_rn dew_portable::narrow<dew_f16x2>
#define __halves2half2 dew_f16x2
#define make_half2 dew_f16x2

#define __float2bfloat16(...) dew_bf16((float)(__VA_ARGS__))
#define __float2bfloat16_rn __float2bfloat16
#define __double2bfloat16(...) dew_bf16((double)(__VA_ARGS__))
#define __int2bfloat16_rn(...) dew_bf16((int)(__VA_ARGS__))
#define __ushort_as_bfloat16 dew_bf16::of_bits
#define __short_as_bfloat16 dew_bf16::of_bits
#define __float2bfloat162_rn(...) __bfloat162bfloat162(__float2bfloat16(__VA_ARGS__))
#define __floats2bfloat162_rn dew_bf16x2
#define __float22bfloat162_rn dew_portable::narrow<dew_bf16x2>
#define __halves2bfloat162 dew_bf16x2
#define make_bfloat162 dew_bf16x2

namespace dew_portable {
template <class Pair> __device__ inline Pair narrow(float2 both) { return Pair(both.x, both.y); }
} // namespace dew_portable

#define DEW_CONVERSIONS(H, P, name) \
    __device__ inline float __##name##2float(H a) { return a; } \
    __device__ inline int __##name##2int_rn(H a) { return __float2int_rn(a); } \
    __device__ inline int __##name##2int_rz(H a) { return __float2int_rz(a); } \
    __device__ inline int __##name##2int_rd(H a) { return __float2int_rd(a); } \
    __device__ inline int __##name##2int_ru(H a) { return __float2int_ru(a); } \
    __device__ inline unsigned __##name##2uint_rn(H a) { return __float2uint_rn(a); } \
    __device__ inline unsigned __##name##2uint_rz(H a) { return __float2uint_rz(a); } \
    __device__ inline short __##name##_as_short(H a) { return a.bits; } \
    __device__ inline unsigned short __##name##_as_ushort(H a) { return a.bits; } \
    __device__ inline P __##name##2##name##2(H a) { return P(a, a); } \
    __device__ inline float2 __##name##22float2(P a) { return make_float2(a.x, a.y); } \
    __device__ inline H __low2##name(P a) { return a.x; } \
    __device__ inline H __high2##name(P a) { return a.y; } \
    __device__ inline P __low2##name##2(P a) { return P(a.x, a.x); } \
    __device__ inline P __high2##name##2(P a) { return P(a.y, a.y); } \
    __device__ inline P __lows2##name##2(P a, P b) { return P(a.x, b.x); } \
    __device__ inline P __highs2##name##2(P a, P b) { return P(a.y, b.y); }
DEW_CONVERSIONS(dew_f16, dew_f16x2, half)
DEW_CONVERSIONS(dew_bf16, dew_bf16x2, bfloat16)

// Arithmetic. These are templates, so that a float beside one of them converts it, and is not converted itself.

#define DEW_H dew_portable::real16<Format>
#define DEW_P dew_portable::pair16<Format>
#define DEW_FUNCTION template <class Format> __device__ inline

#define DEW_UNARY(name, pair_name, result) \
    DEW_FUNCTION DEW_H name(DEW_H h) { \
        const float a = h; \
        return result; \
    } \
    DEW_FUNCTION DEW_P pair_name(DEW_P p) { return DEW_P(name(p.x), name(p.y)); }
#define DEW_BINARY(name, pair_name, result) \
    DEW_FUNCTION DEW_H name(DEW_H g, DEW_H h) { \
        const float a = g, b = h; \
        return result; \
    } \
    DEW_FUNCTION DEW_P pair_name(DEW_P p, DEW_P q) { return DEW_P(name(p.x, q.x), name(p.y, q.y)); }
#define DEW_ARITHMETIC(name, pair_name, op) \
    DEW_BINARY(name, pair_name, a op b) \
    DEW_BINARY(operator op, operator op, a op b) \
    template <class Format, class T> __device__ inline DEW_H &operator op##=(DEW_H &a, T b) { \
        return a = a op DEW_H(b); \
    } \
    DEW_FUNCTION DEW_P &operator op##=(DEW_P &a, DEW_P b) { return a = a op b; }
#define DEW_COMPARISON(name, op) \
    DEW_FUNCTION bool __h##name(DEW_H a, DEW_H b) { return (float)a op(float) b; } \
    DEW_FUNCTION DEW_P __h##name##2(DEW_P a, DEW_P b) { return DEW_P(__h##name(a.x, b.x), __h##name(a.y, b.y)); } \
    DEW_FUNCTION bool __hb##name##2(DEW_P a, DEW_P b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }

// clang-format off
DEW_ARITHMETIC(__hadd, __hadd2, +) DEW_ARITHMETIC(__hsub, __hsub2, -)
DEW_ARITHMETIC(__hmul, __hmul2, *) DEW_ARITHMETIC(__hdiv, __h2div, /)
DEW_BINARY(__hmin, __hmin2, fminf(a, b)) DEW_BINARY(__hmax, __hmax2, fmaxf(a, b))
DEW_COMPARISON(eq, ==) DEW_COMPARISON(lt, <) DEW_COMPARISON(le, <=) DEW_COMPARISON(gt, >) DEW_COMPARISON(ge, >=)
DEW_UNARY(operator-, operator-, -a)  DEW_UNARY(__hneg, __hneg2, -a)        DEW_UNARY(__habs, __habs2, fabsf(a))
DEW_UNARY(hsqrt, h2sqrt, sqrtf(a))   DEW_UNARY(hrsqrt, h2rsqrt, rsqrtf(a)) DEW_UNARY(hrcp, h2rcp, 1 / a)
DEW_UNARY(hexp, h2exp, expf(a))      DEW_UNARY(hexp2, h2exp2, exp2f(a))    DEW_UNARY(hexp10, h2exp10, exp10f(a))
DEW_UNARY(hlog, h2log, logf(a))      DEW_UNARY(hlog2, h2log2, log2f(a))    DEW_UNARY(hlog10, h2log10, log10f(a))
DEW_UNARY(hsin, h2sin, sinf(a))      DEW_UNARY(hcos, h2cos, cosf(a))       DEW_UNARY(htanh, h2tanh, tanhf(a))
DEW_UNARY(hfloor, h2floor, floorf(a)) DEW_UNARY(hceil, h2ceil, ceilf(a))
DEW_UNARY(htrunc, h2trunc, truncf(a)) DEW_UNARY(hrint, h2rint, rintf(a))

DEW_FUNCTION bool __hne(DEW_H a, DEW_H b) { return __hlt(a, b) || __hgt(a, b); }
// clang-format on
DEW_FUNCTION bool __hisnan(DEW_H a) { return isnan((float)a); }
DEW_FUNCTION int __hisinf(DEW_H a) { return !isinf((float)a) ? 0 : (float)a < 0 ? -1 : 1; }
DEW_FUNCTION bool operator==(DEW_P a, DEW_P b) { return __hbeq2(a, b); }
DEW_FUNCTION bool operator!=(DEW_P a, DEW_P b) { return !__heq(a.x, b.x) && !__heq(a.y, b.y); }
DEW_FUNCTION DEW_P __hne2(DEW_P a, DEW_P b) { return DEW_P(__hne(a.x, b.x), __hne(a.y, b.y)); }
DEW_FUNCTION DEW_P __hisnan2(DEW_P a) { return DEW_P(__hisnan(a.x), __hisnan(a.y)); }
DEW_FUNCTION DEW_H &operator++(DEW_H &a) { return a += 1; }
DEW_FUNCTION DEW_H &operator--(DEW_H &a) { return a -= 1; }

// The product is exact. A sum that is not is made odd, so that it is rounded only once.
DEW_FUNCTION DEW_H __hfma(DEW_H a, DEW_H b, DEW_H c) {
    const double product = (double)(float)a * (float)b, addend = (float)c, sum = product + addend;
    const double taken = sum - product, error = (product - (sum - taken)) + (addend - taken);
    const long long bits = __double_as_longlong(sum);
    if (!(fabs(error) > 0) || bits & 1) return sum;
    return __longlong_as_double((error > 0) == (sum > 0) ? bits + 1 : bits - 1);
}
DEW_FUNCTION DEW_P __hfma2(DEW_P a, DEW_P b, DEW_P c) { return DEW_P(__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)); }
DEW_FUNCTION float __low2float(DEW_P a) { return a.x; }
DEW_FUNCTION float __high2float(DEW_P a) { return a.y; }
DEW_FUNCTION DEW_P __lowhigh2highlow(DEW_P a) { return DEW_P(a.y, a.x); }

// Those with a name also take a plain number beside one.
#define DEW_FORWARD(name, H, Format) \
    __device__ inline auto name(H a, H b) { return name<dew_portable::Format>(a, b); }
#define DEW_TAKES_NUMBERS(name) DEW_FORWARD(name, dew_f16, binary16) DEW_FORWARD(name, dew_bf16, brain16)
// clang-format off
DEW_TAKES_NUMBERS(__hadd) DEW_TAKES_NUMBERS(__hsub) DEW_TAKES_NUMBERS(__hmul) DEW_TAKES_NUMBERS(__hdiv)
DEW_TAKES_NUMBERS(__hmin) DEW_TAKES_NUMBERS(__hmax) DEW_TAKES_NUMBERS(__heq)  DEW_TAKES_NUMBERS(__hne)
DEW_TAKES_NUMBERS(__hlt)  DEW_TAKES_NUMBERS(__hle)  DEW_TAKES_NUMBERS(__hgt)  DEW_TAKES_NUMBERS(__hge)

__device__ inline dew_f16 __hfma(dew_f16 a, dew_f16 b, dew_f16 c) { return __hfma<dew_portable::binary16>(a, b, c); }
// clang-format on
__device__ inline dew_bf16 __hfma(dew_bf16 a, dew_bf16 b, dew_bf16 c) { return __hfma<dew_portable::brain16>(a, b, c); }

// Memory and shuffles

DEW_FUNCTION DEW_H __ldg(const DEW_H *address) { return *address; }
DEW_FUNCTION DEW_P __ldg(const DEW_P *address) { return *address; }

namespace dew_portable {

template <class T> __device__ inline unsigned word_of(T value) {
    unsigned word = 0;
    memcpy(&word, &value, sizeof value);
    return word;
}

template <class T> __device__ inline T from_word(unsigned word) {
    T value;
    memcpy(&value, &word, sizeof value);
    return value;
}

// Changes the word that holds it. The first guess is no read, which might take in a neighbour that is being written.
template <class T> __device__ inline T add_in_word(T *address, T value) {
    unsigned *word = (unsigned *)((size_t)address & ~(size_t)3);
    const unsigned shift = (size_t)address % 4 * 8, own = (sizeof(T) == 4 ? ~0u : 0xffffu) << shift;
    for (unsigned guess = 0;;) {
        const T old = from_word<T>(guess >> shift);
        const unsigned found = atomicCAS(word, guess, (guess & ~own) | word_of(old + value) << shift);
        if (found == guess) return old;
        guess = found;
    }
}

} // namespace dew_portable

#define DEW_ATOMIC_ADD(T) \
    __device__ inline T atomicAdd(T *address, T value) { return dew_portable::add_in_word(address, value); }
DEW_ATOMIC_ADD(dew_f16)
DEW_ATOMIC_ADD(dew_f16x2)
DEW_ATOMIC_ADD(dew_bf16)
DEW_ATOMIC_ADD(dew_bf16x2)

#ifdef __HIP__
#define DEW_SHUFFLE(name, T) \
    DEW_FUNCTION T name(T value, int operand, int width = warpSize) { \
        return dew_portable::from_word<T>(name(dew_portable::word_of(value), operand, width)); \
    }
#else
#define DEW_SHUFFLE(name, T) \
    DEW_FUNCTION T name##_sync(unsigned mask, T value, int operand, int width = warpSize) { \
        return dew_portable::from_word<T>(name##_sync(mask, dew_portable::word_of(value), operand, width)); \
    }
#endif
// clang-format off
DEW_SHUFFLE(__shfl, DEW_H) DEW_SHUFFLE(__shfl_up, DEW_H) DEW_SHUFFLE(__shfl_down, DEW_H) DEW_SHUFFLE(__shfl_xor, DEW_H)
DEW_SHUFFLE(__shfl, DEW_P) DEW_SHUFFLE(__shfl_up, DEW_P) DEW_SHUFFLE(__shfl_down, DEW_P) DEW_SHUFFLE(__shfl_xor, DEW_P)
    // clang-format on
