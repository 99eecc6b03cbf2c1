/* Products of floats that never overflow or underflow on the way to their result. One is a fraction and a whole power
 * of two, both as doubles. That suits vectorised loops, where a GPU keeps them in the values' own type. */
#ifndef DEW_IR_PRODUCT_H
#define DEW_IR_PRODUCT_H

#include <math.h>

#include "base/half.h"
#include "lang/type.h"

#define FOLD_INLINE static inline __attribute__((always_inline))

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
