// The folds: accumulators that can be merged in any order. Their fields are 8 bytes apart, as the host reads them.
// Each has `none` for no values, `of` for one, `merge`, `from_lane` for another lane's, and `as` for its value.
#pragma once

#include "../../../ir/fold_rules.h"
#include "warp.hpp"

__device__ __forceinline__ bool is_rare(bool condition) { return __builtin_expect(condition, 0); }

// For floats.
template <class T> struct Sum {
    typedef T Value;
    alignas(8) T sum;
    alignas(8) T lost;

    __device__ static Sum none() { return {0, 0}; }
    __device__ static Sum of(T x) { return {x, (T)-0.0}; }
    __device__ static Sum of_shrunk(T x) {
        Sum total;
        sum_set_shrunk(&total.sum, &total.lost, x);
        return total;
    }

    __device__ T shrunk() const { return sum_shrunk(sum, lost); }
    __device__ void merge_hastily(Sum next) { sum_add_hastily(&sum, &lost, next.sum, next.lost); }
    __device__ void merge(Sum next) { sum_add(&sum, &lost, next.sum, next.lost); }
    __device__ Sum from_lane(unsigned lane) const { return {shuffle(sum, lane), shuffle(lost, lane)}; }

    // A wider type gets the digits of both fields.
    template <class To> __device__ To as() const {
        typedef decltype(To() + sum) Wide;
        return (To)(is_finite(sum) ? (Wide)sum + sum_correction(lost) : sum_grow((Wide)shrunk()));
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

// Those that are one value. The Op, which is generated with the kernel, has their identity and combines two.
template <class T, class Op> struct Plain {
    typedef T Value;
    alignas(8) T value;

    __device__ static Plain none() { return {Op::identity()}; }
    __device__ static Plain of(T x) { return {x}; }
    __device__ void merge(Plain next) { value = Op::apply(value, next.value); }
    __device__ Plain from_lane(unsigned lane) const { return {shuffle(value, lane)}; }
    template <class To> __device__ To as() const { return (To)value; }
};

// The least or the greatest value, and the position where it first stands: from 1, or 0 for none.
template <class T, bool LEAST> struct Position {
    typedef T Value;
    alignas(8) T value;
    long long position;

    __device__ static Position none() { return {0, 0}; }
    // Any number beats NaN.
    __device__ static bool beats(T a, T b) { return (LEAST ? a < b : a > b) | ((b != b) & (a == a)); }
    __device__ void merge(Position next) {
        if (position_wins(beats(next.value, value), beats(value, next.value), next.position, position)) *this = next;
    }
    __device__ Position from_lane(unsigned lane) const { return {shuffle(value, lane), shuffle(position, lane)}; }
    template <class To> __device__ To as() const { return (To)position; }
};

// For a variance.
struct Moments {
    typedef double Value;
    double count, pivot, sum, squares;

    __device__ static Moments none() { return {0, 0, 0, 0}; }
    __device__ void merge(Moments next) {
        const double fields[] = {next.count, next.pivot, next.sum, next.squares};
        moments_merge(&count, &pivot, &sum, &squares, fields);
    }
    __device__ Moments from_lane(unsigned lane) const {
        return {shuffle(count, lane), shuffle(pivot, lane), shuffle(sum, lane), shuffle(squares, lane)};
    }
    template <class To> __device__ To as() const { return (To)moments_variance(count, sum, squares); }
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
        return (To)sum_mean(fold.sum, fold.lost, (double)count);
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
