/* Reductions. Each op that users name is made of folds, one per component. A device folds parts of the
 * data into accumulators; merging those in order, and finishing the result, is the same for every device. */
#ifndef DEW_IR_REDUCTION_H
#define DEW_IR_REDUCTION_H

#include "lang/type.h"

typedef enum {
    REDUCE_SUM,
    REDUCE_PROD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_MEAN,
    REDUCE_VARIANCE,
    REDUCE_ARGMIN,
    REDUCE_ARGMAX,
    REDUCE_ANY,
    REDUCE_ALL,
    REDUCE_COUNT,
    REDUCTION_COUNT
} Reduction;

extern const char *const reduction_names[REDUCTION_COUNT];

/* The fields of each one's accumulator are given beside it. */
typedef enum {
    FOLD_SUM,     /* the sum, and for floats what its roundings have lost */
    FOLD_PRODUCT, /* the product */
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

/* The fold for each component of a result. Where `by_truth` is set, it is given 0 or 1. */
bool reduction_fold(Reduction op, Type type, Fold *fold, bool *by_truth, Status *status);

size_t fold_field_count(Fold fold);
Component fold_field_component(Fold fold, size_t field);
Accumulator fold_identity(Fold fold);
/* The accumulator of one value, at a position from 1. */
Accumulator fold_single(Fold fold, Scalar value, size_t position);
void fold_merge(Fold fold, Accumulator *into, const Accumulator *next);

/* Its case for sums of floats, on their fields. */
static inline void merge_float_sums(Scalar *a, const Scalar *b) {
    double sum = a[0].real + b[0].real, taken = sum - a[0].real;
    a[1].real += (a[0].real - (sum - taken)) + (b[0].real - taken) + b[1].real;
    a[0].real = sum;
}

/* False where `count` is 0 and the op has no value for no elements. */
bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result);

#endif
