/* Copies between planes. Each common kind of stride has a loop of its own, in which the sizes are constants, so that
 * the compiler moves whole vectors. */
#include <string.h>

#include "device/cpu/tile/routines.h"

#define INLINE static inline __attribute__((always_inline))

typedef struct {
    Plane to, from;
    size_t rows, columns;
} Copy;

#define EACH_ROW(copy) for (; copy.rows--; copy.to.at += copy.to.row_stride, copy.from.at += copy.from.row_stride)

/* Rows of `part` to twice as many bytes, as two moves that may overlap. */
INLINE void copy_in_two(Copy copy, size_t bytes, size_t part) {
    EACH_ROW (copy) {
        memcpy(copy.to.at, copy.from.at, part);
        memcpy(copy.to.at + bytes - part, copy.from.at + bytes - part, part);
    }
}

INLINE void copy_column(Copy copy, size_t bytes) {
    _Pragma("GCC unroll 4") EACH_ROW (copy) memcpy(copy.to.at, copy.from.at, bytes);
}

static void copy_runs(Copy copy, size_t bytes) {
    if (bytes > 256) {
        EACH_ROW (copy) memcpy(copy.to.at, copy.from.at, bytes);
    } else if (bytes > 64) {
        EACH_ROW (copy) {
            for (size_t at = 0; at + 32 < bytes; at += 32) memcpy(copy.to.at + at, copy.from.at + at, 32);
            memcpy(copy.to.at + bytes - 32, copy.from.at + bytes - 32, 32);
        }
    } else if (bytes > 32) {
        copy_in_two(copy, bytes, 32);
    } else if (bytes > 16) {
        copy_in_two(copy, bytes, 16);
    } else if (bytes > 8) {
        copy_in_two(copy, bytes, 8);
    } else if (bytes == 8) {
        copy_column(copy, 8);
    } else if (bytes > 4) {
        copy_in_two(copy, bytes, 4);
    } else if (bytes == 4) {
        copy_column(copy, 4);
    } else if (bytes > 1) {
        copy_in_two(copy, bytes, 2);
    } else {
        copy_column(copy, 1);
    }
}

/* The inner loop is the longer one. */
INLINE void copy_each(Copy copy, size_t size) {
    if (copy.rows > copy.columns && copy.columns < 8)
        copy = (Copy){.to = {copy.to.at, copy.to.column_stride, copy.to.row_stride},
                      .from = {copy.from.at, copy.from.column_stride, copy.from.row_stride},
                      .rows = copy.columns,
                      .columns = copy.rows};
    EACH_ROW (copy) {
        Copy row = {.to = {copy.to.at, .row_stride = copy.to.column_stride},
                    .from = {copy.from.at, .row_stride = copy.from.column_stride},
                    .rows = copy.columns};
        copy_column(row, size);
    }
}

