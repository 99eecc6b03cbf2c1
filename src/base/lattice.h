/* Where an array's numbers lie, with no thought of what they mean: the lengths and strides of as few axes as give them
 * in their packed order. */
#ifndef DEW_BASE_LATTICE_H
#define DEW_BASE_LATTICE_H

#include "base/limits.h"
#include "base/memory.h"

/* The components of a matrix take two more axes. */
enum { LATTICE_AXES = LIMIT_AXES + 2 };

typedef struct {
    size_t size; /* of a number */
    unsigned rank;
    size_t lengths[LATTICE_AXES];
    ptrdiff_t strides[LATTICE_AXES]; /* in bytes */
} Lattice;

/* Of one number. */
static inline Lattice lattice_new(size_t size) { return (Lattice){size, 1, {1}, {(ptrdiff_t)size}}; }
/* Adds an axis after the others. Its length is at least 1. */
void lattice_add(Lattice *lattice, size_t length, ptrdiff_t stride);
/* Gives it the strides of packed numbers, and keeps its axes. */
void lattice_pack(Lattice *lattice);

static inline bool lattice_is_packed(const Lattice *lattice) {
    return lattice->rank == 1 && lattice->strides[0] == (ptrdiff_t)lattice->size;
}

/* The bytes from its first number to the lowest that it has, and to just past the highest. */
typedef struct {
    ptrdiff_t low, high;
} Reach;

Reach lattice_reach(const Lattice *lattice);

/* The bytes from the first number to another, counted from 0. */
ptrdiff_t lattice_offset(const Lattice *lattice, size_t number);
/* How many numbers lie side by side from that one on. */
size_t lattice_run(const Lattice *lattice, size_t number);

/* These copy `count` numbers from `first` on, between the lattice at `memory` and packed bytes. */
void lattice_read(const Lattice *lattice, const char *memory, size_t first, size_t count, void *bytes);
void lattice_write(const Lattice *lattice, char *memory, size_t first, size_t count, const void *bytes);

/* overlap.c. Both may say true, but never false, where the answer is too hard to find. */

/* Whether they share a byte, when `b` starts `distance` bytes after `a`. */
bool lattices_overlap(const Lattice *a, const Lattice *b, ptrdiff_t distance);
/* Whether two of its numbers share a byte. */
bool lattice_repeats(const Lattice *lattice);

#endif
