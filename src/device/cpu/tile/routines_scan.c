/* The routines that scan. A slab of many columns is scanned a row at a time. A long single column is scanned four
 * values at a time: those are combined within a vector, and then with all that came before. */
#include "device/cpu/tile/bank_steps.h"

enum { WIDE = 8, LONG_RUN = 16, FOUR = 4 };

typedef double Reals __attribute__((vector_size(FOUR * 8)));
typedef int64_t Wholes __attribute__((vector_size(FOUR * 8)));
typedef uint64_t Wrapping __attribute__((vector_size(FOUR * 8)));

/* Four accumulators' first fields. They are passed by address, since a vector this wide may have no registers. */
typedef union {
    Reals real;
    Wholes whole;
} Four;

FOLD_INLINE void combine(Fold fold, Four *into, const Four *earlier) {
    Op op = fold_op(fold);
    if (op == OP_ADD || op == OP_MULTIPLY) {
        Wrapping a = (Wrapping)into->whole, b = (Wrapping)earlier->whole;
        if (is_float(fold.component))
            into->real += earlier->real;
        else
            into->whole = (Wholes)(op == OP_ADD ? a + b : a * b);
        return;
    }
    Wholes stays = op == OP_MIN ? into->whole < earlier->whole : into->whole > earlier->whole;
    if (is_float(fold.component)) {
        stays = op == OP_MIN ? into->real < earlier->real : into->real > earlier->real;
        stays |= earlier->real != earlier->real; /* NOLINT(misc-redundant-expression) */
    }
    into->whole = (into->whole & stays) | (earlier->whole & ~stays);
}

#define PICK(a, b, ...) (&(Four){.whole = SHUFFLE(Wholes, (a).whole, (b).whole, __VA_ARGS__)})

#define MOVE_AS(T, field, loads) \
    do { \
        typedef T Own __attribute__((vector_size(FOUR * sizeof(T)), aligned(1))); \
        if (loads) \
            four->field = (__typeof__(four->field)){((T *)at)[0], ((T *)at)[1], ((T *)at)[2], ((T *)at)[3]}; \
        else \
            *(Own *)at = __builtin_convertvector(four->field, Own); \
    } while (0)

FOLD_INLINE void move(Fold fold, Four *four, void *at, bool loads) {
    switch (fold.component) {
    case I32: MOVE_AS(int32_t, whole, loads); break;
    case U32: MOVE_AS(uint32_t, whole, loads); break;
    case F32: MOVE_AS(float, real, loads); break;
    default: MOVE_AS(int64_t, whole, loads);
    }
}

/* A sum of f64 keeps what its roundings lose, as sum_add_hastily does. */
FOLD_INLINE void add_to_sums(Four *sums, Four *lost, const Four *next) {
    Reals rounded = sums->real + next->real, taken = rounded - sums->real;
    lost->real += (sums->real - (rounded - taken)) + (next->real - taken);
    sums->real = rounded;
}

/* Of a multiple of four values. */
FOLD_INLINE void scan_fours(Fold fold, Accumulator *total, const void *values, size_t count, bool exclusive,
                            void *results) {
    const bool has_lost = fold_wide_field_count(fold) > 1;
    const Four none = {.whole = (Wholes){0} + fold_identity(fold).field[0].whole};
    Four carry = {.whole = (Wholes){0} + total->field[0].whole}, lost = {.whole = (Wholes){0} + total->field[1].whole};
    _Pragma("GCC unroll 2") for (size_t i = 0; i < count; i += FOUR) {
        Four own;
        __builtin_prefetch((const char *)skip(fold, values, i) + PREFETCH_DISTANCE, 0, 2);
        move(fold, &own, (void *)skip(fold, values, i), true);
        combine(fold, &own, PICK(none, own, 0, 4, 2, 6));
        combine(fold, &own, PICK(none, own, 0, 1, 5, 5));
        Four last = *PICK(own, own, 3, 3, 3, 3);
        if (exclusive) own = *PICK(none, own, 0, 4, 5, 6);
        if (has_lost) combine(fold, &own, &lost);
        combine(fold, &own, &carry);
        move(fold, &own, (void *)skip(fold, results, i), false);
        if (has_lost) {
            add_to_sums(&carry, &lost, &last);
        } else {
            combine(fold, &last, &carry);
            carry = last;
        }
    }
    total->field[0].whole = carry.whole[0];
    total->field[1].whole = lost.whole[0];
}

