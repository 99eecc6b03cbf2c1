/* Gives arrays to a device's methods for whole arrays. Each computes what it reads, claims what it writes, and may
 * poll. The caller has seen to the shapes and types. */
#ifndef DEW_RUNTIME_WHOLE_H
#define DEW_RUNTIME_WHOLE_H

#include "runtime/array.h"

/* Sorts along the last axis, between packed arrays that are apart. */
bool array_sort(const Array *results, const Array *values, bool is_descending, bool gives_positions, Status *status);

/* Whether BLAS can read an array of {count, rows, columns} as it lies. */
bool array_suits_blas(const Array *array);
/* Of two such, of which either may have a count of 1, into a packed one that is apart from them. */
bool array_multiply(const Array *out, const Array *a, const Array *b, Status *status);

/* A packed array of {unknowns + sides, leading} on the CPU is a System. False with no failure if it is singular. */
bool array_solve(const Array *matrix, size_t equations, size_t unknowns, bool by_least_squares, Status *status);

#endif
