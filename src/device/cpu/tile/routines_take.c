/* The routines that fold along an axis. A few rows are folded to one in the values' own type, where a vector holds the
 * most, and only that row is merged with the bank. If it is in doubt, the rows go to the bank one by one instead.
 *
 * That suits a slab of many columns, so the others are given many. Short slabs are turned to lie side by side. A long
 * one's rows are taken several abreast, and a single column is a run of neighbours. */
#include "device/cpu/tile/bank_steps.h"

enum { WIDE = 32, STRIP = 2048 };
/* A lane of floats adds at most 16 values, as in a whole reduction. */
enum { MOST_ADDED = 16 };
/* A run has as many lanes whatever the size of the vectors, so that it is summed in the same order. */
enum { RUN_BYTES = 256, LONGEST_RUN = MOST_ADDED * RUN_BYTES, SHORT_BYTES = 32 };
/* A slab of fewer values than this is short. */
enum { LONG_SLAB = 96, LONG_RUN = 40, TURNED_BYTES = 8 << 10 };
#define MODERATE 0x1p960

#define T int32_t
#define Whole int32_t
#define Wrapping uint32_t
#define COMPONENT I32
#define NAME(name) name##_I32
#include "device/cpu/tile/take_typed.h"

#define T uint32_t
#define Whole int32_t
#define Wrapping uint32_t
#define COMPONENT U32
#define NAME(name) name##_U32
#include "device/cpu/tile/take_typed.h"

#define T int64_t
#define Whole int64_t
#define Wrapping uint64_t
#define COMPONENT I64
#define NAME(name) name##_I64
#include "device/cpu/tile/take_typed.h"

#define T float
#define Whole int32_t
#define Wrapping uint32_t
#define COMPONENT F32
#define NAME(name) name##_F32
#include "device/cpu/tile/take_typed.h"

#define T double
#define Whole int64_t
#define Wrapping uint64_t
#define COMPONENT F64
#define NAME(name) name##_F64
#include "device/cpu/tile/take_typed.h"

