// What the host and the kernels agree on. It is both C and C++.
#pragma once

enum {
    BLOCK_THREADS = 256,
    SLOT_BYTES = 32, // of one fold in a partial result
    TILE_ROWS = 32,  // of a map over a transposed array
};

// A collective takes one pass, or a first that writes partial results and a last that reads them. A scatter has all
// three: the first makes its bins from its outputs, and the last its outputs from its bins.
typedef enum { PASS_ONLY, PASS_FIRST, PASS_LAST } PassKind;

// How a pass shares out its work. A flat scan and a filter use the span alone, and a scatter the last two. A map over a
// grid has `rows` rows of `inner` elements, and `columns` threads of a block side by side.
typedef struct {
    PassKind pass;
    unsigned columns, team;                // powers of two: so many columns of a slab are shared by so many threads
    unsigned long long outer, rows, inner; // the shape that is folded along its middle axis
    unsigned long long span;               // the rows, or the elements, of one block
    unsigned long long bins, slots;        // the elements of each output, and the size of the hash table of them or 0
} Layout;
