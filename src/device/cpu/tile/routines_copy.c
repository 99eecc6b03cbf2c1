/* Copies between planes. Each common kind of stride has a loop of its own, in which the sizes are constants, so that
 * the compiler moves whole vectors. */
#include <string.h>

#include "device/cpu/tile/routines.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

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

#ifdef __AVX2__
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
#if VECTOR_BYTES == 64
#define PICK_WORDS(words, numbers) ((Words)_mm512_permutexvar_epi32((__m512i)(numbers), (__m512i)(words)))
#else
#define PICK_WORDS(words, numbers) ((Words)_mm256_permutevar8x32_epi32((__m256i)(words), (__m256i)(numbers)))
#endif

/* Repeats each element of a packed column along its packed row, a vector of them at a time. Gives the rows left. */
static Copy repeat_by_vectors(Copy copy, size_t size) {
    enum { WORDS = VECTOR_BYTES / 4, MOST_TIMES = 16 };
    size_t lanes = VECTOR_BYTES / size;
    if (size < 4 || copy.columns > MOST_TIMES || copy.rows < lanes) return copy;
    Words numbers[MOST_TIMES], rising;
    UNROLLED (i, WORDS) rising[i] = (uint32_t)i;
    uint32_t doubles = size == 8, reciprocal = (1U << 16) / (uint32_t)copy.columns + 1;
    for (size_t i = 0; i < copy.columns; i++, rising += WORDS)
        numbers[i] = ((rising >> doubles) * reciprocal >> 16 << doubles) + (rising & doubles);
    for (; copy.rows >= lanes; copy.rows -= lanes, copy.from.at += VECTOR_BYTES) {
        Words words = *(const Words *)copy.from.at;
        __builtin_prefetch(copy.from.at + PREFETCH_DISTANCE, 0, 2);
        for (size_t i = 0; i < copy.columns; i++, copy.to.at += VECTOR_BYTES)
            *(Words *)copy.to.at = PICK_WORDS(words, numbers[i]);
    }
    return copy;
}
#else
static Copy repeat_by_vectors(Copy copy, size_t size) {
    (void)size;
    return copy;
}
#endif

