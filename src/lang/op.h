/* The primitive operations: all that a device or a target must supply. Every other built-in is written in terms of
 * these. All work on scalars, and all are defined for every operand.
 *
 * Each is a row X(OP, name, operands) in the list of its class. The order of the enumerators means nothing. A switch
 * over them has no default, so that the compiler names each one that lacks a new row; OP_CASE gives it the labels of a
 * whole class. */
#ifndef DEW_LANG_OP_H
#define DEW_LANG_OP_H

#include <stdint.h>

/* clang-format off */
#define LEAF_OPS(X) \
    X(CONSTANT, constant, 0) \
    X(UNIFORM, uniform, 0)   /* the same for every element of a call */ \
    X(POSITION, position, 0) /* the element's, from 0, in the order in which the launch visits them */ \
    X(EXTENT, extent, 0)     /* the length of an axis */ \
    X(STRIDE, stride, 0)     /* the offset between neighbours along one */

/* A loop is these, in this order, with what it computes before the test and before the first OP_NEXT. */
#define LOOP_OPS(X) \
    X(LOOP, loop, 2)   /* (first, last): its counter */ \
    X(STATE, state, 2) /* (loop, initial value), one for each state: its value in this round */ \
    X(WHILE, while, 2) /* (loop, condition) */ \
    X(NEXT, next, 3)   /* (the test or the OP_NEXT before, state, value), for each state; all take effect together */ \
    X(END, end, 2)     /* (loop, the last OP_NEXT) */ \
    X(FINAL, final, 1) /* (end): a state's last value */

/* A branch is these, with its arm between them. The arm is skipped if no lane takes it, so only the merges use it. */
#define BRANCH_OPS(X) \
    X(WHEN, when, 1)   /* (condition) */ \
    X(MERGE, merge, 3) /* (when, the arm's value, the value where the condition is false), for each result */

#define MEMORY_OPS(X) \
    X(LOAD, load, 1)   /* (offset): a component of an array's element */ \
    X(STORE, store, 2) /* (offset, value). Stores are a kernel's results, and come after all its loads */

/* (token, place, value): adds the value to a scatter's one sink, at a flat index from 1, or nowhere for 0. It gives its
 * token, a zero, which the next takes: that keeps each in its loop, and from being shared or dropped. */
#define DEPOSIT_OPS(X) X(DEPOSIT, deposit, 3)

#define CONVERSION_OPS(X) \
    X(CONVERT, convert, 1) \
    X(FIT, fit, 1)           /* converts an untyped number, which must be whole and in range */ \
    X(FIT_BITS, fit_bits, 1) /* the same, in either the signed or the unsigned range */

#define BITS_OPS(X) X(REINTERPRET, reinterpret, 1) /* f32 as u32 or f64 as i64, or back */

#define CHOICE_OPS(X) X(SELECT, select, 3)

/* Those that C, and the vector types of most targets, write as operators. */
#define OPERATOR_OPS(X) X(NEGATE, negate, 1) X(ADD, add, 2) X(SUBTRACT, subtract, 2) X(MULTIPLY, multiply, 2) \
    X(DIVIDE, divide, 2)

#define ARITHMETIC_OPS(X) \
    X(OFFSET, offset, 3)               /* (base, index, length): base + clamp(index, 1, length) - 1 */ \
    X(COORDINATE, coordinate, 3)       /* (position, stride, length): the position along one axis, from 0 */ \
    X(MULTIPLY_HIGH, multiply_high, 2) /* the upper half of a product of u32 */ \
    X(FMA, fma, 3)                     /* a*b + c, rounded once */ \
    X(FLOOR_DIVIDE, floor_divide, 2) X(REMAINDER, remainder, 2) X(ABS, abs, 1) X(MIN, min, 2) X(MAX, max, 2) \
    X(COPYSIGN, copysign, 2) X(FLOOR, floor, 1) X(CEIL, ceil, 1) X(TRUNC, trunc, 1) X(ROUND, round, 1) \
    X(SQRT, sqrt, 1) X(RSQRT, rsqrt, 1)

/* On integers or bools. */
#define LOGIC_OPS(X) X(NOT, not, 1) X(AND, and, 2) X(OR, or, 2) X(XOR, xor, 2)
#define SHIFT_OPS(X) X(SHIFT_LEFT, shift_left, 2) X(SHIFT_RIGHT, shift_right, 2)

/* These give a bool. */
#define COMPARISON_OPS(X) X(LESS, less, 2) X(LESS_EQUAL, less_equal, 2) X(GREATER, greater, 2) \
    X(GREATER_EQUAL, greater_equal, 2) X(EQUAL, equal, 2) X(NOT_EQUAL, not_equal, 2) \
    X(INSIDE, inside, 2) /* (index, length): whether the index is from 1 to the length */

/* Functions of floats that C's library has under the same name. Their rows leave the operands to the list. */
#define LIBRARY_OPS_1(X) \
    X(SIN, sin) X(COS, cos) X(TAN, tan) X(ASIN, asin) X(ACOS, acos) X(ATAN, atan) X(SINH, sinh) X(COSH, cosh) \
    X(TANH, tanh) X(ASINH, asinh) X(ACOSH, acosh) X(ATANH, atanh) X(EXP, exp) X(EXP2, exp2) X(EXPM1, expm1) \
    X(LOG, log) X(LOG2, log2) X(LOG10, log10) X(LOG1P, log1p) X(CBRT, cbrt) X(ERF, erf) X(ERFC, erfc)
#define LIBRARY_OPS_2(X) X(ATAN2, atan2) X(POW, pow) X(HYPOT, hypot)
#define LIBRARY_OPS(X) LIBRARY_OPS_1(X) LIBRARY_OPS_2(X)

#define OP_ENUMERATOR(OP, ...) OP_##OP,
#define OP_CASE(OP, ...) case OP_##OP:

#define ALL_OPS(X) \
    LEAF_OPS(X) LOOP_OPS(X) BRANCH_OPS(X) MEMORY_OPS(X) DEPOSIT_OPS(X) CONVERSION_OPS(X) BITS_OPS(X) \
    CHOICE_OPS(X) OPERATOR_OPS(X) ARITHMETIC_OPS(X) LOGIC_OPS(X) SHIFT_OPS(X) COMPARISON_OPS(X) LIBRARY_OPS(X)

typedef enum { OP_NONE, ALL_OPS(OP_ENUMERATOR) } Op;

#define OP_ONE_MORE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { OP_COUNT = 1 ALL_OPS(OP_ONE_MORE) };
/* clang-format on */

typedef enum {
    OPS_NONE,
    OPS_LEAF,
    OPS_LOOP,
    OPS_BRANCH,
    OPS_MEMORY,
    OPS_DEPOSIT,
    OPS_CONVERSION,
    OPS_BITS,
    OPS_CHOICE,
    OPS_OPERATOR,
    OPS_ARITHMETIC,
    OPS_LOGIC,
    OPS_SHIFT,
    OPS_COMPARISON,
    OPS_LIBRARY,
} OpClass;

typedef struct {
    const char *name;
    uint8_t class, operands;
    uint8_t cost; /* on the CPU, in additions. It says what is worth a thread, or a branch */
} OpTraits;

extern const OpTraits op_traits[OP_COUNT];

static inline OpClass op_class(Op op) { return op_traits[op].class; }

#endif