#define BY_TYPE(fold, name, ...) \
    ((fold).component == I32   ? name##_I32(__VA_ARGS__) \
     : (fold).component == U32 ? name##_U32(__VA_ARGS__) \
     : (fold).component == I64 ? name##_I64(__VA_ARGS__) \
     : (fold).component == F32 ? name##_F32(__VA_ARGS__) \
                               : name##_F64(__VA_ARGS__))

/* These take one slab, whose rows are `step` positions apart. */

FOLD_INLINE void take_singly(Fold fold, Bank bank, Grid grid, size_t position, size_t step) {
    for (size_t row = 0; row < grid.rows; row++) {
        const void *values = skip(fold, grid.at, row * grid.pitch);
        EACH (i, grid.columns) add(fold, bank, i, single(fold, values, i, position + row * step));
    }
}

/* Every column has had as many values, and takes its first for its pivot. */
static void take_moments(Bank bank, Grid grid) {
    const double *x = grid.at;
    double *counts = &bank.at->real, *pivots = counts + bank.stride, *sums = pivots + bank.stride,
           *squares = sums + bank.stride;
    if (counts[0] == 0)
        EACH (i, grid.columns) pivots[i] = x[i];
    EACH (i, grid.columns) counts[i] += (double)grid.rows;
    for (size_t row = 0; row < grid.rows; row++, x += grid.pitch) {
        EACH (i, grid.columns) {
            sums[i] += x[i] - pivots[i];
            squares[i] += (x[i] - pivots[i]) * (x[i] - pivots[i]);
        }
    }
}

FOLD_INLINE bool is_moderate(Fold fold, Bank bank, size_t count) {
    uint64_t doubts = 0;
    if (fold.kind == FOLD_SUM && fold.component == F64)
        EACH (i, count) doubts |= !(fabs(bank.at[i].real) < MODERATE);
    return !doubts;
}

/* Of at most STRIP columns. */
FOLD_INLINE void take_group(Fold fold, Bank bank, Grid grid, size_t position, size_t step) {
    _Alignas(VECTOR_BYTES) int64_t row[STRIP], found[STRIP];
    if (!BY_TYPE(fold, fold_columns, fold_op(fold), row, grid) || !is_moderate(fold, bank, grid.columns)) {
        take_singly(fold, bank, grid, position, step);
        return;
    }
    const bool finds_position = fold_finds_position(fold);
    if (finds_position) BY_TYPE(fold, find_rows, found, row, grid);
    EACH (i, grid.columns) {
        uint32_t number = !finds_position                       ? 0
                          : component_size(fold.component) == 4 ? ((const uint32_t *)found)[i]
                                                                : (uint32_t)found[i];
        add_hastily(fold, bank, i, single(fold, row, i, position + (uint64_t)number * (uint32_t)step));
    }
}

FOLD_INLINE void take_wide(Fold fold, Bank bank, Grid grid, size_t group_rows, size_t position, size_t step) {
    for (size_t row = 0; row < grid.rows; row += group_rows)
        for (size_t column = 0; column < grid.columns; column += STRIP) {
            Grid group = {.at = skip(fold, grid.at, row * grid.pitch + column),
                          .rows = size_min(group_rows, grid.rows - row),
                          .columns = size_min(STRIP, grid.columns - column),
                          .pitch = grid.pitch};
            if (fold.kind == FOLD_MOMENTS)
                take_moments(from(bank, column), group);
            else if (fold_multiplies_floats(fold))
                take_singly(fold, from(bank, column), group, 0, 0);
            else
                take_group(fold, from(bank, column), group, position + row * step, step);
        }
}

/* The instance of take_wide for a fold, so that it is compiled only once. */
typedef void WideRoutine(Bank bank, Grid grid, size_t group_rows, size_t position, size_t step);

/* Takes each `abreast` rows, a power of two, as one wide row, and then folds the result in halves. */
FOLD_INLINE void take_abreast(Fold fold, WideRoutine *wide, Bank bank, Grid grid, size_t position) {
    enum { MOST_ABREAST = 2 * WIDE };
    Scalar room[4 * MOST_ABREAST];
    Bank lanes = {room, MOST_ABREAST};
    size_t abreast = 2;
    while (abreast * grid.columns < WIDE) abreast *= 2;
    size_t count = abreast * grid.columns, rows = grid.rows / abreast, done = rows * abreast;
    clear(fold, lanes, count);
    wide(lanes, (Grid){grid.at, 1, rows, count, count}, MOST_ADDED, position, abreast);
    size_t rest = (grid.rows - done) * grid.columns;
    if (rest) wide(lanes, (Grid){skip(fold, grid.at, done * grid.columns), 1, 1, rest, rest}, 1, position + done, 0);
    for (size_t i = grid.columns; fold_finds_position(fold) && i < count; i++)
        room[MOST_ABREAST + i].whole += (int64_t)(i / grid.columns);
    for (size_t half = count / 2; half >= grid.columns; half /= 2) merge(fold, lanes, from(lanes, half), half);
    merge(fold, bank, lanes, grid.columns);
}

/* Only the best run is searched for its extreme's position. */
FOLD_INLINE void take_run(Fold fold, Bank bank, const void *values, size_t count, size_t position) {
    const size_t longest = LONGEST_RUN / component_size(fold.component);
    Accumulator total = get(fold, bank, 0);
    int64_t extreme = 0;
    size_t best = SIZE_MAX;
    for (size_t first = 0; first < count; first += longest) {
        const void *run = skip(fold, values, first);
        size_t length = size_min(longest, count - first);
        int64_t folded = 0;
        bool is_sure = BY_TYPE(fold, fold_run, fold_op(fold), &folded, run, length);
        for (size_t i = 0; i < (is_sure ? 1 : length); i++) {
            Accumulator next = single(fold, is_sure ? (const void *)&folded : run, i, position + first + i);
            fold_merge(fold, &total, &next);
        }
        if (!fold_finds_position(fold) || total.field[1].whole < (int64_t)(position + first)) continue;
        best = is_sure ? first : SIZE_MAX;
        extreme = folded;
    }
    if (best != SIZE_MAX)
        total.field[1].whole +=
            (int64_t)BY_TYPE(fold, find_in_run, &extreme, skip(fold, values, best), size_min(longest, count - best));
    put(fold, bank, 0, total);
}

FOLD_INLINE void take_turned(Fold fold, WideRoutine *wide, Bank bank, Grid grid, size_t position) {
    _Alignas(VECTOR_BYTES) char turned[TURNED_BYTES];
    ptrdiff_t size = (ptrdiff_t)(grid.columns * component_size(fold.component)),
              slab_bytes = (ptrdiff_t)grid.rows * size;
    size_t at_once = (size_t)(TURNED_BYTES / slab_bytes) & -(size_t)8;
    for (size_t first = 0; first < grid.slabs; first += at_once) {
        size_t slabs = size_min(at_once, grid.slabs - first), columns = slabs * grid.columns;
        Plane to = {turned, (ptrdiff_t)slabs * size, size},
              own = {(char *)grid.at + (ptrdiff_t)first * slab_bytes, size, slab_bytes};
        OF_VARIANT(copy)(to, own, grid.rows, slabs, (size_t)size);
        wide(from(bank, first * grid.columns), (Grid){turned, 1, grid.rows, columns, columns}, MOST_ADDED, position, 1);
    }
}
_Static_assert(TURNED_BYTES >= 8 * 8 * LONG_SLAB, "eight short slabs must fit");

FOLD_INLINE void take(Fold fold, WideRoutine *wide, Bank bank, Grid grid, size_t position) {
    size_t size = grid.rows * grid.pitch;
    bool is_narrow = grid.pitch == grid.columns && grid.columns < WIDE;
    bool has_runs = grid.pitch == 1 && fold.kind != FOLD_MOMENTS && !fold_multiplies_floats(fold);
    if (is_narrow && grid.columns < 8 && size < (has_runs ? LONG_RUN : LONG_SLAB)) {
        take_turned(fold, wide, bank, grid, position);
        return;
    }
    for (size_t slab = 0; slab < grid.slabs; slab++) {
        Grid own = {skip(fold, grid.at, slab * size), 1, grid.rows, grid.columns, grid.pitch};
        Bank own_bank = from(bank, slab * grid.columns);
        if (has_runs)
            take_run(fold, own_bank, own.at, own.rows, position);
        else if (is_narrow && size >= LONG_SLAB && (grid.columns < 8 || size >= 8 * (size_t)LONG_SLAB))
            take_abreast(fold, wide, own_bank, own, position);
        else
            wide(own_bank, own, GROUP_ROWS, position, 1);
    }
}

#define TAKE(KIND, C) \
    INSTANCE(take_wide, KIND, C, (Bank bank, Grid grid, size_t group_rows, size_t position, size_t step), \
             (bank, grid, group_rows, position, step)) \
    INSTANCE(take, KIND, C, (Bank bank, Grid grid, size_t position), (take_wide_##KIND##_##C, bank, grid, position))
#define ROW(KIND, C) [FOLD_##KIND][C] = take_##KIND##_##C,

RUNNING_FOLDS(TAKE)
OTHER_FOLDS(TAKE)

TakeRoutine *OF_VARIANT(take)(Fold fold) {
    static TakeRoutine *const routines[][COMPONENT_COUNT] = {RUNNING_FOLDS(ROW) OTHER_FOLDS(ROW)};
    return routines[fold.kind][fold.component];
}
