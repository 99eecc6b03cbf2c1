/* The routines that clear, merge, load and store banks, and scatter into them. */
#include "device/cpu/tile/bank_steps.h"

FOLD_INLINE void scatter_rows(Fold fold, Bank bank, Grid grid, const void *indices, size_t index_size, size_t bins) {
    _Pragma("GCC unroll 4") for (size_t row = 0; row < grid.rows; row++) {
        size_t bin = (size_t)(index_size == 4 ? ((const int32_t *)indices)[row] : ((const int64_t *)indices)[row]) - 1;
        if (__builtin_expect(bin >= bins, 0)) continue;
        for (size_t column = 0; column < grid.columns; column++)
            add(fold, bank, bin * grid.columns + column, single(fold, grid.at, row * grid.pitch + column, 0));
    }
}

FOLD_INLINE void scatter(Fold fold, Bank bank, Grid grid, const void *indices, size_t index_size, size_t bins) {
    Grid scalars = {grid.at, 1, grid.rows, 1, 1};
    if (grid.columns > 1)
        scatter_rows(fold, bank, grid, indices, index_size, bins);
    else if (index_size == 4)
        scatter_rows(fold, bank, scalars, indices, 4, bins);
    else
        scatter_rows(fold, bank, scalars, indices, 8, bins);
}

static void unpack(Scalar *scalars, size_t count, Component component, const void *bytes) {
#define UNPACK(C, name, kind, T, computed) \
    if (component == C && is_float(C)) \
        EACH (i, count) scalars[i].real = (double)((const T *)bytes)[i]; \
    if (component == C && !is_float(C)) \
        EACH (i, count) scalars[i].whole = (int64_t)((const T *)bytes)[i];
    if (component == BOOL || component == F16) {
        for (size_t i = 0; i < count; i++)
            scalars[i] = scalar_unpack(component, (const char *)bytes + i * component_size(component));
        return;
    }
    COMPONENTS(UNPACK)
}

static void pack(const Scalar *scalars, size_t count, bool real, Component component, void *bytes) {
#define PACK(C, name, kind, T, computed) \
    if (component == C && !real) \
        EACH (i, count) ((T *)bytes)[i] = (T)scalars[i].whole; \
    if (component == C && is_float(C) && real) \
        EACH (i, count) ((T *)bytes)[i] = (T)scalars[i].real;
    if (component == F16) {
        EACH (i, count) ((uint16_t *)bytes)[i] = half_encode(real ? scalars[i].real : (double)scalars[i].whole);
        return;
    }
    COMPONENTS(PACK)
}

FOLD_INLINE void load(Fold fold, Bank bank, size_t count, Component component, const void *bytes) {
    if (fold_wide_field_count(fold) > 1) clear(fold, bank, count);
    unpack(bank.at, count, component, bytes);
}

/* An op that leaves the first field as it is needs no pass, and a sum has one of its own, for speed. */
FOLD_INLINE void store(Fold fold, Bank bank, size_t count, Reduction op, size_t length, Component component, void *to) {
    bool positions = op == REDUCE_ARGMIN || op == REDUCE_ARGMAX;
    if (op == REDUCE_SUM && fold.kind == FOLD_SUM && fold_wide_field_count(fold) > 1)
        EACH (i, count) bank.at[i].real = sum_total(get(fold, bank, i).field);
    else if (fold_multiplies_floats(fold))
        EACH (i, count) bank.at[i].real = product_total(get(fold, bank, i).field);
    else if (positions)
        EACH (i, count) bank.at[i].whole = bank.at[bank.stride + i].whole;
    else if (op == REDUCE_MEAN && fold.component == F32)
        EACH (i, count) bank.at[i].real /= (double)length;
    else if (op == REDUCE_VARIANCE)
        EACH (i, count) bank.at[i].real = reduction_value(REDUCE_VARIANCE, fold, get(fold, bank, i).field, length).real;
    else if (op == REDUCE_MEAN || op == REDUCE_ANY || op == REDUCE_ALL || fold_wide_field_count(fold) > 1)
        for (size_t i = 0; i < count; i++) bank.at[i] = reduction_value(op, fold, get(fold, bank, i).field, length);
    pack(bank.at, count, op == REDUCE_MEAN || (is_float(fold.component) && !positions), component, to);
}

