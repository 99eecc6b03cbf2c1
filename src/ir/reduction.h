/* Reductions. Each op that users name is made of folds, one per component. A device folds parts of the
 * data into accumulators; merging those in order, and finishing the result, is the same for every device. */
#ifndef DEW_IR_REDUCTION_H
#define DEW_IR_REDUCTION_H

#include "ir/fold.h"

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

/* The fold for each component of a result. Where `by_truth` is set, it is given 0 or 1. */
bool reduction_fold(Reduction op, Type type, Fold *fold, bool *by_truth, Status *status);

/* One component of an op's result, from the accumulator of `count` values. */
FOLD_INLINE Scalar reduction_value(Reduction op, Fold fold, const Scalar *fields, size_t count) {
    bool real = is_float(fold.component);
    switch (op) {
    case REDUCE_SUM: return real ? (Scalar){.real = sum_total(fields)} : fields[0];
    case REDUCE_PROD: return real ? (Scalar){.real = product_total(fields)} : fields[0];
    case REDUCE_MEAN:
        return (Scalar){.real = real ? sum_mean(fields, (double)count) : (double)fields[0].whole / (double)count};
    case REDUCE_VARIANCE: {
        double variance = (fields[3].real - fields[2].real * (fields[2].real / (double)count)) / (double)count;
        return (Scalar){.real = variance < 0 ? 0 : variance};
    }
    case REDUCE_ARGMIN:
    case REDUCE_ARGMAX: return fields[1];
    case REDUCE_ANY: return (Scalar){.whole = fields[0].whole != 0};
    case REDUCE_ALL: return (Scalar){.whole = (size_t)fields[0].whole == count};
    default: return fields[0];
    }
}

Type reduction_type(Reduction op, Type type);
static inline bool reduction_needs_elements(Reduction op) { return op >= REDUCE_MIN && op <= REDUCE_ARGMAX; }

/* False where `count` is 0 and the op has no value for no elements. */
bool reduction_finish(Reduction op, Type type, const Accumulator *components, size_t count, Value *result);

#endif
