/* Folds: what an accumulator holds, and how two are merged. The CPU's routines, its native code and the GPUs' kernels
 * all follow from the table here and from fold_rules.h. All of it is inline, so that a loop over one fold is compiled
 * for that fold alone. */
#ifndef DEW_IR_FOLD_H
#define DEW_IR_FOLD_H

#include "ir/arithmetic.h"
#include "ir/fold_rules.h"
#include "ir/product.h"
#include "lang/op.h"

/* X(KIND, the primitive that combines its values, its fields for integers, and for floats) */
/* clang-format off */
#define FOLDS(X) \
    X(SUM, ADD, 1, 2)          /* the sum; for floats, and what its roundings have lost */ \
    X(PRODUCT, MULTIPLY, 1, 2) /* the product; for floats, as a fraction and a power of two */ \
    X(MIN, MIN, 1, 1)          /* the extreme; for floats, NaN until there is another */ \
    X(MAX, MAX, 1, 1) \
    X(ARGMIN, MIN, 2, 2)       /* the extreme, and its i64 position from 1, or 0 */ \
    X(ARGMAX, MAX, 2, 2) \
    X(LAST, NONE, 2, 2)        /* the latest value, and an i64 that is 0 until there is one */ \
    X(MOMENTS, NONE, 4, 4)     /* in f64: a count, a pivot, and two sums */
/* clang-format on */

#define FOLD_ENUMERATOR(KIND, ...) FOLD_##KIND,
typedef enum { FOLDS(FOLD_ENUMERATOR) } FoldKind;

typedef struct {
    uint8_t kind, component;
} Fold;

typedef struct {
    Scalar field[4];
} Accumulator;

FOLD_INLINE Op fold_op(Fold fold) {
#define FOLD_OP(KIND, OP, ...) OP_##OP,
    static const uint8_t ops[] = {FOLDS(FOLD_OP)};
    return ops[fold.kind];
}

FOLD_INLINE size_t fold_field_count(Fold fold) {
#define FOLD_FIELDS(KIND, OP, of_integers, of_floats) {of_integers, of_floats},
    static const uint8_t counts[][2] = {FOLDS(FOLD_FIELDS)};
    return counts[fold.kind][is_float(fold.component)];
}

FOLD_INLINE bool fold_sums_floats(Fold fold) { return fold.kind == FOLD_SUM && is_float(fold.component); }
FOLD_INLINE bool fold_multiplies_floats(Fold fold) { return fold.kind == FOLD_PRODUCT && is_float(fold.component); }
FOLD_INLINE bool fold_finds_position(Fold fold) { return fold.kind == FOLD_ARGMIN || fold.kind == FOLD_ARGMAX; }
/* Whether it is one value, which its primitive combines. */
FOLD_INLINE bool fold_is_plain(Fold fold) { return fold_field_count(fold) == 1; }

/* How many it needs if all are of 64 bits, in which a sum of f32 loses nothing worth keeping. */
FOLD_INLINE size_t fold_wide_field_count(Fold fold) {
    return fold.kind == FOLD_SUM && fold.component == F32 ? 1 : fold_field_count(fold);
}

FOLD_INLINE Component fold_field_component(Fold fold, size_t field) {
    return field == 1 && (fold_finds_position(fold) || fold.kind == FOLD_LAST) ? I64 : fold.component;
}

FOLD_INLINE Accumulator fold_identity(Fold fold) {
    Accumulator identity = {0};
    Component component = fold.component;
    if (fold.kind == FOLD_PRODUCT) identity.field[0] = is_float(component) ? (Scalar){.real = 1} : (Scalar){.whole = 1};
    if (fold.kind == FOLD_MIN) identity.field[0].whole = component_highest(component);
    if (fold.kind == FOLD_MAX) identity.field[0].whole = component_lowest(component);
    if ((fold.kind == FOLD_MIN || fold.kind == FOLD_MAX) && is_float(component)) identity.field[0].real = NAN;
    return identity;
}

