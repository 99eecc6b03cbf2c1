/* The routines on banks. Each is written once for any fold, and compiled for each. */
#include <string.h>

#include "device/cpu/tile/routines.h"

/* Short rows are folded several abreast, in up to MOST_ABREAST accumulators. Rows of fewer than NARROW columns are not
 * worth a vectorised loop of their own. */
enum { NARROW = 8, MOST_ABREAST = 64 };
/* As in a whole reduction, a few floats are added in their own type before they reach an accumulator, which loses
 * little. Neighbours are added in runs, of 16 to a lane. */
enum { RUN_LANES = 8, LONGEST_RUN = 16 * RUN_LANES };

#ifdef __clang__
#define EACH(i, count) _Pragma("clang loop vectorize(assume_safety)") for (size_t i = 0; i < (count); i++)
#else
#define EACH(i, count) _Pragma("GCC ivdep") for (size_t i = 0; i < (count); i++)
#endif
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

FOLD_INLINE void merge_hastily(Fold fold, Bank bank, Bank next, size_t count) {
    EACH (i, count) add_hastily(fold, bank, i, get(fold, next, i));
}

#define SUM_OF_RUN(name, T) \
    FOLD_INLINE double name(const T *x, size_t count) { \
        T __attribute__((vector_size(RUN_LANES / 2 * sizeof(T)))) low = {0}, high = {0}, next; \
        double rest = 0; \
        for (; count >= RUN_LANES; count -= RUN_LANES, x += RUN_LANES) { \
            memcpy(&next, x, sizeof next); \
            low += next; \
            memcpy(&next, x + RUN_LANES / 2, sizeof next); \
            high += next; \
        } \
        low += high; \
        while (count--) rest += *x++; \
        return rest + ((low[0] + low[2]) + (low[1] + low[3])); \
    }
SUM_OF_RUN(sum_of_floats, float)
SUM_OF_RUN(sum_of_doubles, double)

/* Of slabs of one column. */
FOLD_INLINE void take_runs(Fold fold, Bank bank, Grid grid) {
    for (size_t slab = 0; slab < grid.slabs; slab++)
        for (size_t row = 0; row < grid.rows; row += LONGEST_RUN) {
            const void *run = skip(fold, grid.at, slab * grid.rows + row);
            size_t count = size_min(LONGEST_RUN, grid.rows - row);
            double sum = fold.component == F32 ? sum_of_floats(run, count) : sum_of_doubles(run, count);
            add_hastily(fold, bank, slab, fold_single(fold, (Scalar){.real = sum}, 0));
        }
}

FOLD_INLINE Accumulator sum_of_four(Fold fold, const void *values, size_t i, size_t stride) {
#define FOUR(x) (((x)[i] + (x)[i + stride]) + ((x)[i + 2 * stride] + (x)[i + 3 * stride]))
    double sum = fold.component == F32 ? FOUR((const float *)values) : FOUR((const double *)values);
    return fold_single(fold, (Scalar){.real = sum}, 0);
}

/* Of one slab, whose rows are `step` positions apart. */
FOLD_INLINE void take_rows(Fold fold, Bank bank, Grid grid, size_t position, size_t step) {
    size_t quarter = fold_sums_floats(fold) ? grid.rows / 4 : 0; /* so that each of the four is read straight through */
    for (size_t row = 0; row < quarter; row++) {
        const void *values = skip(fold, grid.at, row * grid.pitch);
        EACH (i, grid.columns) add_hastily(fold, bank, i, sum_of_four(fold, values, i, quarter * grid.pitch));
    }
    for (size_t row = 4 * quarter; row < grid.rows; row++) {
        const void *values = skip(fold, grid.at, row * grid.pitch);
        EACH (i, grid.columns) add_hastily(fold, bank, i, single(fold, values, i, position + row * step));
    }
}

