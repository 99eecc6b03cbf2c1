/* The steps on single accumulators of a bank, of which its routines are made. Each is written once for any fold, and
 * compiled for each. */
#ifndef DEW_DEVICE_CPU_TILE_BANK_STEPS_H
#define DEW_DEVICE_CPU_TILE_BANK_STEPS_H

#include "device/cpu/tile/routines.h"

#define EACH_FIELD(field, fold) \
    _Pragma("GCC unroll 4") for (size_t field = 0; field < fold_wide_field_count(fold); field++)

FOLD_INLINE Bank from(Bank bank, size_t first) { return (Bank){bank.at + first, bank.stride}; }

FOLD_INLINE Accumulator get(Fold fold, Bank bank, size_t i) {
    Accumulator total = {0};
    EACH_FIELD (field, fold) {
        if (is_float(fold_field_component(fold, field)))
            total.field[field].real = bank.at[field * bank.stride + i].real;
        else
            total.field[field].whole = bank.at[field * bank.stride + i].whole;
    }
    return total;
}

FOLD_INLINE void put(Fold fold, Bank bank, size_t i, Accumulator total) {
    EACH_FIELD (field, fold) {
        if (is_float(fold_field_component(fold, field)))
            bank.at[field * bank.stride + i].real = total.field[field].real;
        else
            bank.at[field * bank.stride + i].whole = total.field[field].whole;
    }
}

FOLD_INLINE void add_hastily(Fold fold, Bank bank, size_t i, Accumulator next) {
    Accumulator total = get(fold, bank, i);
    if (fold_sums_floats(fold))
        sum_add_hastily(&total.field[0].real, &total.field[1].real, next.field[0].real, next.field[1].real);
    else
        fold_merge(fold, &total, &next);
    put(fold, bank, i, total);
}

/* No sum of f32 overflows a bank's 64 bits. */
FOLD_INLINE void add(Fold fold, Bank bank, size_t i, Accumulator next) {
    if (fold.component == F32) {
        add_hastily(fold, bank, i, next);
        return;
    }
    Accumulator total = get(fold, bank, i);
    fold_merge(fold, &total, &next);
    put(fold, bank, i, total);
}

FOLD_INLINE Accumulator single(Fold fold, const void *values, size_t i, size_t position) {
    Scalar value;
    switch (fold.component) {
    case I32: value.whole = ((const int32_t *)values)[i]; break;
    case U32: value.whole = ((const uint32_t *)values)[i]; break;
    case F32: value.real = ((const float *)values)[i]; break;
    case F64: value.real = ((const double *)values)[i]; break;
    default: value.whole = ((const int64_t *)values)[i];
    }
    return fold_single(fold, value, position);
}

FOLD_INLINE const void *skip(Fold fold, const void *values, size_t count) {
    return (const char *)values + count * component_size(fold.component);
}

FOLD_INLINE void clear(Fold fold, Bank bank, size_t count) {
    EACH (i, count) put(fold, bank, i, fold_identity(fold));
}

FOLD_INLINE void merge(Fold fold, Bank bank, Bank next, size_t count) {
    EACH (i, count) add(fold, bank, i, get(fold, next, i));
}

/* clang-format off */
#define OF_WIDE_TYPES(X, KIND) X(KIND, I64) X(KIND, F32) X(KIND, F64)
#define OF_ALL_TYPES(X, KIND) X(KIND, I32) X(KIND, U32) OF_WIDE_TYPES(X, KIND)
#define RUNNING_FOLDS(X) OF_WIDE_TYPES(X, SUM) OF_WIDE_TYPES(X, PRODUCT) OF_ALL_TYPES(X, MIN) OF_ALL_TYPES(X, MAX)
#define OTHER_FOLDS(X) OF_ALL_TYPES(X, ARGMIN) OF_ALL_TYPES(X, ARGMAX) X(MOMENTS, F64)
/* clang-format on */

/* A function for one fold, which calls the one for any. */
#define LISTED(...) __VA_ARGS__
#define INSTANCE(name, KIND, C, parameters, arguments) \
    static void name##_##KIND##_##C parameters { name((Fold){FOLD_##KIND, C}, LISTED arguments); }

#endif