/* The accumulator of one value, at a position from 1. An f32 is small enough to serve as a product's fraction. */
FOLD_INLINE Accumulator fold_single(Fold fold, Scalar value, size_t position) {
    if (fold.kind == FOLD_MOMENTS) return (Accumulator){{{.real = 1}, value}};
    Accumulator single = {{value, {.whole = fold_finds_position(fold) ? (int64_t)position : fold.kind == FOLD_LAST}}};
    if (fold_multiplies_floats(fold) && fold.component == F64) product_set(single.field, value.real, 0);
    return single;
}

/* Combines a value with what has been folded so far, which wins a tie. T is their C type, and is unsigned for a sum or
 * a product of integers. */
#define FOLD_COMBINE(op, T, folded, value) \
    ((op) == OP_ADD        ? (T)((folded) + (value)) \
     : (op) == OP_MULTIPLY ? (T)((folded) * (value)) \
     : (op) == OP_MIN      ? (T)(LESSER_NUMBER(value, folded)) \
                           : (T)(GREATER_NUMBER(value, folded)))

/* Whether `a` is strictly the better extreme. Any number is better than NaN. It has no branches, so that loops of it
 * can be vectorised. */
FOLD_INLINE bool fold_beats(Fold fold, Scalar a, Scalar b) {
    bool least = fold_op(fold) == OP_MIN;
    if (!is_float(fold.component)) return least ? a.whole < b.whole : a.whole > b.whole;
    return (least ? a.real < b.real : a.real > b.real) | ((b.real != b.real) & (a.real == a.real));
}

FOLD_INLINE void fold_replace(Fold fold, Scalar *a, const Scalar *b, bool condition) {
    if (is_float(fold.component))
        a[0].real = condition ? b[0].real : a[0].real;
    else
        a[0].whole = condition ? b[0].whole : a[0].whole;
    a[1].whole = condition ? b[1].whole : a[1].whole;
}

FOLD_INLINE void fold_merge_plain(Fold fold, Scalar *a, Scalar b) {
    Op op = fold_op(fold);
    if (is_float(fold.component))
        a->real = FOLD_COMBINE(op, double, a->real, b.real);
    else if (op == OP_MIN || op == OP_MAX)
        a->whole = op == OP_MIN ? LESSER_NUMBER(b.whole, a->whole) : GREATER_NUMBER(b.whole, a->whole);
    else
        a->whole = (int64_t)FOLD_COMBINE(op, uint64_t, (uint64_t)a->whole, (uint64_t)b.whole);
}

FOLD_INLINE void fold_merge(Fold fold, Accumulator *into, const Accumulator *next) {
    Scalar *a = into->field;
    const Scalar *b = next->field;
    if (fold_is_plain(fold)) {
        fold_merge_plain(fold, a, *b);
        return;
    }
    switch ((FoldKind)fold.kind) {
    case FOLD_MIN:
    case FOLD_MAX: break;
    case FOLD_SUM: sum_add(&a[0].real, &a[1].real, b[0].real, b[1].real); break;
    case FOLD_PRODUCT: product_set(a, a[0].real * b[0].real, a[1].real + b[1].real); break;
    case FOLD_ARGMIN:
    case FOLD_ARGMAX:
        fold_replace(fold, a, b,
                     position_wins(fold_beats(fold, *b, *a), fold_beats(fold, *a, *b), b[1].whole, a[1].whole));
        break;
    case FOLD_LAST: fold_replace(fold, a, b, b[1].whole != 0); break;
    case FOLD_MOMENTS:
        moments_merge(&a[0].real, &a[1].real, &a[2].real, &a[3].real,
                      (double[]){b[0].real, b[1].real, b[2].real, b[3].real});
        break;
    }
}

FOLD_INLINE double sum_total(const Scalar *sum) { return sum[0].real + sum_correction(sum[1].real); }

#endif
