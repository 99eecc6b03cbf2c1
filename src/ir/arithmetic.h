/* What each primitive means, as C expressions of its operands a, b and c. Constant folding, evaluation and
 * the CPU's tiles are all generated from these lists, so they cannot disagree.
 *
 * X(OP, COMPONENT, T, result, expression): the operands are of the C type T, and the result is of the
 * same type (SAME) or a bool (TEST). Bools and narrow integers are held in an int32_t, and an f16 as its bits in a
 * uint32_t. */
#ifndef DEW_IR_ARITHMETIC_H
#define DEW_IR_ARITHMETIC_H

#include <math.h>
#include <stdint.h>

#include "base/half.h"
#include "lang/component.h"

/* Any number wins over NaN, and `b` wins a tie. */
#define LESSER_NUMBER(a, b) ((((a) < (b)) | ((b) != (b))) ? (a) : (b))
#define GREATER_NUMBER(a, b) ((((a) > (b)) | ((b) != (b))) ? (a) : (b))

/* clang-format off */
#define COMPARISONS(X, C, T) \
    X(LESS, C, T, TEST, a < b) \
    X(LESS_EQUAL, C, T, TEST, a <= b) \
    X(GREATER, C, T, TEST, a > b) \
    X(GREATER_EQUAL, C, T, TEST, a >= b) \
    X(EQUAL, C, T, TEST, a == b) \
    X(NOT_EQUAL, C, T, TEST, a != b)