FOLD_INLINE bool same_value(double a, double b) { return (a == b) | ((a != a) & (b != b)); }

#define UPDATE_FLOATS(T, encode, decode) \
    for (size_t i = 0; i < count; i++) { \
        T old = ((T *)to)[i], value = encode(reduction_value(op, fold, get(fold, bank, i).field, 0).real); \
        bool stays = \
            fold.kind == FOLD_LAST ? !get(fold, bank, i).field[1].whole : same_value(decode(value), decode(old)); \
        ((T *)to)[i] = stays ? old : value; \
    }

/* The commonest case, in a form that can be vectorised. */
static void update_sums(const Scalar *sums, size_t count, float *to) {
    EACH (i, count) {
        float old = to[i], value = (float)sums[i].real;
        to[i] = (value == old) | ((value != value) & (old != old)) ? old : value;
    }
}

FOLD_INLINE void update(Fold fold, Bank bank, size_t count, Reduction op, Component component, void *to) {
    if (!is_float(fold.component)) {
        pack(bank.at, count, false, component, to);
    } else if (fold.component == F64) {
        UPDATE_FLOATS(double, (double), (double))
    } else if (component == F32 && fold.kind == FOLD_SUM) {
        update_sums(bank.at, count, to);
    } else if (component == F32) {
        UPDATE_FLOATS(float, (float), (double))
    } else {
        UPDATE_FLOATS(uint16_t, half_encode, half_decode)
    }
}

/* clang-format off */
#define FOR_MERGING(KIND, C) \
    INSTANCE(clear, KIND, C, (Bank bank, size_t count), (bank, count)) \
    INSTANCE(merge, KIND, C, (Bank bank, Bank next, size_t count), (bank, next, count))
#define FOR_AXES(KIND, C) \
    INSTANCE(store, KIND, C, (Bank bank, size_t count, Reduction op, size_t length, Component component, void *to), \
             (bank, count, op, length, component, to))
#define FOR_SCATTERS(KIND, C) \
    INSTANCE(scatter, KIND, C, (Bank bank, Grid grid, const void *indices, size_t index_size, size_t bins), \
             (bank, grid, indices, index_size, bins)) \
    INSTANCE(load, KIND, C, (Bank bank, size_t count, Component component, const void *bytes), \
             (bank, count, component, bytes)) \
    INSTANCE(update, KIND, C, (Bank bank, size_t count, Reduction op, Component component, void *to), \
             (bank, count, op, component, to))

RUNNING_FOLDS(FOR_MERGING) RUNNING_FOLDS(FOR_AXES) RUNNING_FOLDS(FOR_SCATTERS)
OTHER_FOLDS(FOR_MERGING) OTHER_FOLDS(FOR_AXES)
OF_ALL_TYPES(FOR_MERGING, LAST) OF_ALL_TYPES(FOR_SCATTERS, LAST)

#define FIELD(name, KIND, C) .name = name##_##KIND##_##C,
#define MERGING_FIELDS(KIND, C) FIELD(clear, KIND, C) FIELD(merge, KIND, C)
#define SCATTER_FIELDS(KIND, C) FIELD(scatter, KIND, C) FIELD(load, KIND, C) FIELD(update, KIND, C)
#define RUNNING_ROW(KIND, C) [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) FIELD(store, KIND, C) SCATTER_FIELDS(KIND, C)},
#define OTHER_ROW(KIND, C) [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) FIELD(store, KIND, C)},
#define LAST_ROW(KIND, C) [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) SCATTER_FIELDS(KIND, C)},

static const BankRoutines routines[][COMPONENT_COUNT] = {
    RUNNING_FOLDS(RUNNING_ROW) OTHER_FOLDS(OTHER_ROW) OF_ALL_TYPES(LAST_ROW, LAST)
};
/* clang-format on */

const BankRoutines *OF_VARIANT(bank)(Fold fold) { return &routines[fold.kind][fold.component]; }
