// What hipRTC and NVRTC give a kernel text for free, in plain C++17 for the host's compiler. It comes
// after abi.h and the macros that choose a dialect. Every compilation parses it, so it includes nothing.
// source.c defines __global__, __shared__ and __launch_bounds__, once it has found where they stand.

#define __device__
#define __host__
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

typedef __SIZE_TYPE__ size_t;

// To any one thread they are constant, and saying so keeps their reads from the race check.
extern "C" __global__ const dew_sim_thread dew_sim_registers;

static const dew_sim_index &threadIdx = dew_sim_registers.thread;
static const dew_sim_index &blockIdx = dew_sim_registers.block;
static const dew_sim_index &blockDim = dew_sim_registers.block_size;
static const dew_sim_index &gridDim = dew_sim_registers.grid_size;
static const int &warpSize = dew_sim_registers.warp_size;

namespace dew_sim {

template <class To, class From> inline To bits(From from) {
    To to = 0;
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

inline unsigned long long ballot(unsigned long long mask, bool vote, int line) {
    return dew_sim_wait(DEW_SIM_BALLOT, line, 0, 0, mask, vote);
}

} // namespace dew_sim

// Bit casts and integers

inline float __int_as_float(int x) { return dew_sim::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return dew_sim::bits<float>(x); }
inline int __float_as_int(float x) { return dew_sim::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return dew_sim::bits<unsigned>(x); }
inline double __longlong_as_double(long long x) { return dew_sim::bits<double>(x); }
inline long long __double_as_longlong(double x) { return dew_sim::bits<long long>(x); }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

#define DEW_SIM_INTEGER(T) \
    inline T abs(T x) { return x < 0 ? (T)(0 - (unsigned T)x) : x; } \
    inline T min(T a, T b) { return a < b ? a : b; } \
    inline T max(T a, T b) { return a > b ? a : b; } \
    inline unsigned T min(unsigned T a, unsigned T b) { return a < b ? a : b; } \
    inline unsigned T max(unsigned T a, unsigned T b) { return a > b ? a : b; }
DEW_SIM_INTEGER(int)
DEW_SIM_INTEGER(long)
DEW_SIM_INTEGER(long long)

// Mathematics: the host's libm, with the float overloads that C++ adds

#define DEW_SIM_LIBM(name, doubles, floats, arguments) \
    extern "C" double name doubles noexcept; \
    extern "C" float name##f floats noexcept; \
    inline float name floats { return name##f arguments; }
#define DEW_SIM_UNARY(name) DEW_SIM_LIBM(name, (double), (float x), (x))
#define DEW_SIM_BINARY(name) DEW_SIM_LIBM(name, (double, double), (float x, float y), (x, y))
// clang-format off
DEW_SIM_UNARY(sin)   DEW_SIM_UNARY(cos)   DEW_SIM_UNARY(tan)   DEW_SIM_UNARY(asin)  DEW_SIM_UNARY(acos)
DEW_SIM_UNARY(atan)  DEW_SIM_UNARY(sinh)  DEW_SIM_UNARY(cosh)  DEW_SIM_UNARY(tanh)  DEW_SIM_UNARY(asinh)
DEW_SIM_UNARY(acosh) DEW_SIM_UNARY(atanh) DEW_SIM_UNARY(exp)   DEW_SIM_UNARY(exp2)  DEW_SIM_UNARY(expm1)
DEW_SIM_UNARY(log)   DEW_SIM_UNARY(log2)  DEW_SIM_UNARY(log10) DEW_SIM_UNARY(log1p) DEW_SIM_UNARY(sqrt)
DEW_SIM_UNARY(cbrt)  DEW_SIM_UNARY(erf)   DEW_SIM_UNARY(erfc)  DEW_SIM_UNARY(floor) DEW_SIM_UNARY(ceil)
DEW_SIM_UNARY(trunc) DEW_SIM_UNARY(round) DEW_SIM_UNARY(rint)  DEW_SIM_UNARY(fabs)
DEW_SIM_BINARY(atan2) DEW_SIM_BINARY(pow) DEW_SIM_BINARY(hypot) DEW_SIM_BINARY(fmod) DEW_SIM_BINARY(copysign)
DEW_SIM_LIBM(fma, (double, double, double), (float x, float y, float z), (x, y, z))
// Unlike libm's, a GPU's fmin and fmax ignore signalling NaNs too, and put -0 below +0.
#define DEW_SIM_REAL(T) \
    inline bool isnan(T x) { return __builtin_isnan(x); } \
    inline bool isinf(T x) { return __builtin_isinf(x); } \
    inline bool isfinite(T x) { return __builtin_isfinite(x); } \
    inline bool signbit(T x) { return __builtin_signbit(x); } \
    inline T fmin(T a, T b) { return a < b || isnan(b) || (a == b && signbit(a)) ? a : b; } \
    inline T fmax(T a, T b) { return a > b || isnan(b) || (a == b && signbit(b)) ? a : b; } \
    inline T min(T a, T b) { return fmin(a, b); } \
    inline T max(T a, T b) { return fmax(a, b); } \
    inline T abs(T x) { return fabs(x); } \
    inline T rsqrt(T x) { return 1 / sqrt(x); }
DEW_SIM_REAL(float)
DEW_SIM_REAL(double)
inline float fminf(float a, float b) { return fmin(a, b); }
// clang-format on
inline float fmaxf(float a, float b) { return fmax(a, b); }
inline float rsqrtf(float x) { return rsqrt(x); }

// Vector types

#ifdef __HIP__
#define DEW_SIM_ALIGNED(bytes) alignas(bytes)
#else
#define DEW_SIM_ALIGNED(bytes) alignas((bytes) < 16 ? (bytes) : 16)
#endif

template <class T, int N> struct dew_sim_vector;
template <class T> struct DEW_SIM_ALIGNED(2 * sizeof(T)) dew_sim_vector<T, 2> { T x, y; };
template <class T> struct dew_sim_vector<T, 3> { T x, y, z; };
template <class T> struct DEW_SIM_ALIGNED(4 * sizeof(T)) dew_sim_vector<T, 4> { T x, y, z, w; };

#define DEW_SIM_VECTORS(name, T) \
    typedef dew_sim_vector<T, 2> name##2; \
    typedef dew_sim_vector<T, 3> name##3; \
    typedef dew_sim_vector<T, 4> name##4; \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
DEW_SIM_VECTORS(float, float)
DEW_SIM_VECTORS(double, double)
DEW_SIM_VECTORS(int, int)
DEW_SIM_VECTORS(uint, unsigned)
DEW_SIM_VECTORS(longlong, long long)
DEW_SIM_VECTORS(uchar, unsigned char)

#ifdef __HIP__
namespace dew_sim {

template <class T, int N> inline dew_sim_vector<T, N> splat(T value) {
    dew_sim_vector<T, N> all;
    all.x = all.y = value;
    if constexpr (N > 2) all.z = value;
    if constexpr (N > 3) all.w = value;
    return all;
}

} // namespace dew_sim

#define DEW_SIM_V dew_sim_vector<T, N>
#define DEW_SIM_OPERATOR(op, assign) \
    template <class T, int N> inline DEW_SIM_V operator op(DEW_SIM_V a, DEW_SIM_V b) { \
        a.x assign b.x, a.y assign b.y; \
        if constexpr (N > 2) a.z assign b.z; \
        if constexpr (N > 3) a.w assign b.w; \
        return a; \
    } \
    template <class T, int N> inline DEW_SIM_V operator op(DEW_SIM_V a, decltype(a.x) b) { \
        return a op dew_sim::splat<T, N>(b); \
    } \
    template <class T, int N> inline DEW_SIM_V operator op(decltype(DEW_SIM_V::x) a, DEW_SIM_V b) { \
        return dew_sim::splat<T, N>(a) op b; \
    } \
    template <class T, int N, class U> inline DEW_SIM_V &operator assign(DEW_SIM_V &a, U b) { return a = a op b; }
DEW_SIM_OPERATOR(+, +=)
DEW_SIM_OPERATOR(-, -=)
DEW_SIM_OPERATOR(*, *=)
DEW_SIM_OPERATOR(/, /=)
template <class T, int N> inline DEW_SIM_V operator-(DEW_SIM_V a) { return a * T(-1); }
#endif

// Atomics. A thread runs until it waits, so plain reads and writes are atomic already. The race check sees each as one
// access, on its caller's line.

#define DEW_SIM_UNSEEN __attribute__((noinline, no_sanitize("thread")))
#define DEW_SIM_UPDATE(T, marks, result) \
    dew_sim_touch(address, sizeof(T), DEW_SIM_WRITE | DEW_SIM_ATOMIC | marks, __builtin_return_address(0)); \
    T old = *address; \
    *address = result;
#define DEW_SIM_ATOMIC_AS(name, T, result) \
    DEW_SIM_UNSEEN inline T atomic##name(T *address, T value) { DEW_SIM_UPDATE(T, 0, result) return old; }
// A lock is taken by one of these two, which changes nothing if another thread holds it.
#define DEW_SIM_LOCKING(signature, T, marks, result) \
    DEW_SIM_UNSEEN inline T signature { \
        DEW_SIM_UPDATE(T, marks, result) \
        if (*address == old) dew_sim_wait(DEW_SIM_SPIN, 0, 0, 0, 0, 0); \
        return old; \
    }
#define DEW_SIM_ATOMICS(T) \
    DEW_SIM_ATOMIC_AS(Add, T, (T)((unsigned long long)old + value)) \
    DEW_SIM_ATOMIC_AS(Min, T, min(old, value)) \
    DEW_SIM_ATOMIC_AS(Max, T, max(old, value)) \
    DEW_SIM_ATOMIC_AS(And, T, (old & value)) \
    DEW_SIM_ATOMIC_AS(Or, T, (old | value)) \
    DEW_SIM_ATOMIC_AS(Xor, T, (old ^ value)) \
    DEW_SIM_LOCKING(atomicExch(T *address, T value), T, 0, value) \
    DEW_SIM_LOCKING(atomicCAS(T *address, T expected, T value), T, DEW_SIM_COMPARING, old == expected ? value : old)
DEW_SIM_ATOMICS(int)
DEW_SIM_ATOMICS(unsigned)
DEW_SIM_ATOMICS(unsigned long long)
DEW_SIM_ATOMIC_AS(Add, double, old + value)
DEW_SIM_ATOMIC_AS(Min, long long, min(old, value))
DEW_SIM_ATOMIC_AS(Max, long long, max(old, value))
DEW_SIM_ATOMIC_AS(Sub, int, (int)((unsigned)old - value))
DEW_SIM_ATOMIC_AS(Sub, unsigned, old - value)
DEW_SIM_ATOMIC_AS(Inc, unsigned, old >= value ? 0 : old + 1)
DEW_SIM_ATOMIC_AS(Dec, unsigned, old == 0 || old > value ? value : old - 1)

// Barriers, votes and shuffles. The caller's line tells one call from another.

#define DEW_SIM_LINE int line = __builtin_LINE()

inline void __threadfence() { dew_sim_fence(DEW_SIM_DEVICE); }
inline void __syncthreads(DEW_SIM_LINE) { dew_sim_wait(DEW_SIM_BARRIER, line, 0, 0, 0, 0); }

#ifdef __HIP__
inline unsigned long long __ballot(int vote, DEW_SIM_LINE) { return dew_sim::ballot(~0ull, vote, line); }
inline int __any(int vote, DEW_SIM_LINE) { return __ballot(vote, line) != 0; }
inline int __all(int vote, DEW_SIM_LINE) { return __ballot(!vote, line) == 0; }
#define DEW_SIM_SHUFFLE_AS(name, operation, T) \
    inline T name(T value, unsigned operand, unsigned width = warpSize, DEW_SIM_LINE) { \
        auto word = dew_sim::bits<unsigned long long>(value); \
        return dew_sim::bits<T>(dew_sim_wait(operation, line, operand, width, ~0ull, word)); \
    }
#else
inline unsigned __ballot_sync(unsigned mask, int vote, DEW_SIM_LINE) { return dew_sim::ballot(mask, vote, line); }
inline int __any_sync(unsigned mask, int vote, DEW_SIM_LINE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(unsigned mask, int vote, DEW_SIM_LINE) { return __ballot_sync(mask, !vote, line) == 0; }
// The instruction has five bits for its operand.
#define DEW_SIM_SHUFFLE_AS(name, operation, T) \
    inline T name##_sync(unsigned mask, T value, unsigned operand, unsigned width = warpSize, DEW_SIM_LINE) { \
        auto word = dew_sim::bits<unsigned long long>(value); \
        return dew_sim::bits<T>(dew_sim_wait(operation, line, operand & 31, width, mask, word)); \
    }
#endif

#define DEW_SIM_SHUFFLES(T) \
    DEW_SIM_SHUFFLE_AS(__shfl, DEW_SIM_SHUFFLE, T) \
    DEW_SIM_SHUFFLE_AS(__shfl_up, DEW_SIM_SHUFFLE_UP, T) \
    DEW_SIM_SHUFFLE_AS(__shfl_down, DEW_SIM_SHUFFLE_DOWN, T) \
    DEW_SIM_SHUFFLE_AS(__shfl_xor, DEW_SIM_SHUFFLE_XOR, T)
DEW_SIM_SHUFFLES(int)
DEW_SIM_SHUFFLES(unsigned)
DEW_SIM_SHUFFLES(long long)
DEW_SIM_SHUFFLES(unsigned long long)
DEW_SIM_SHUFFLES(float)
DEW_SIM_SHUFFLES(double)

// Calling a kernel. The record that source.c puts after each comes from dew_sim::entry.

namespace dew_sim {

template <class T> constexpr char letter = 'v';
template <class T> constexpr char letter<T *> = 'p';
template <class T> constexpr char letter<const T *> = 'c';

template <class... Parameters> constexpr size_t packed_size() {
    const size_t layout[][2] = {{0, 1}, {sizeof(Parameters), alignof(Parameters)}...};
    size_t end = 0;
    for (auto [size, alignment] : layout) end = (end + alignment - 1) / alignment * alignment + size;
    return end;
}

template <class T> DEW_SIM_UNSEEN inline T take(void **&arguments) {
    alignas(T) char bytes[sizeof(T)];
    __builtin_memcpy(bytes, *arguments++, sizeof bytes);
    return *(T *)bytes;
}

template <auto kernel> struct entry;

template <class... Parameters, void (*kernel)(Parameters...)> struct entry<kernel> {
    static constexpr size_t size = packed_size<Parameters...>();
    static_assert(size <= 4096, "a kernel's parameters must fit in 4096 bytes");
    static constexpr char parameters[] = {letter<Parameters>..., 0};
    entry(Parameters... values) { kernel(values...); }
    // Braces, because they evaluate from left to right.
    static void run(void **arguments) { entry{take<Parameters>(arguments)...}; }
    static constexpr dew_sim_kernel record(const char *name, unsigned bound) { return {name, run, parameters, bound}; }
};

} // namespace dew_sim