FOLD_INLINE void store_step(Fold fold, void *results, size_t i, const Accumulator *total) {
    Scalar value = total->field[0];
    switch (fold.component) {
    case I32:
    case U32: ((uint32_t *)results)[i] = (uint32_t)value.whole; break;
    case F32: ((float *)results)[i] = (float)value.real; break;
    case F64: ((double *)results)[i] = fold.kind == FOLD_SUM ? sum_total(total->field) : value.real; break;
    default: ((int64_t *)results)[i] = value.whole;
    }
}

/* Whether no sum of f64 could overflow. */
FOLD_INLINE bool is_moderate(Fold fold, const Accumulator *total, const double *values, size_t count) {
    if (fold.kind != FOLD_SUM || fold.component != F64) return true;
    uint64_t doubts = !(fabs(total->field[0].real) < 0x1p1000);
    EACH (i, count) doubts |= !(fabs(values[i]) < 0x1p1000);
    return !doubts;
}

FOLD_INLINE void scan_run(Fold fold, Bank carry, const void *values, size_t count, bool exclusive, void *results) {
    Accumulator total = get(fold, carry, 0);
    size_t done = count >= LONG_RUN && is_moderate(fold, &total, values, count) ? count - count % FOUR : 0;
    if (done) scan_fours(fold, &total, values, done, exclusive, results);
    Scalar fields[2] = {total.field[0], total.field[1]};
    Bank own = {fields, 1};
    for (; done < count; done++) {
        Accumulator next = single(fold, values, done, 0), before = get(fold, own, 0);
        add(fold, own, 0, next);
        Accumulator after = get(fold, own, 0);
        store_step(fold, results, done, exclusive ? &before : &after);
    }
    put(fold, carry, 0, get(fold, own, 0));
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

FOLD_INLINE bool scan_slabs(Fold fold, Bank carry, Grid grid, bool exclusive, Bank steps, void *results) {
    size_t size = grid.rows * grid.columns;
    bool has_runs = results && grid.columns == 1 && !fold_multiplies_floats(fold);
    for (size_t slab = 0; slab < grid.slabs; slab++) {
        Grid own = {skip(fold, grid.at, slab * size), 1, grid.rows, grid.columns, grid.columns};
        Bank own_carry = from(carry, slab * grid.columns), own_steps = from(steps, slab * size);
        if (has_runs)
            scan_run(fold, own_carry, own.at, size, exclusive, (void *)skip(fold, results, slab * size));
        else if (grid.columns >= WIDE)
            scan_rows(fold, own_carry, own, own_steps, exclusive);
        else
            scan_columns(fold, own_carry, own, own_steps, exclusive);
    }
    return has_runs;
}

#define SCAN(KIND, C) \
    static bool scan_##KIND##_##C(Bank carry, Grid grid, bool exclusive, Bank steps, void *results) { \
        const Fold fold = {FOLD_##KIND, C}; \
        return exclusive ? scan_slabs(fold, carry, grid, true, steps, results) \
                         : scan_slabs(fold, carry, grid, false, steps, results); \
    }
#define ROW(KIND, C) [FOLD_##KIND][C] = scan_##KIND##_##C,

RUNNING_FOLDS(SCAN)

ScanRoutine *OF_VARIANT(scan)(Fold fold) {
    static ScanRoutine *const routines[][COMPONENT_COUNT] = {RUNNING_FOLDS(ROW)};
    return routines[fold.kind][fold.component];
}