/* Takes each `abreast` rows of a slab, a power of two, as one wide row, and then folds the result in halves. */
FOLD_INLINE void take_abreast(Fold fold, Bank bank, Grid grid, size_t abreast, size_t position) {
    Scalar room[4 * MOST_ABREAST];
    Bank wide = {room, MOST_ABREAST};
    size_t count = abreast * grid.columns;
    for (size_t slab = 0; slab < grid.slabs; slab++) {
        const void *values = skip(fold, grid.at, slab * grid.rows * grid.columns);
        clear(fold, wide, count);
        take_rows(fold, wide, (Grid){values, 1, grid.rows / abreast, count, count}, position, abreast);
        for (size_t i = 0; fold_finds_position(fold) && i < count; i++)
            room[MOST_ABREAST + i].whole += (int64_t)(i / grid.columns);
        for (size_t half = count / 2; half >= grid.columns; half /= 2)
            merge_hastily(fold, wide, from(wide, half), half);
        merge_hastily(fold, from(bank, slab * grid.columns), wide, grid.columns);
    }
}

FOLD_INLINE void take(Fold fold, Bank bank, Grid grid, size_t position) {
    size_t columns = grid.columns, slab_size = grid.rows * grid.pitch, abreast = 1;
    while (grid.pitch == columns && 2 * abreast * columns <= MOST_ABREAST && 8 * abreast <= grid.rows) abreast *= 2;
    if (abreast * columns < NARROW) abreast = 1;
    if (fold_sums_floats(fold) && grid.pitch == 1) {
        take_runs(fold, bank, grid);
        return;
    }
    if (abreast > 1) take_abreast(fold, bank, grid, abreast, position);
    size_t first = abreast > 1 ? grid.rows - grid.rows % abreast : 0;
    for (size_t slab = 0; columns >= NARROW && slab < grid.slabs; slab++) {
        Grid rest = {skip(fold, grid.at, slab * slab_size + first * grid.pitch), 1, grid.rows - first, columns,
                     grid.pitch};
        take_rows(fold, from(bank, slab * columns), rest, position + first, 1);
    }
    /* The slabs are then all that does not wait for the addition before. */
    for (size_t row = first; columns < NARROW && row < grid.rows; row++)
        for (size_t column = 0, i = row * grid.pitch; column < columns; column++, i++)
            for (size_t slab = 0; slab < grid.slabs; slab++)
                add_hastily(fold, bank, slab * columns + column,
                            single(fold, grid.at, slab * slab_size + i, position + row));
}

FOLD_INLINE bool is_in_doubt(Fold fold, Bank bank, size_t count) {
    uint64_t doubts = 0;
    if (fold_sums_floats(fold))
        EACH (i, count) doubts |= is_finite(bank.at[i].real) ? 0 : 1;
    return doubts;
}

FOLD_INLINE void take_singly(Fold fold, Bank bank, Grid grid, size_t position) {
    for (size_t slab = 0; slab < grid.slabs; slab++)
        for (size_t row = 0; row < grid.rows; row++) {
            const void *values = skip(fold, grid.at, (slab * grid.rows + row) * grid.pitch);
            EACH (i, grid.columns) add(fold, bank, slab * grid.columns + i, single(fold, values, i, position + row));
        }
}

/* A bank of one stays in registers of its fields' own kind, where an Accumulator would move between kinds. */
FOLD_INLINE void scan_columns(Fold fold, Bank carry, Grid grid, Bank steps, bool exclusive) {
    Scalar fields[4];
    Bank total = {fields, 1};
    for (size_t column = 0; column < grid.columns; column++) {
        put(fold, total, 0, get(fold, carry, column));
        for (size_t i = column; i < grid.rows * grid.columns; i += grid.columns) {
            if (exclusive) put(fold, steps, i, get(fold, total, 0));
            add(fold, total, 0, single(fold, grid.at, i, 0));
            if (!exclusive) put(fold, steps, i, get(fold, total, 0));
        }
        put(fold, carry, column, get(fold, total, 0));
    }
}

