/* IEEE's binary16, which not every C compiler has. Both conversions give the bits that x86's own do, NaNs included. */
#ifndef DEW_BASE_HALF_H
#define DEW_BASE_HALF_H

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_QUIET = 0x200, HALF_LEAST_NORMAL = 0x400 };

static inline uint64_t bits_of_double(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double double_of_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline uint32_t bits_of_float(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float float_of_bits(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline float half_decode(uint32_t half) {
    uint32_t magnitude = half & (HALF_SIGN - 1);
    uint32_t bits = (magnitude << 13) + ((127 - 15) << 23);
    if (magnitude < HALF_LEAST_NORMAL) bits = bits_of_float((float)(int32_t)magnitude * 0x1p-24F);
    if (magnitude >= HALF_INFINITY) bits |= bits_of_float(INFINITY);
    if (magnitude > HALF_INFINITY) bits |= HALF_QUIET << 13;
    return float_of_bits(bits | (half & HALF_SIGN) << 16);
}

/* To the nearest, with ties to even. */
static inline uint16_t half_encode(double x) {
    enum { DROPPED = 52 - 10 };
    uint64_t bits = bits_of_double(fabs(x));
    uint64_t rounded = (bits + (1ULL << (DROPPED - 1)) - 1 + (bits >> DROPPED & 1)) >> DROPPED;
    uint64_t half = rounded - ((1023 - 15) << 10);
    /* Adding 2^28 leaves the count of 2^-24 in the low bits. */
    if (fabs(x) < 0x1p-14) half = bits_of_double(fabs(x) + 0x1p28) & (HALF_SIGN - 1);
    if (fabs(x) >= 65520) half = HALF_INFINITY;
    if (x != x) half = HALF_INFINITY | HALF_QUIET | (bits >> DROPPED & (HALF_QUIET - 1));
    return (uint16_t)(half | (bits_of_double(x) >> 48 & HALF_SIGN));
}

#endif
