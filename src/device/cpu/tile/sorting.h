/* The routines of a sort. They work on items: each is a key, a signed integer that is in the order wanted, with the
 * value's position if that is the result. */
#ifndef DEW_DEVICE_CPU_TILE_SORTING_H
#define DEW_DEVICE_CPU_TILE_SORTING_H

#include "device/whole.h"

typedef struct {
    int64_t least, most;
} KeyRange;

static inline KeyRange key_range_join(KeyRange a, KeyRange b) {
    return (KeyRange){a.least < b.least ? a.least : b.least, a.most > b.most ? a.most : b.most};
}

static inline unsigned key_range_bits(KeyRange range) {
    uint64_t width = (uint64_t)range.most - (uint64_t)range.least;
    return width ? 64 - (unsigned)__builtin_clzll(width) : 0;
}

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

/* The leading digit of a key's distance from the least. */
typedef struct {
    int64_t least;
    unsigned shift;
} Digit;

typedef struct {
    size_t item_size, shortest; /* rows of fewer need no items */
    void (*sort_short_rows)(const Sorting *sorting, size_t first_row, size_t rows);

    /* Makes the items of some values of a row. Gives whether any is a NaN or -0, whose key does not tell its bits. */
    bool (*encode)(const Sorting *sorting, const void *row, size_t first, size_t count, void *items);
    /* The results may be where the items are, if those are plain keys. */
    void (*decode)(const Sorting *sorting, const void *items, size_t count, void *results);
    /* Gives a row's sorted values the zeros and the NaNs that it had. */
    void (*restore)(const Sorting *sorting, const void *row, void *results);

    KeyRange (*measure)(const void *items, size_t count);
    void (*count)(const void *items, size_t count, Digit digit, size_t *counts);
    /* Moves each item to its digit's next place. */
    void (*spread)(const void *items, size_t count, Digit digit, size_t *places, void *to);
    /* For items that fit the cache. Gives which of the two they end in. */
    void *(*sort)(void *items, void *spare, size_t count);
} SortRoutines;

#endif
