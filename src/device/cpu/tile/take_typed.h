/* The part of routines_take.c that works in the values' own type. That includes it once for each, with T, COMPONENT and
 * NAME defined, and Whole and Wrapping as the integers of the same size. */

#define LANES (VECTOR_BYTES / sizeof(T))
#define FEW (SHORT_BYTES / sizeof(T))
#define Vector NAME(Vector)
#define Short NAME(Short)
typedef T Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
typedef T Short __attribute__((vector_size(SHORT_BYTES), aligned(1)));

/* A NaN is skipped by the comparison, and an extreme that is still infinite is in doubt. */
FOLD_INLINE T NAME(start)(Op op) {
    if (op == OP_ADD || op == OP_MULTIPLY) return (T)(op == OP_MULTIPLY);
    if (is_float(COMPONENT)) return (T)(op == OP_MIN ? INFINITY : -INFINITY);
    return (T)(op == OP_MIN ? component_highest(COMPONENT) : component_lowest(COMPONENT));
}

FOLD_INLINE T NAME(combine)(Op op, T folded, T value) {
    if (op == OP_MIN) return value < folded ? value : folded;
    if (op == OP_MAX) return value > folded ? value : folded;
    if (is_float(COMPONENT)) return folded + value;
    return (T)(op == OP_ADD ? (uint64_t)folded + (uint64_t)value : (uint64_t)folded * (uint64_t)value);
}

/* A sum is in doubt long before it overflows, so that no accumulator does. */
FOLD_INLINE bool NAME(is_sure)(Op op, T folded) {
    if (!is_float(COMPONENT)) return true;
    const T most = (T)(component_size(COMPONENT) == 4 ? INFINITY : MODERATE);
    return op == OP_ADD ? (folded < most) & (folded > -most) : folded != NAME(start)(op);
}

/* The same for vectors of the type V. They go by address, since one this wide may have no register. */
#define VECTOR_STEPS(V, combine_all, fold_strip) \
    FOLD_INLINE void combine_all(Op op, V *folded, const V *value) { \
        V both = *folded; \
        _Pragma("GCC unroll 1") for (size_t i = 0; i < sizeof(V) / sizeof(T); i++)((T *)&both)[i] = \
            NAME(combine)(op, ((T *)&both)[i], ((const T *)value)[i]); \
        *folded = both; \
    } \
    /* Unrolled, its loads would each see a stride too long to be fetched ahead for. */ \
    FOLD_INLINE void fold_strip(Op op, V *lanes, size_t vectors, const T *x, size_t rows, size_t pitch) { \
        _Pragma("GCC unroll 1") for (; rows--; x += pitch) UNROLLED (i, vectors) \
            combine_all(op, &lanes[i], (const V *)x + i); \
    }
VECTOR_STEPS(Vector, NAME(combine_vectors), NAME(fold_vectors))
VECTOR_STEPS(Short, NAME(combine_shorts), NAME(fold_shorts))

/* The last strip overlaps the one before, and starts from what that did. */
#define FOLD_STRIPS(V, fold_strip, vectors) \
    do { \
        const size_t width = (vectors) * sizeof(V) / sizeof(T), last = grid.columns - width; \
        V lanes[vectors], last_lanes[vectors]; \
        UNROLLED (i, vectors) last_lanes[i] = ((V *)(to + last))[i]; \
        for (size_t column = 0; column < last; column += width) { \
            UNROLLED (i, vectors) lanes[i] = ((V *)(to + column))[i]; \
            fold_strip(op, lanes, vectors, x + column, grid.rows, grid.pitch); \
            UNROLLED (i, vectors) ((V *)(to + column))[i] = lanes[i]; \
        } \
        fold_strip(op, last_lanes, vectors, x + last, grid.rows, grid.pitch); \
        UNROLLED (i, vectors) ((V *)(to + last))[i] = last_lanes[i]; \
    } while (0)

FOLD_INLINE void NAME(fold_rows_into)(Op op, T *to, Grid grid) {
    const T *x = grid.at;
    if (grid.columns >= 4 * LANES) {
        FOLD_STRIPS(Vector, NAME(fold_vectors), 4);
    } else if (grid.columns >= FEW) {
        FOLD_STRIPS(Short, NAME(fold_shorts), 1);
    } else {
        for (size_t row = 0; row < grid.rows; row++, x += grid.pitch)
            for (size_t i = 0; i < grid.columns && i < FEW; i++) to[i] = NAME(combine)(op, to[i], x[i]);
    }
}

