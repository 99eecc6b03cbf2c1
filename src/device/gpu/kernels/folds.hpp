// The folds: accumulators that can be merged in any order. Their fields are 8 bytes apart, as the host reads them.
// Each has `none` for no values, `of` for one, `merge`, `from_lane` for another lane's, and `as` for its value.
#pragma once

#include "warp.hpp"

__device__ __forceinline__ bool is_rare(bool condition) { return __builtin_expect(condition, 0); }

// That of an f64 is told from its bits, since most GPUs are slow at f64.
__device__ __forceinline__ bool is_finite(float x) { return isfinite(x); }
__device__ __forceinline__ bool is_finite(double x) {
    const unsigned high = (unsigned)((unsigned long long)__double_as_longlong(x) >> 32);
    return high << 1 < 0xffe00000;
}

// For floats, with what rounding has lost. While the sum is too large for its type, `lost` holds all of it times
// 2^-64 instead, so that it can still give a mean or come back into range.
template <class T> struct Sum {
    typedef T Value;
    alignas(8) T sum;
    alignas(8) T lost;

    __device__ static Sum none() { return {0, 0}; }
    __device__ static Sum of(T x) { return {x, (T)-0.0}; }
    __device__ static T growth() { return (T)18446744073709551616.0; }
    __device__ static T shrink(T x) { return x * (1 / growth()); }
    __device__ static Sum of_shrunk(T x) { return {x * growth(), is_finite(x * growth()) ? 0 : x}; }

    __device__ T correction() const { return is_finite(lost) ? lost : 0; }
    __device__ T shrunk() const {
        if (is_finite(sum)) return shrink(sum) + shrink(correction());
        return correction() != 0 ? lost : sum;
    }

    // If this leaves the sum not finite, that may be wrong.
    __device__ void merge_hastily(Sum next) {
        const T rounded = sum + next.sum, taken = rounded - sum;
        lost += (sum - (rounded - taken)) + (next.sum - taken) + next.lost;
        sum = rounded;
    }
    __device__ void merge(Sum next) {
        const Sum before = *this;
        merge_hastily(next);
        if (is_rare(!is_finite(sum))) *this = of_shrunk(before.shrunk() + next.shrunk());
    }
    __device__ Sum from_lane(unsigned lane) const { return {shuffle(sum, lane), shuffle(lost, lane)}; }

    // A wider type gets the digits of both fields.
    template <class To> __device__ To as() const {
        typedef decltype(To() + sum) Wide;
        return (To)(is_finite(sum) ? (Wide)sum + correction() : (Wide)shrunk() * growth());
    }
};

// For floats. It is kept as a fraction and a power of two, which neither overflow nor underflow.
template <class T> struct Product {
    typedef T Value;
    alignas(8) T rounded; // for whoever reads a partial result
    alignas(8) T fraction;
    long long exponent;

    __device__ static Product none() { return {1, 1, 0}; }
    __device__ static Product of(T x) {
        int power;
        const T own = frexp(x, &power);
        return {x, own, power};
    }
    __device__ void merge(Product next) {
        const Product both = of(fraction * next.fraction);
        fraction = both.fraction;
        exponent += next.exponent + both.exponent;
        rounded = as<T>();
    }
    __device__ Product from_lane(unsigned lane) const {
        return {shuffle(rounded, lane), shuffle(fraction, lane), shuffle(exponent, lane)};
    }
    template <class To> __device__ To as() const {
        const long long beyond = 2000;
        const int power = (int)(exponent > beyond ? beyond : exponent < -beyond ? -beyond : exponent);
        return (To)ldexp((decltype(To() + fraction))fraction, power);
    }
};

// Those that are one value, and an Op that combines two.
template <class T, class Op> struct Plain {
    typedef T Value;
    alignas(8) T value;

    __device__ static Plain none() { return {Op::identity(T())}; }
    __device__ static Plain of(T x) { return {x}; }
    __device__ void merge(Plain next) { value = Op::apply(value, next.value); }
    __device__ Plain from_lane(unsigned lane) const { return {shuffle(value, lane)}; }
    template <class To> __device__ To as() const { return (To)value; }
};

