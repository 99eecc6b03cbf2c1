/* The primitive operations: all that a device or a target must supply. Every other built-in is
 * written in terms of these. All work on scalars, and all are defined for every operand. */
#ifndef DEW_LANG_OP_H
#define DEW_LANG_OP_H

/* clang-format off */

/* Functions of floats that C's library has under the same name. */
#define LIBRARY_OPS_1(X) \
    X(SIN, sin) X(COS, cos) X(TAN, tan) X(ASIN, asin) X(ACOS, acos) X(ATAN, atan) X(SINH, sinh) X(COSH, cosh) \
    X(TANH, tanh) X(ASINH, asinh) X(ACOSH, acosh) X(ATANH, atanh) X(EXP, exp) X(EXP2, exp2) X(EXPM1, expm1) \
    X(LOG, log) X(LOG2, log2) X(LOG10, log10) X(LOG1P, log1p) X(CBRT, cbrt) X(ERF, erf) X(ERFC, erfc)
#define LIBRARY_OPS_2(X) X(ATAN2, atan2) X(POW, pow) X(HYPOT, hypot)

#define OP_ENUMERATOR(NAME, name) OP_##NAME,

typedef enum {
    OP_NONE,
    /* Leaves of the scalar IR. */
    OP_CONSTANT,
    OP_UNIFORM, /* the same for every element of a call */
    OP_LOAD,    /* a component of an array's element */
    OP_POSITION, /* the element's, from 1 */
    OP_EXTENT,   /* the length of an axis, of the call or of an indexed array */

    /* A loop is these, in this order, with what it computes before the test and before the first OP_NEXT. */
    OP_LOOP,  /* (first, last): its counter */
    OP_STATE, /* (loop, initial value), one for each state: its value in this round */
    OP_WHILE, /* (loop, condition) */
    OP_NEXT,  /* (the test or the OP_NEXT before, state, value), one for each state; all take effect together */
    OP_END,   /* (loop, the last OP_NEXT) */
    OP_FINAL, /* (end): a state's last value */

    OP_GATHER,     /* (offset): a component of any element of an indexed array */
    OP_OFFSET,     /* (base, index, length): base + clamp(index, 1, length) - 1 */
    OP_COORDINATE, /* (position, stride, length): the position along one axis */

    OP_CONVERT,
    OP_FIT,      /* converts an untyped number, which must be whole and in range */
    OP_FIT_BITS, /* the same, in either the signed or the unsigned range */
    OP_SELECT,

    OP_NEGATE, OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_FLOOR_DIVIDE, OP_REMAINDER,
    OP_MULTIPLY_HIGH, /* the upper half of a product of u32 */
    OP_FMA,           /* a*b + c, rounded once */
    OP_ABS, OP_MIN, OP_MAX, OP_COPYSIGN, OP_FLOOR, OP_CEIL, OP_TRUNC, OP_ROUND, OP_SQRT, OP_RSQRT,
    OP_NOT, OP_AND, OP_OR, OP_XOR, OP_SHIFT_LEFT, OP_SHIFT_RIGHT, /* the first four on bools too */

    /* These give a bool. */
    OP_LESS, OP_LESS_EQUAL, OP_GREATER, OP_GREATER_EQUAL, OP_EQUAL, OP_NOT_EQUAL,

    LIBRARY_OPS_1(OP_ENUMERATOR) LIBRARY_OPS_2(OP_ENUMERATOR) OP_COUNT
} Op;
/* clang-format on */

#define OP_IS_COMPARISON(op) ((op) >= OP_LESS && (op) <= OP_NOT_EQUAL)

#endif