/* To packed rows, from numbers of the unsigned type T. */
#define NUMBER_COPIES(T, Unaligned) \
    typedef T Unaligned __attribute__((aligned(1))); \
    typedef T Unaligned##Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1))); \
    /* Every `step`th of each row. */ \
    INLINE void pick_##T(Copy copy, ptrdiff_t step) { \
        EACH_ROW (copy) { \
            Unaligned *restrict to = (Unaligned *)copy.to.at; \
            const Unaligned *restrict from = (const Unaligned *)copy.from.at; \
            for (ptrdiff_t i = 0; i < (ptrdiff_t)copy.columns; i++) to[i] = from[i * step]; \
        } \
    } \
    /* Where the rows lie end to end, a vector may spill into the rows that are yet to be filled. */ \
    static void fill_##T(Copy copy) { \
        const size_t columns = copy.columns, lanes = VECTOR_BYTES / sizeof(T); \
        bool is_packed = copy.to.row_stride == (ptrdiff_t)(columns * sizeof(T)); \
        if (is_packed && copy.from.row_stride == sizeof(T)) copy = repeat_by_vectors(copy, sizeof(T)); \
        if (is_packed && columns <= lanes) { \
            size_t last_rows = size_min(copy.rows, size_divide_up(lanes, columns)); \
            copy.rows -= last_rows; \
            _Pragma("GCC unroll 4") EACH_ROW (copy) * (Unaligned##Vector *)copy.to.at = \
                (Unaligned##Vector){0} + *(const Unaligned *)copy.from.at; \
            copy.rows = last_rows; \
        } \
        if (columns < lanes) { \
            copy_each(copy, sizeof(T)); \
            return; \
        } \
        EACH_ROW (copy) { \
            Unaligned##Vector same = (Unaligned##Vector){0} + *(const Unaligned *)copy.from.at; \
            char *last = copy.to.at + (columns - lanes) * sizeof(T); \
            *(Unaligned##Vector *)copy.to.at = same; \
            for (char *at = copy.to.at + (-(uintptr_t)copy.to.at % VECTOR_BYTES & -sizeof(T)); at < last; \
                 at += VECTOR_BYTES) \
                *(Unaligned##Vector *)at = same; \
            *(Unaligned##Vector *)last = same; \
        } \
    } \
    static void copy_##T(Copy copy) { \
        ptrdiff_t stride = copy.from.column_stride, size = sizeof(T); \
        if (!stride) { \
            fill_##T(copy); \
            return; \
        } \
        if (copy.columns * sizeof(T) < 64) stride = 0; /* too short to pick by vectors */ \
        if (stride == -size) \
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

NUMBER_COPIES(uint8_t, Byte)
NUMBER_COPIES(uint32_t, Word)
NUMBER_COPIES(uint64_t, Long)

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

#if VECTOR_BYTES == 64
/* The same of a cache line a side. Each step zips the first half of the lines with the second. */
INLINE void transpose_large_square(Plane to, Plane from, size_t size) {
    const size_t side = CACHE_LINE / size;
    Words lines[16], zipped[16];
    UNROLLED (i, side) lines[i] = *(const Words *)(from.at + (ptrdiff_t)i * from.column_stride);
    UNROLLED (step, (size_t)__builtin_ctzl(side)) {
        UNROLLED (i, side / 2) {
            Words a = lines[i], b = lines[i + side / 2];
            zipped[2 * i] = size == 4 ? SHUFFLE(Words, a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
                                      : SHUFFLE(Words, a, b, 0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23);
            zipped[2 * i + 1] =
                size == 4 ? SHUFFLE(Words, a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
                          : SHUFFLE(Words, a, b, 8, 9, 24, 25, 10, 11, 26, 27, 12, 13, 28, 29, 14, 15, 30, 31);
        }
        UNROLLED (i, side) lines[i] = zipped[i];
    }
    UNROLLED (i, side) *(Words *)(to.at + (ptrdiff_t)i * to.row_stride) = lines[i];
}
#else
INLINE void transpose_large_square(Plane to, Plane from, size_t size) { transpose_square(to, from, size); }
#endif

static Plane plane_from(Plane plane, size_t row, size_t column) {
    plane.at += (ptrdiff_t)row * plane.row_stride + (ptrdiff_t)column * plane.column_stride;
    return plane;
}

/* It goes by strips a cache line wide, so that each line on either side is used up while it is near. The last square of
 * a row or a column may overlap the one before. */
INLINE void transpose_by(Copy copy, size_t size, size_t side) {
    const size_t strip = CACHE_LINE / size;
    for (size_t first = 0; first < copy.columns; first += strip) {
        size_t end = size_min(first + strip, copy.columns);
        for (size_t column = first + strip; column < size_min(end + strip, copy.columns); column++)
            for (size_t row = 0; row < size_min(copy.rows, 2 * strip); row += strip)
                __builtin_prefetch(plane_from(copy.from, row, column).at, 0, 2);
        for (size_t row = 0; row < copy.rows; row += side)
            for (size_t column = first; column < end; column += side) {
                size_t i = size_min(row, copy.rows - side), j = size_min(column, copy.columns - side);
                if (side * size == CACHE_LINE)
                    transpose_large_square(plane_from(copy.to, i, j), plane_from(copy.from, i, j), size);
                else
                    transpose_square(plane_from(copy.to, i, j), plane_from(copy.from, i, j), size);
            }
    }
}

INLINE void transpose(Copy copy, size_t size) {
    if (VECTOR_BYTES == CACHE_LINE && size_min(copy.rows, copy.columns) * size >= CACHE_LINE)
        transpose_by(copy, size, CACHE_LINE / size);
    else
        transpose_by(copy, size, 16 / size);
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
