/* Reductions. Each op that users name is made of folds, one per component. A device folds parts of the
 * data into accumulators; merging those in order, and finishing the result, is the same for every device. */
#ifndef DEW_IR_REDUCTION_H
#define DEW_IR_REDUCTION_H

#include "ir/fold.h"

/* What an op takes. */
typedef enum { TAKES_SCALARS, TAKES_VECTORS, TAKES_ALL } Takes;

enum {
    NEEDS_ELEMENTS = 1, /* it has no value for none */
    FOLDS_TRUTH = 2,    /* it folds whether each value is other than zero */
    KEEPS_WIDTH = 4,    /* its result is a number of the values' own kind, and no position or count */
    FOR_SCAN = 8,
    FOR_SCATTER = 16,
    FOR_REDUCE = 32,
};
#define FOR_ALL_CALLS (KEEPS_WIDTH | FOR_SCAN | FOR_SCATTER | FOR_REDUCE)

/* X(NAME, name, its fold, what it takes, flags) */
/* clang-format off */
#define REDUCTIONS(X) \
    X(SUM, "sum", SUM, TAKES_ALL, FOR_ALL_CALLS) \
    X(PROD, "prod", PRODUCT, TAKES_SCALARS, KEEPS_WIDTH | FOR_SCAN | FOR_REDUCE) \
    X(MIN, "min", MIN, TAKES_VECTORS, FOR_ALL_CALLS | NEEDS_ELEMENTS) \
    X(MAX, "max", MAX, TAKES_VECTORS, FOR_ALL_CALLS | NEEDS_ELEMENTS) \
    X(MEAN, "mean", SUM, TAKES_ALL, FOR_REDUCE | KEEPS_WIDTH | NEEDS_ELEMENTS) \
    X(VARIANCE, "variance", MOMENTS, TAKES_SCALARS, FOR_REDUCE | KEEPS_WIDTH | NEEDS_ELEMENTS) \
    X(ARGMIN, "argmin", ARGMIN, TAKES_SCALARS, FOR_REDUCE | NEEDS_ELEMENTS) \
    X(ARGMAX, "argmax", ARGMAX, TAKES_SCALARS, FOR_REDUCE | NEEDS_ELEMENTS) \
    X(ANY, "any", SUM, TAKES_SCALARS, FOR_REDUCE | FOLDS_TRUTH) \
    X(ALL, "all", SUM, TAKES_SCALARS, FOR_REDUCE | FOLDS_TRUTH) \
    X(COUNT, "count", SUM, TAKES_SCALARS, FOR_REDUCE | FOLDS_TRUTH) \
    X(SET, "set", LAST, TAKES_ALL, FOR_SCATTER | KEEPS_WIDTH)
/* clang-format on */

#define REDUCTION_ENUMERATOR(NAME, ...) REDUCE_##NAME,
typedef enum { REDUCTIONS(REDUCTION_ENUMERATOR) REDUCTION_COUNT } Reduction;

typedef struct {
    const char *name;
    uint8_t fold, takes, flags;
} ReductionTraits;

extern const ReductionTraits reduction_traits[REDUCTION_COUNT];

static inline const char *reduction_name(Reduction op) { return reduction_traits[op].name; }
static inline bool reduction_is(Reduction op, unsigned flag) { return reduction_traits[op].flags & flag; }

/* The fold for each component of a result. */
bool reduction_fold(Reduction op, Type type, Fold *fold, Status *status);

/* One component of an op's result, from the accumulator of `count` values. */
FOLD_INLINE Scalar reduction_value(Reduction op, Fold fold, const Scalar *fields, size_t count) {
    bool real = is_float(fold.component);
    switch (op) {
    case REDUCE_SUM: return real ? (Scalar){.real = sum_total(fields)} : fields[0];
    case REDUCE_PROD: return real ? (Scalar){.real = product_total(fields)} : fields[0];
    case REDUCE_MEAN:
        return (Scalar){.real = real ? sum_mean(fields[0].real, fields[1].real, (double)count)
                                     : (double)fields[0].whole / (double)count};
    case REDUCE_VARIANCE: return (Scalar){.real = moments_variance((double)count, fields[2].real, fields[3].real)};
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX: return fields[1];
    case REDUCE_ANY: return (Scalar){.whole = fields[0].whole != 0};
    case REDUCE_ALL: return (Scalar){.whole = (size_t)fields[0].whole == count};
    default: return fields[0];
    }
}

Type reduction_type(Reduction op, Type type);
/* What an exclusive scan of values of this type starts from. */
Scalar reduction_start(Reduction op, Component component);

/* False where `count` is 0 and the op has no value for no elements. */
bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result);

#endif