/* `f` is the suffix of C's functions for T, and HALF the largest T below one half. */
#define FLOAT_ARITHMETIC(X, C, T, f, HALF) \
    X(NEGATE, C, T, SAME, -a) \
    X(ADD, C, T, SAME, a + b) \
    X(SUBTRACT, C, T, SAME, a - b) \
    X(MULTIPLY, C, T, SAME, a * b) \
    X(DIVIDE, C, T, SAME, a / b) \
    X(REMAINDER, C, T, SAME, fmod##f(a, b)) \
    X(FMA, C, T, SAME, fma##f(a, b, c)) \
    X(ABS, C, T, SAME, fabs##f(a)) \
    X(MIN, C, T, SAME, LESSER_NUMBER(a, b)) \
    X(MAX, C, T, SAME, GREATER_NUMBER(a, b)) \
    X(COPYSIGN, C, T, SAME, copysign##f(a, b)) \
    X(FLOOR, C, T, SAME, floor##f(a)) \
    X(CEIL, C, T, SAME, ceil##f(a)) \
    X(TRUNC, C, T, SAME, trunc##f(a)) \
    X(ROUND, C, T, SAME, trunc##f(a + copysign##f(HALF, a))) \
    X(SQRT, C, T, SAME, sqrt##f(a)) \
    X(RSQRT, C, T, SAME, 1 / sqrt##f(a)) \
    COMPARISONS(X, C, T)

/* U is T's unsigned twin, in which overflow wraps. */
#define INTEGER_ARITHMETIC(X, C, T, U) \
    X(NEGATE, C, T, SAME, -(U)a) \
    X(ADD, C, T, SAME, (U)a + (U)b) \
    X(SUBTRACT, C, T, SAME, (U)a - (U)b) \
    X(MULTIPLY, C, T, SAME, (U)a * (U)b) \
    X(MIN, C, T, SAME, b < a ? b : a) \
    X(MAX, C, T, SAME, b > a ? b : a) \
    X(NOT, C, T, SAME, ~a) \
    X(AND, C, T, SAME, a & b) \
    X(OR, C, T, SAME, a | b) \
    X(XOR, C, T, SAME, a ^ b) \
    X(SHIFT_LEFT, C, T, SAME, (U)b < 8 * sizeof(T) ? (U)a << b : 0) \
    COMPARISONS(X, C, T)

#define SIGNED_ARITHMETIC(X, C, T, U) \
    INTEGER_ARITHMETIC(X, C, T, U) \
    X(OFFSET, C, T, SAME, a + ((b < 1 ? 1 : b < c ? b : c) - 1)) \
    X(COORDINATE, C, T, SAME, (U)a / (U)b % (U)c) \
    X(INSIDE, C, T, TEST, (U)a - 1 < (U)b) \
    X(ABS, C, T, SAME, a < 0 ? -(U)a : (U)a) \
    X(FLOOR_DIVIDE, C, T, SAME, b == 0 ? 0 : b == -1 ? (T)-(U)a : a / b - (a % b != 0 && (a < 0) != (b < 0))) \
    X(REMAINDER, C, T, SAME, b == 0 || b == -1 ? 0 : a % b) \
    X(SHIFT_RIGHT, C, T, SAME, a >> ((U)b < 8 * sizeof(T) ? b : (T)(8 * sizeof(T) - 1)))

#define ARITHMETIC(X) \
    FLOAT_ARITHMETIC(X, F32, float, f, 0x1.fffffep-2F) \
    FLOAT_ARITHMETIC(X, F64, double, , 0x1.fffffffffffffp-2) \
    SIGNED_ARITHMETIC(X, I32, int32_t, uint32_t) \
    SIGNED_ARITHMETIC(X, I64, int64_t, uint64_t) \
    INTEGER_ARITHMETIC(X, U32, uint32_t, uint32_t) \
    X(MULTIPLY_HIGH, U32, uint32_t, SAME, (uint64_t)a * b >> 32) \
    X(ABS, U32, uint32_t, SAME, a) \
    X(FLOOR_DIVIDE, U32, uint32_t, SAME, b ? a / b : 0) \
    X(REMAINDER, U32, uint32_t, SAME, b ? a % b : 0) \
    X(SHIFT_RIGHT, U32, uint32_t, SAME, b < 32 ? a >> b : 0) \
    X(NOT, BOOL, int32_t, SAME, a ^ 1) \
    X(AND, BOOL, int32_t, SAME, a & b) \
    X(OR, BOOL, int32_t, SAME, a | b) \
    X(XOR, BOOL, int32_t, SAME, a ^ b)

/* X(FROM, its C type, TO, its C type, expression). Floats saturate, with NaN as 0; integers wrap. */
#define CONVERSIONS_OF_ANY(X, C, T) \
    X(C, T, BOOL, int32_t, a != 0) \
    X(C, T, F32, float, a) \
    X(C, T, F64, double, a)

#define CONVERSIONS_OF_INTEGER(X, C, T) \
    CONVERSIONS_OF_ANY(X, C, T) \
    X(C, T, I8, int32_t, (int8_t)a) \
    X(C, T, U8, int32_t, (uint8_t)a) \
    X(C, T, I16, int32_t, (int16_t)a) \
    X(C, T, U16, int32_t, (uint16_t)a) \
    X(C, T, I32, int32_t, a) \
    X(C, T, U32, uint32_t, a) \
    X(C, T, I64, int64_t, a)

#define HELD_TO(T, lowest, highest) a > (lowest) ? (a < (highest) ? a : (T)(highest)) : a == a ? (T)(lowest) : 0

#define CONVERSIONS_OF_FLOAT(X, C, T) \
    CONVERSIONS_OF_ANY(X, C, T) \
    X(C, T, F16, uint32_t, half_encode(a)) \
    X(C, T, I8, int32_t, HELD_TO(T, INT8_MIN, INT8_MAX)) \
    X(C, T, U8, int32_t, HELD_TO(T, 0, UINT8_MAX)) \
    X(C, T, I16, int32_t, HELD_TO(T, INT16_MIN, INT16_MAX)) \
    X(C, T, U16, int32_t, HELD_TO(T, 0, UINT16_MAX)) \
    X(C, T, I32, int32_t, a >= (T)0x1p31 ? INT32_MAX : (int32_t)(a > (T)-0x1p31 ? a : a == a ? (T)-0x1p31 : 0)) \
    X(C, T, U32, uint32_t, a >= (T)0x1p32 ? UINT32_MAX : (uint32_t)(a > 0 ? a : 0)) \
    X(C, T, I64, int64_t, a >= (T)0x1p63 ? INT64_MAX : (int64_t)(a > (T)-0x1p63 ? a : a == a ? (T)-0x1p63 : 0))

#define CONVERSIONS(X) \
    CONVERSIONS_OF_INTEGER(X, I32, int32_t) \
    CONVERSIONS_OF_INTEGER(X, U32, uint32_t) \
    CONVERSIONS_OF_INTEGER(X, I64, int64_t) \
    CONVERSIONS_OF_FLOAT(X, F32, float) \
    CONVERSIONS_OF_FLOAT(X, F64, double) \
    X(F16, uint32_t, F32, float, half_decode(a))
/* clang-format on */

/* The FROM of the rows that convert a type. */
static inline Component conversion_source(Component from) { return is_float(from) ? from : component_computed(from); }

#endif