FOLD_INLINE void scan_rows(Fold fold, Bank carry, Grid grid, Bank steps, bool exclusive) {
    for (size_t row = 0; row < grid.rows; row++, steps = from(steps, grid.columns)) {
        const void *values = skip(fold, grid.at, row * grid.columns);
        if (exclusive)
            EACH (i, grid.columns) put(fold, steps, i, get(fold, carry, i));
        EACH (i, grid.columns) add(fold, carry, i, single(fold, values, i, 0));
        if (!exclusive)
            EACH (i, grid.columns) put(fold, steps, i, get(fold, carry, i));
    }
}

FOLD_INLINE void scan(Fold fold, Bank carry, Grid grid, Bank steps, bool exclusive) {
    size_t size = grid.rows * grid.columns;
    for (size_t slab = 0; slab < grid.slabs; slab++) {
        Grid own = {skip(fold, grid.at, slab * size), 1, grid.rows, grid.columns, grid.columns};
        Bank own_carry = from(carry, slab * grid.columns), own_steps = from(steps, slab * size);
        if (grid.columns >= NARROW)
            scan_rows(fold, own_carry, own, own_steps, exclusive);
        else if (exclusive)
            scan_columns(fold, own_carry, own, own_steps, true);
        else
            scan_columns(fold, own_carry, own, own_steps, false);
    }
}

FOLD_INLINE void scatter_rows(Fold fold, Bank bank, Grid grid, const int64_t *indices, size_t bins) {
    for (size_t row = 0; row < grid.rows; row++) {
        size_t bin = (size_t)indices[row] - 1;
        for (size_t column = 0, i = bin * grid.columns; bin < bins && column < grid.columns; column++, i++)
            add(fold, bank, i, single(fold, grid.at, row * grid.columns + column, 0));
    }
}

FOLD_INLINE void scatter(Fold fold, Bank bank, Grid grid, const int64_t *indices, size_t bins) {
    if (grid.columns == 1)
        scatter_rows(fold, bank, (Grid){grid.at, 1, grid.rows, 1, 1}, indices, bins);
    else
        scatter_rows(fold, bank, grid, indices, bins);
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
    clear(fold, bank, count);
    unpack(bank.at, count, component, bytes);
}

