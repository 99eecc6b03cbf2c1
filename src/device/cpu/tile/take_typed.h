/* The part of routines_take.c that works in the values' own type. That includes it once for each, with T, COMPONENT and
 * NAME defined, and Whole as the signed integer of the same size. */

enum { NAME(LANES) = VECTOR_BYTES / sizeof(T) };
#define LANES NAME(LANES)

/* A NaN is skipped by the comparison, and an extreme that is still infinite is in doubt. */
FOLD_INLINE T NAME(start)(Op op) {
    if (op == OP_ADD || op == OP_MULTIPLY) return op == OP_MULTIPLY;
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
    const T most = (T)(COMPONENT == F32 ? INFINITY : MODERATE);
    return op == OP_ADD ? (folded < most) & (folded > -most) : folded != NAME(start)(op);
}

FOLD_INLINE void NAME(fold_strip)(Op op, T *to, const T *x, size_t rows, size_t pitch, size_t width) {
    T lanes[4 * LANES];
    UNROLLED (i, width) lanes[i] = NAME(start)(op);
    for (; rows--; x += pitch)
        UNROLLED (i, width) lanes[i] = NAME(combine)(op, lanes[i], x[i]);
    UNROLLED (i, width) to[i] = lanes[i];
}

/* The last strip may overlap the one before. */
FOLD_INLINE void NAME(fold_strips)(Op op, T *to, Grid grid, size_t width) {
    for (size_t first = 0; first < grid.columns; first += width) {
        size_t column = size_min(first, grid.columns - width);
        NAME(fold_strip)(op, to + column, (const T *)grid.at + column, grid.rows, grid.pitch, width);
    }
}

/* Folds the rows of one slab to one. Gives whether all of that is sure. */
FOLD_INLINE bool NAME(fold_columns)(Op op, void *row, Grid grid) {
    T *to = row;
    if (grid.columns >= 4 * LANES)
        NAME(fold_strips)(op, to, grid, 4 * LANES);
    else if (grid.columns >= LANES)
        NAME(fold_strips)(op, to, grid, LANES);
    else
        NAME(fold_strips)(op, to, grid, 1);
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

/* Folds neighbours to one value. Gives whether that is sure. */
FOLD_INLINE bool NAME(fold_run)(Op op, void *to, const void *values, size_t count) {
    const T *x = values;
    T lanes[4 * LANES];
    NAME(fold_strip)(op, lanes, x, count / (4 * LANES), 4 * LANES, 4 * LANES);
    x += count / (4 * LANES) * (4 * LANES);
    UNROLLED (i, 2 * LANES) lanes[i] = NAME(combine)(op, lanes[i], lanes[i + 2 * LANES]);
    UNROLLED (i, LANES) lanes[i] = NAME(combine)(op, lanes[i], lanes[i + LANES]);
    for (count %= 4 * LANES; count >= LANES; count -= LANES, x += LANES)
        UNROLLED (i, LANES) lanes[i] = NAME(combine)(op, lanes[i], x[i]);
    UNROLLED (i, LANES / 2) lanes[i] = NAME(combine)(op, lanes[i], lanes[i + LANES / 2]);
    if (LANES == 8)
        UNROLLED (i, 2) lanes[i] = NAME(combine)(op, lanes[i], lanes[i + 2]);
    T rest = NAME(start)(op);
    while (count--) rest = NAME(combine)(op, rest, *x++);
    *(T *)to = NAME(combine)(op, NAME(combine)(op, lanes[0], lanes[1]), rest);
    return NAME(is_sure)(op, *(T *)to);
}

/* How many come before the first that is the extreme, which one is. */
FOLD_INLINE size_t NAME(find_in_run)(const void *wanted, const void *values, size_t count) {
    const T *x = values, extreme = *(const T *)wanted;
    size_t before = 0;
    for (; before + 2 * LANES <= count; before += 2 * LANES) {
        Whole any = 0;
        UNROLLED (i, 2 * LANES) any |= -(Whole)(x[before + i] == extreme);
        if (any) break;
    }
    while (before + 1 < count && x[before] != extreme) before++;
    return before;
}

#undef LANES
#undef T
#undef Whole
#undef COMPONENT
#undef NAME