struct Add {
    template <class T> __device__ static T identity(T) { return 0; }
    __device__ static long long apply(long long a, long long b) { return (long long)((unsigned long long)a + b); }
};

struct Multiply {
    template <class T> __device__ static T identity(T) { return 1; }
    __device__ static long long apply(long long a, long long b) { return (long long)((unsigned long long)a * b); }
};

// An extreme of floats is NaN until there is a number.
struct Least {
    template <class T> __device__ static T identity(T) { return __int_as_float(0x7fc00000); }
    __device__ static int identity(int) { return 0x7fffffff; }
    __device__ static unsigned identity(unsigned) { return 0xffffffff; }
    __device__ static long long identity(long long) { return 0x7fffffffffffffff; }
    template <class T> __device__ static bool precedes(T a, T b) { return a < b; }
    template <class T> __device__ static T apply(T a, T b) { return b < a ? b : a; }
    __device__ static float apply(float a, float b) { return fminf(a, b); }
    __device__ static double apply(double a, double b) { return fmin(a, b); }
};

struct Greatest {
    template <class T> __device__ static T identity(T) { return __int_as_float(0x7fc00000); }
    __device__ static int identity(int) { return -0x7fffffff - 1; }
    __device__ static unsigned identity(unsigned) { return 0; }
    __device__ static long long identity(long long) { return -0x7fffffffffffffff - 1; }
    template <class T> __device__ static bool precedes(T a, T b) { return a > b; }
    template <class T> __device__ static T apply(T a, T b) { return b > a ? b : a; }
    __device__ static float apply(float a, float b) { return fmaxf(a, b); }
    __device__ static double apply(double a, double b) { return fmax(a, b); }
};

// The Least or Greatest value, and the position where it first stands: from 1, or 0 for none.
template <class T, class Order> struct Position {
    typedef T Value;
    alignas(8) T value;
    long long position;

    __device__ static Position none() { return {0, 0}; }
    // Any number beats NaN.
    __device__ static bool beats(T a, T b) { return Order::precedes(a, b) | ((b != b) & (a == a)); }
    __device__ void merge(Position next) {
        const bool earlier = next.position < position && !beats(value, next.value);
        if (next.position != 0 && (position == 0 || earlier || beats(next.value, value))) *this = next;
    }
    __device__ Position from_lane(unsigned lane) const { return {shuffle(value, lane), shuffle(position, lane)}; }
    template <class To> __device__ To as() const { return (To)position; }
};

// For a variance: how many values x there are, a pivot from among them, and the sums of x - pivot and of its square.
struct Moments {
    typedef double Value;
    double count, pivot, sum, squares;

    __device__ static Moments none() { return {0, 0, 0, 0}; }
    __device__ void merge(Moments next) {
        if (next.count == 0) return;
        if (count == 0) pivot = next.pivot;
        const double shift = next.pivot - pivot;
        count += next.count;
        sum += next.sum + next.count * shift;
        squares += next.squares + shift * (2 * next.sum + next.count * shift);
    }
    __device__ Moments from_lane(unsigned lane) const {
        return {shuffle(count, lane), shuffle(pivot, lane), shuffle(sum, lane), shuffle(squares, lane)};
    }
    template <class To> __device__ To as() const {
        const double variance = (squares - sum * (sum / count)) / count;
        return (To)(variance < 0 ? 0 : variance);
    }
};

// How a reduction of `count` values gets its result from its fold.
struct Total {
    template <class To, class Fold> __device__ static To of(Fold fold, unsigned long long) {
        return fold.template as<To>();
    }
};

struct Mean {
    template <class To, class Fold> __device__ static To of(Fold fold, unsigned long long count) {
        return (To)(fold.template as<double>() / (double)count);
    }
    template <class To> __device__ static To of(Sum<double> fold, unsigned long long count) {
        if (is_finite(fold.sum)) return (To)(fold.as<double>() / (double)count);
        return (To)(fold.shrunk() / (double)count * Sum<double>::growth());
    }
};

struct Any {
    template <class To, class Fold> __device__ static To of(Fold trues, unsigned long long) { return trues.value != 0; }
};

struct All {
    template <class To, class Fold> __device__ static To of(Fold trues, unsigned long long count) {
        return (unsigned long long)trues.value == count;
    }
};
