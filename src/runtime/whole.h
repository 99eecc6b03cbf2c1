/* Gives arrays to a device's methods for whole arrays. Each computes what it reads, claims what it writes, and may
 * poll. The caller has seen to the shapes and types. */
#ifndef DEW_RUNTIME_WHOLE_H
#define DEW_RUNTIME_WHOLE_H

#include "runtime/array.h"

/* Sorts along the last axis, between packed arrays that are apart. */
bool array_sort(const Array *results, const Array *values, bool is_descending, bool gives_positions, Status *status);

/* Whether it is a matrix, or a batch of them along one axis, that BLAS can read as it lies. */
bool array_suits_blas(const Array *array);
/* Whether BLAS can multiply two such, and if so the shape of the product. Either may have a batch of 1. */
bool array_measure_product(const Array *a, const Array *b, Axes *axes);
/* Whether it can write that product straight into `out`. */
bool array_takes_product(const Array *out, const Array *a, const Array *b, const Axes *axes);
bool array_multiply(const Array *out, const Array *a, const Array *b, Status *status);

/* A packed array of {unknowns + sides, leading} on the CPU is a System. False with no failure if it is singular. */
bool array_solve(const Array *matrix, size_t equations, size_t unknowns, bool by_least_squares, Status *status);

#endif
