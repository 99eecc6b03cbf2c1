// What the host and the kernel of a sort agree on. It is both C and C++.
#pragma once

#include "layout.h"

// A block has a thread for each digit.
enum { SORT_DIGITS = BLOCK_THREADS, SORT_TILE = 4 * BLOCK_THREADS };

// Rows of one span need no totals.
typedef enum { SORT_RANK, SORT_COUNT, SORT_TOTAL, SORT_MOVE } SortStep;

typedef struct {
    SortStep step;
    unsigned shift;              // of the digit
    unsigned long long flip;     // the bits of a key that are inverted
    unsigned long long infinity; // its bits, or 0 for integers
    unsigned long long rows, length;
    unsigned long long spans, span; // how many a row has, and their length: a multiple of a tile
} SortLayout;