/* An op that leaves the first field as it is needs no pass, and a sum has one of its own, for speed. */
FOLD_INLINE void store(Fold fold, Bank bank, size_t count, Reduction op, size_t length, Component component, void *to) {
    bool positions = op == REDUCE_ARGMIN || op == REDUCE_ARGMAX;
    if (op == REDUCE_SUM && fold.kind == FOLD_SUM && fold_wide_field_count(fold) > 1)
        EACH (i, count) bank.at[i].real = sum_total(get(fold, bank, i).field);
    else if (fold_multiplies_floats(fold))
        EACH (i, count) bank.at[i].real = product_total(get(fold, bank, i).field);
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

FOLD_INLINE void update(Fold fold, Bank bank, size_t count, Reduction op, Component component, void *to) {
    if (!is_float(fold.component)) {
        pack(bank.at, count, false, component, to);
    } else if (fold.component == F64) {
        UPDATE_FLOATS(double, (double), (double))
    } else if (component == F32) {
        UPDATE_FLOATS(float, (float), (double))
    } else {
        UPDATE_FLOATS(uint16_t, half_encode, half_decode)
    }
}

/* clang-format off */
#define OF_WIDE_TYPES(X, KIND) X(KIND, I64) X(KIND, F32) X(KIND, F64)
#define OF_ALL_TYPES(X, KIND) X(KIND, I32) X(KIND, U32) OF_WIDE_TYPES(X, KIND)
#define RUNNING_FOLDS(X) OF_WIDE_TYPES(X, SUM) OF_WIDE_TYPES(X, PRODUCT) OF_ALL_TYPES(X, MIN) OF_ALL_TYPES(X, MAX)
#define OTHER_FOLDS(X) OF_ALL_TYPES(X, ARGMIN) OF_ALL_TYPES(X, ARGMAX) X(MOMENTS, F64)

#define LISTED(...) __VA_ARGS__
#define INSTANCE(name, KIND, C, parameters, arguments) \
    static void name##_##KIND##_##C parameters { name((Fold){FOLD_##KIND, C}, LISTED arguments); }
#define FOR_MERGING(KIND, C) \
    INSTANCE(clear, KIND, C, (Bank bank, size_t count), (bank, count)) \
    INSTANCE(merge, KIND, C, (Bank bank, Bank next, size_t count), (bank, next, count))
#define FOR_AXES(KIND, C) \
    INSTANCE(take, KIND, C, (Bank bank, Grid grid, size_t position), (bank, grid, position)) \
    INSTANCE(take_singly, KIND, C, (Bank bank, Grid grid, size_t position), (bank, grid, position)) \
    static bool is_in_doubt_##KIND##_##C(Bank bank, size_t count) { \
        return is_in_doubt((Fold){FOLD_##KIND, C}, bank, count); \
    } \
    INSTANCE(store, KIND, C, (Bank bank, size_t count, Reduction op, size_t length, Component component, void *to), \
             (bank, count, op, length, component, to))
#define FOR_SCANS(KIND, C) \
    INSTANCE(scan, KIND, C, (Bank carry, Grid grid, Bank steps, bool exclusive), (carry, grid, steps, exclusive))
#define FOR_SCATTERS(KIND, C) \
    INSTANCE(scatter, KIND, C, (Bank bank, Grid grid, const int64_t *indices, size_t bins), (bank, grid, indices, bins)) \
    INSTANCE(load, KIND, C, (Bank bank, size_t count, Component component, const void *bytes), \
             (bank, count, component, bytes)) \
    INSTANCE(update, KIND, C, (Bank bank, size_t count, Reduction op, Component component, void *to), \
             (bank, count, op, component, to))

RUNNING_FOLDS(FOR_MERGING) RUNNING_FOLDS(FOR_AXES) RUNNING_FOLDS(FOR_SCANS) RUNNING_FOLDS(FOR_SCATTERS)
OTHER_FOLDS(FOR_MERGING) OTHER_FOLDS(FOR_AXES)
OF_ALL_TYPES(FOR_MERGING, LAST) OF_ALL_TYPES(FOR_SCATTERS, LAST)

#define FIELD(name, KIND, C) .name = name##_##KIND##_##C,
#define MERGING_FIELDS(KIND, C) FIELD(clear, KIND, C) FIELD(merge, KIND, C)
#define AXIS_FIELDS(KIND, C) FIELD(take, KIND, C) FIELD(is_in_doubt, KIND, C) FIELD(take_singly, KIND, C) FIELD(store, KIND, C)
#define SCATTER_FIELDS(KIND, C) FIELD(scatter, KIND, C) FIELD(load, KIND, C) FIELD(update, KIND, C)
#define RUNNING_ROW(KIND, C) \
    [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) AXIS_FIELDS(KIND, C) FIELD(scan, KIND, C) SCATTER_FIELDS(KIND, C)},
#define OTHER_ROW(KIND, C) [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) AXIS_FIELDS(KIND, C)},
#define LAST_ROW(KIND, C) [FOLD_##KIND][C] = {MERGING_FIELDS(KIND, C) SCATTER_FIELDS(KIND, C)},
    /* clang-format on */

    const BankRoutines *OF_VARIANT(bank)(Fold fold) {
    static const BankRoutines routines[][COMPONENT_COUNT] = {RUNNING_FOLDS(RUNNING_ROW) OTHER_FOLDS(OTHER_ROW)
                                                                 OF_ALL_TYPES(LAST_ROW, LAST)};
    return &routines[fold.kind][fold.component];
}