/* To packed rows, from numbers of the unsigned type T. */
#define NUMBER_COPIES(T, Unaligned, LANES) \
    typedef T Unaligned __attribute__((aligned(1))); \
    typedef T Vector##LANES __attribute__((vector_size(32), aligned(1))); \
    /* Every `step`th of each row. */ \
    INLINE void pick_##T(Copy copy, ptrdiff_t step) { \
        EACH_ROW (copy) { \
            Unaligned *restrict to = (Unaligned *)copy.to.at; \
            const Unaligned *restrict from = (const Unaligned *)copy.from.at; \
            for (ptrdiff_t i = 0; i < (ptrdiff_t)copy.columns; i++) to[i] = from[i * step]; \
        } \
    } \
    /* Each of a packed column, so many times. */ \
    INLINE void repeat_##T(Copy copy, size_t times) { \
        Unaligned *restrict to = (Unaligned *)copy.to.at; \
        const Unaligned *restrict from = (const Unaligned *)copy.from.at; \
        for (size_t row = 0; row < copy.rows; row++) \
            for (size_t i = 0; i < times; i++) to[row * times + i] = from[row]; \
    } \
    /* Where the rows lie end to end, a vector may spill into the rows that are yet to be filled. */ \
    static void fill_##T(Copy copy) { \
        size_t columns = copy.columns, last_rows = size_min(copy.rows, size_divide_up(LANES, columns)); \
        bool is_packed = copy.to.row_stride == (ptrdiff_t)(columns * sizeof(T)); \
        if (is_packed && copy.from.row_stride == sizeof(T) && columns <= 4) { \
            columns == 2 ? repeat_##T(copy, 2) : columns == 3 ? repeat_##T(copy, 3) : repeat_##T(copy, 4); \
            return; \
        } \
        if (is_packed && columns <= LANES) { \
            copy.rows -= last_rows; \
            _Pragma("GCC unroll 4") EACH_ROW (copy) * (Vector##LANES *)copy.to.at = \
                (Vector##LANES){0} + *(const Unaligned *)copy.from.at; \
            copy.rows = last_rows; \
        } \
        if (columns < LANES) { \
            copy_each(copy, sizeof(T)); \
            return; \
        } \
        EACH_ROW (copy) { \
            Vector##LANES same = (Vector##LANES){0} + *(const Unaligned *)copy.from.at; \
            for (size_t i = 0; i + LANES < columns; i += LANES) *(Vector##LANES *)(copy.to.at + i * sizeof(T)) = same; \
            *(Vector##LANES *)(copy.to.at + (columns - LANES) * sizeof(T)) = same; \
        } \
    } \
    static void copy_##T(Copy copy) { \
        ptrdiff_t stride = copy.from.column_stride, size = sizeof(T); \
        if (!stride) \
            fill_##T(copy); \
        else if (copy.columns < 2 * (size_t)LANES) \
            copy_each(copy, sizeof(T)); \
        else if (stride == -size) \
            pick_##T(copy, -1); \
        else if (stride == 2 * size) \
            pick_##T(copy, 2); \
        else if (stride == 3 * size) \
            pick_##T(copy, 3); \
        else if (stride == 4 * size) \
            pick_##T(copy, 4); \
        else \
            copy_each(copy, sizeof(T)); \
    }

NUMBER_COPIES(uint8_t, Byte, 32)
NUMBER_COPIES(uint32_t, Word, 8)
NUMBER_COPIES(uint64_t, Long, 4)

typedef uint32_t Quarter __attribute__((vector_size(16), aligned(1)));

/* Of 16 bytes a side: four words, or two longs. */
INLINE void transpose_square(Plane to, Plane from, size_t size) {
    Quarter lines[4];
    for (ptrdiff_t i = 0; i < (ptrdiff_t)(16 / size); i++)
        lines[i] = *(const Quarter *)(from.at + i * from.column_stride);
    Quarter pairs[4] = {lines[0], lines[0], lines[1], lines[1]};
    for (int i = 0; size == 4 && i < 4; i += 2) {
        pairs[i] = SHUFFLE(Quarter, lines[i], lines[i + 1], 0, 4, 1, 5);
        pairs[i + 1] = SHUFFLE(Quarter, lines[i], lines[i + 1], 2, 6, 3, 7);
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)(8 / size); i++) {
        *(Quarter *)(to.at + 2 * i * to.row_stride) = SHUFFLE(Quarter, pairs[i], pairs[i + 2], 0, 1, 4, 5);
        *(Quarter *)(to.at + (2 * i + 1) * to.row_stride) = SHUFFLE(Quarter, pairs[i], pairs[i + 2], 2, 3, 6, 7);
    }
}

static Plane plane_from(Plane plane, size_t row, size_t column) {
    plane.at += (ptrdiff_t)row * plane.row_stride + (ptrdiff_t)column * plane.column_stride;
    return plane;
}

/* It goes by strips a cache line wide, so that each line on either side is used up while it is near. The last square of
 * a row or a column may overlap the one before. */
INLINE void transpose(Copy copy, size_t size) {
    const size_t side = 16 / size, strip = 64 / size;
    for (size_t first = 0; first < copy.columns; first += strip) {
        size_t end = size_min(first + strip, copy.columns);
        for (size_t column = first + 2 * strip; column < size_min(end + 2 * strip, copy.columns); column++)
            __builtin_prefetch(plane_from(copy.from, 0, column).at, 0, 2);
        for (size_t row = 0; row < copy.rows; row += side)
            for (size_t column = first; column < end; column += side) {
                size_t i = size_min(row, copy.rows - side), j = size_min(column, copy.columns - side);
                transpose_square(plane_from(copy.to, i, j), plane_from(copy.from, i, j), size);
            }
    }
}

static bool copy_to_packed(Copy copy, size_t size) {
    bool is_transposed = copy.from.row_stride == (ptrdiff_t)size && copy.from.column_stride &&
                         size_min(copy.rows, copy.columns) * size >= 16;
    if (size == 4)
        is_transposed ? transpose(copy, 4) : copy_uint32_t(copy);
    else if (size == 8)
        is_transposed ? transpose(copy, 8) : copy_uint64_t(copy);
    else if (size == 1)
        copy_uint8_t(copy);
    return size == 4 || size == 8 || size == 1;
}

void OF_VARIANT(copy)(Plane to, Plane from, size_t rows, size_t columns, size_t size) {
    Copy copy = {to, from, rows, columns};
    bool to_packed = to.column_stride == (ptrdiff_t)size;
    if (columns == 1 || (to_packed && from.column_stride == (ptrdiff_t)size)) {
        copy_runs(copy, columns * size);
        return;
    }
    if (to_packed && copy_to_packed(copy, size)) return;
    switch (size) {
    case 1: copy_each(copy, 1); break;
    case 2: copy_each(copy, 2); break;
    case 4: copy_each(copy, 4); break;
    case 8: copy_each(copy, 8); break;
    case 12: copy_each(copy, 12); break;
    case 16: copy_each(copy, 16); break;
    default: copy_each(copy, size);
    }
}
