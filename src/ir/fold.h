/* Folds: what an accumulator holds, and how two are merged. All of it is inline, so that a loop over one fold is
 * compiled for that fold alone. */
#ifndef DEW_IR_FOLD_H
#define DEW_IR_FOLD_H

#include "ir/fold_floats.h"

/* The fields of each one's accumulator are given beside it. */
typedef enum {
    FOLD_SUM,     /* the sum, and for floats what its roundings have lost */
    FOLD_PRODUCT, /* the product; for floats, as a fraction and a power of two */
    FOLD_MIN,     /* the extreme; for floats, NaN until there is another */
    FOLD_MAX,
    FOLD_ARGMIN, /* the extreme, and its i64 position from 1, or 0 */
    FOLD_ARGMAX,
    FOLD_MOMENTS, /* in f64: a count, a pivot from the data, and the sums of (x - pivot) and its square */
} FoldKind;

typedef struct {
    uint8_t kind, component;
} Fold;

typedef struct {
    Scalar field[4];
} Accumulator;

FOLD_INLINE bool fold_sums_floats(Fold fold) { return fold.kind == FOLD_SUM && is_float(fold.component); }
FOLD_INLINE bool fold_multiplies_floats(Fold fold) { return fold.kind == FOLD_PRODUCT && is_float(fold.component); }

FOLD_INLINE size_t fold_field_count(Fold fold) {
    if (fold.kind == FOLD_SUM || fold.kind == FOLD_PRODUCT) return is_float(fold.component) ? 2 : 1;
    return fold.kind == FOLD_MOMENTS ? 4 : fold.kind >= FOLD_ARGMIN ? 2 : 1;
}

/* How many it needs if all are of 64 bits, in which a sum of f32 loses nothing worth keeping. */
FOLD_INLINE size_t fold_wide_field_count(Fold fold) {
    return fold.kind == FOLD_SUM && fold.component == F32 ? 1 : fold_field_count(fold);
}

FOLD_INLINE Component fold_field_component(Fold fold, size_t field) {
    return field == 1 && (fold.kind == FOLD_ARGMIN || fold.kind == FOLD_ARGMAX) ? I64 : fold.component;
}

FOLD_INLINE Accumulator fold_identity(Fold fold) {
    Accumulator identity = {0};
    Component component = fold.component;
    int64_t highest = component == I64 ? INT64_MAX : component == I32 ? INT32_MAX : UINT32_MAX;
    if (fold.kind == FOLD_PRODUCT) identity.field[0] = is_float(component) ? (Scalar){.real = 1} : (Scalar){.whole = 1};
    if (fold.kind == FOLD_MIN) identity.field[0].whole = highest;
    if (fold.kind == FOLD_MAX) identity.field[0].whole = component == U32 ? 0 : -highest - 1;
    if ((fold.kind == FOLD_MIN || fold.kind == FOLD_MAX) && is_float(component)) identity.field[0].real = NAN;
    return identity;
}

/* The accumulator of one value, at a position from 1. An f32 is small enough to serve as a product's fraction. */
FOLD_INLINE Accumulator fold_single(Fold fold, Scalar value, size_t position) {
    if (fold.kind == FOLD_MOMENTS) return (Accumulator){{{.real = 1}, value}};
    Accumulator single = {{value, {.whole = fold.kind >= FOLD_ARGMIN ? (int64_t)position : 0}}};
    if (fold_multiplies_floats(fold) && fold.component == F64) product_set(single.field, value.real, 0);
    return single;
}

/* Whether `a` is strictly the better extreme. Any number is better than NaN. It has no branches, so that loops of it
 * can be vectorised. */
FOLD_INLINE bool fold_beats(Fold fold, Scalar a, Scalar b) {
    bool least = fold.kind == FOLD_MIN || fold.kind == FOLD_ARGMIN;
    if (!is_float(fold.component)) return least ? a.whole < b.whole : a.whole > b.whole;
    return (least ? a.real < b.real : a.real > b.real) | ((b.real != b.real) & (a.real == a.real));
}

FOLD_INLINE void fold_replace(bool real, Scalar *a, Scalar b, bool condition) {
    if (real)
        a->real = condition ? b.real : a->real;
    else
        a->whole = condition ? b.whole : a->whole;
}

FOLD_INLINE void fold_merge_positions(Fold fold, Scalar *a, const Scalar *b) {
    bool earlier = b[1].whole < a[1].whole, better = fold_beats(fold, *b, *a), worse = fold_beats(fold, *a, *b);
    bool wins = (b[1].whole != 0) & ((a[1].whole == 0) | better | (earlier & !worse));
    fold_replace(is_float(fold.component), &a[0], b[0], wins);
    fold_replace(false, &a[1], b[1], wins);
}

FOLD_INLINE void fold_merge_moments(Scalar *a, const Scalar *b) {
    if (b[0].real == 0) return;
    if (a[0].real == 0) a[1] = b[1];
    double count = b[0].real, shift = b[1].real - a[1].real;
    a[0].real += count;
    a[2].real += b[2].real + count * shift;
    a[3].real += b[3].real + shift * (2 * b[2].real + count * shift);
}

FOLD_INLINE void fold_merge(Fold fold, Accumulator *into, const Accumulator *next) {
    Scalar *a = into->field;
    const Scalar *b = next->field;
    bool real = is_float(fold.component);
    switch ((FoldKind)fold.kind) {
    case FOLD_SUM:
        if (real)
            sum_add(a, b);
        else
            a->whole = (int64_t)((uint64_t)a->whole + (uint64_t)b->whole);
        break;
    case FOLD_PRODUCT:
        if (real)
            product_set(a, a[0].real * b[0].real, a[1].real + b[1].real);
        else
            a->whole = (int64_t)((uint64_t)a->whole * (uint64_t)b->whole);
        break;
    case FOLD_MIN:
    case FOLD_MAX: fold_replace(real, a, *b, fold_beats(fold, *b, *a)); break;
    case FOLD_ARGMIN:
    case FOLD_ARGMAX: fold_merge_positions(fold, a, b); break;
    case FOLD_MOMENTS: fold_merge_moments(a, b); break;
    }
}

#endif
