/* Sums and products of floats that never overflow or underflow on the way to their result.
 *
 * A sum has two fields: the rounded sum, and what its roundings have lost. While it is too large for its type, the
 * second holds the whole sum times SUM_SHRINK instead, so that it can still give a mean or come back into range.
 *
 * A product has a fraction and a whole power of two, both as doubles. The GPUs' folds.hpp does the same. */
#ifndef DEW_IR_FOLD_FLOATS_H
#define DEW_IR_FOLD_FLOATS_H

#include <math.h>

#include "base/half.h"
#include "lang/type.h"

#define FOLD_INLINE static inline __attribute__((always_inline))

#define SUM_SHRINK 0x1p-64

FOLD_INLINE bool is_finite(double x) { return fabs(x) < INFINITY; }

FOLD_INLINE double sum_total(const Scalar *sum) { return sum[0].real + (is_finite(sum[1].real) ? sum[1].real : 0); }

FOLD_INLINE double sum_shrunk(const Scalar *sum) {
    double lost = is_finite(sum[1].real) ? sum[1].real : 0;
    if (is_finite(sum[0].real)) return sum[0].real * SUM_SHRINK + lost * SUM_SHRINK;
    return lost != 0 ? lost : sum[0].real;
}

FOLD_INLINE void sum_set_shrunk(Scalar *sum, double shrunk) {
    sum[0].real = shrunk / SUM_SHRINK;
    sum[1].real = is_finite(sum[0].real) ? 0 : shrunk;
}

/* It has no branch, so that loops of it can be vectorised. If it leaves the sum not finite, that may be wrong. */
FOLD_INLINE void sum_add_hastily(Scalar *a, const Scalar *b) {
    double sum = a[0].real + b[0].real, taken = sum - a[0].real;
    a[1].real += (a[0].real - (sum - taken)) + (b[0].real - taken) + b[1].real;
    a[0].real = sum;
}

FOLD_INLINE void sum_add(Scalar *a, const Scalar *b) {
    if (__builtin_expect(is_finite(a[0].real + b[0].real), 1))
        sum_add_hastily(a, b);
    else
        sum_set_shrunk(a, sum_shrunk(a) + sum_shrunk(b));
}

FOLD_INLINE double sum_mean(const Scalar *sum, double count) {
    double total = sum_total(sum);
    return is_finite(total) ? total / count : sum_shrunk(sum) / count / SUM_SHRINK;
}

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

typedef struct {
    double fraction, exponent;
} Split;

/* frexp, in a form that can be vectorised, and with a fraction from 1 to 2. Zero, an infinity or NaN is its own. */
FOLD_INLINE Split split_double(double x) {
    const uint64_t exponent_mask = bits_of_double(INFINITY);
    double lift = fabs(x) < 0x1p-1022 ? 0x1p64 : 1, bias = fabs(x) < 0x1p-1022 ? EXPONENT_BIAS + 64 : EXPONENT_BIAS;
    uint64_t bits = bits_of_double(x * lift);
    double fraction = double_of_bits((bits & ~exponent_mask) | bits_of_double(1));
    /* A whole number that is put in the low bits of 2^52 is added to it. */
    double biased = double_of_bits((bits & exponent_mask) >> FRACTION_BITS | bits_of_double(0x1p52)) - 0x1p52;
    /* Only those three stay as large when they are doubled. */
    return (Split){fabs(x + x) > fabs(x) ? fraction : x, biased - bias};
}

/* The fraction is left as it is while it could be multiplied by another, or by those of a tile. */
FOLD_INLINE void product_set(Scalar *product, double factor, double exponent) {
    bool moderate = fabs(factor) > 0x1p-400 && fabs(factor) < 0x1p400;
    Split split = __builtin_expect(moderate, 1) ? (Split){factor, 0} : split_double(factor);
    product[0].real = split.fraction;
    product[1].real = split.exponent + exponent;
}

FOLD_INLINE double power_of_two(int exponent) {
    return double_of_bits((uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS);
}

/* The power is applied in halves, each of which a double holds. */
FOLD_INLINE double product_total(const Scalar *product) {
    const double beyond = 2000, wanted = product[1].real;
    int exponent = (int)(wanted > beyond ? beyond : wanted < -beyond ? -beyond : wanted);
    return product[0].real * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2);
}

#endif