/* Folds the rows of one slab to one. Gives whether all of that is sure. Memory streams best two long rows at a time. */
FOLD_INLINE bool NAME(fold_columns)(Op op, void *row, Grid grid) {
    T *to = row;
    size_t at_once = grid.columns * sizeof(T) > LONGEST_RUN / 4 ? 2 : grid.rows;
    EACH (i, grid.columns) to[i] = NAME(start)(op);
    for (size_t done = 0; done < grid.rows; done += at_once) {
        Grid some = {(const T *)grid.at + done * grid.pitch, 1, size_min(at_once, grid.rows - done), grid.columns,
                     grid.pitch};
        NAME(fold_rows_into)(op, to, some);
    }
    Whole doubts = 0;
    EACH (i, grid.columns) doubts |= !NAME(is_sure)(op, to[i]);
    return !doubts;
}

/* For each column, the first row that has what they have been folded to. */
FOLD_INLINE void NAME(find_rows)(void *numbers, const void *row, Grid grid) {
    Whole *found = numbers;
    const T *extremes = row;
    EACH (i, grid.columns) found[i] = (Whole)grid.rows - 1;
    for (Whole number = (Whole)grid.rows - 1; number--;) {
        const T *x = (const T *)grid.at + (size_t)number * grid.pitch;
        EACH (i, grid.columns) found[i] = x[i] == extremes[i] ? number : found[i];
    }
}

/* Folds rows of RUN_BYTES, and then halves that. */
FOLD_INLINE void NAME(fold_to_short)(Op op, Short *to, const T *x, size_t rows) {
    enum { VECTORS = RUN_BYTES / VECTOR_BYTES };
    Vector lanes[VECTORS];
    UNROLLED (i, VECTORS) lanes[i] = (Vector){0} + NAME(start)(op);
    NAME(fold_vectors)(op, lanes, VECTORS, x, rows, VECTORS * LANES);
    UNROLLED (step, (size_t)__builtin_ctz(VECTORS))
        UNROLLED (i, VECTORS / 2U >> step) NAME(combine_vectors)(op, &lanes[i], &lanes[i + (VECTORS / 2 >> step)]);
    union {
        Vector whole;
        Short halves[VECTOR_BYTES / SHORT_BYTES];
    } folded = {lanes[0]};
    *to = folded.halves[0];
    if (VECTOR_BYTES > SHORT_BYTES) NAME(combine_shorts)(op, to, &folded.halves[VECTOR_BYTES / SHORT_BYTES - 1]);
}

/* Folds neighbours to one value. Gives whether that is sure. */
FOLD_INLINE bool NAME(fold_run)(Op op, void *to, const void *values, size_t count) {
    const T *x = values;
    size_t rows = count * sizeof(T) / RUN_BYTES, done = rows * RUN_BYTES / sizeof(T);
    Short few = (Short){0} + NAME(start)(op);
    if (rows) NAME(fold_to_short)(op, &few, x, rows);
    NAME(fold_shorts)(op, &few, 1, x + done, (count - done) / FEW, FEW);
    T lanes[FEW], rest = NAME(start)(op);
    UNROLLED (i, FEW / 2) lanes[i] = NAME(combine)(op, few[i], few[i + FEW / 2]);
    if (FEW == 8)
        UNROLLED (i, 2) lanes[i] = NAME(combine)(op, lanes[i], lanes[i + 2]);
    for (done = count - count % FEW; done < count; done++) rest = NAME(combine)(op, rest, x[done]);
    *(T *)to = NAME(combine)(op, NAME(combine)(op, lanes[0], lanes[1]), rest);
    return NAME(is_sure)(op, *(T *)to);
}

/* How many come before the first that is the extreme, which one is. Looking at all saves a jump that no one can guess.
 */
FOLD_INLINE size_t NAME(find_in_run)(const void *wanted, const void *values, size_t count) {
    const T *x = values, extreme = *(const T *)wanted;
    Whole first = (Whole)count - 1;
    for (Whole i = 0; i < (Whole)count; i++) {
        Whole own = i | (x[i] == extreme ? 0 : (Whole)((Wrapping)-1 >> 1));
        first = own < first ? own : first;
    }
    return (size_t)first;
}

#undef VECTOR_STEPS
#undef FOLD_STRIPS
#undef Vector
#undef Short
#undef FEW
#undef Wrapping
#undef LANES
#undef T
#undef Whole
#undef COMPONENT
#undef NAME
