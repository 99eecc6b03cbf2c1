/* A bank is a row of accumulators of one fold, laid out field by field so that loops over it can be vectorised. Every
 * field has 64 bits. The components of a vector are simply neighbouring accumulators. */
#ifndef DEW_DEVICE_CPU_TILE_BANK_H
#define DEW_DEVICE_CPU_TILE_BANK_H

#include "ir/reduction.h"

typedef struct {
    Scalar *at;
    size_t stride; /* from one field to the next */
} Bank;

/* Packed values of a fold's component, as an array of {slabs, rows, columns}. */
typedef struct {
    const void *at;
    size_t slabs, rows, columns;
    size_t pitch; /* from row to row, which is more than the columns only in one slab that is taken */
} Grid;

/* Columns are folded so many rows at a time. */
enum { GROUP_ROWS = 8 };

/* Folds each column of each slab into an accumulator. The first row is at `position`, from 1. */
typedef void TakeRoutine(Bank bank, Grid grid, size_t position);

/* Folds each column of each slab into an accumulator of `carry`, and gives what that was after each value, or before it
 * if `exclusive`. It leaves those in `steps`; or else packs them in `results`, in the fold's own type, and gives true.
 * `results` may be NULL, or the values themselves. */
typedef bool ScanRoutine(Bank carry, Grid grid, bool exclusive, Bank steps, void *results);

typedef struct {
    void (*clear)(Bank bank, size_t count);
    void (*merge)(Bank bank, Bank next, size_t count);
    /* Folds each row of one slab into the row of accumulators that its index names, if that is from 1 to `bins`. An
     * index has 4 bytes or 8. */
    void (*scatter)(Bank bank, Grid grid, const void *indices, size_t index_size, size_t bins);
    /* Makes a scatter's accumulators from packed values. */
    void (*load)(Bank bank, size_t count, Component component, const void *from);
    /* Packs the results of accumulators of `length` values each, and spoils the bank. */
    void (*store)(Bank bank, size_t count, Reduction op, size_t length, Component component, void *to);
    /* Packs accumulators over the values that they were loaded from. A float that has not been set or changed
     * keeps its bits, even a NaN's or a zero's, since a host may have packed something else there. */
    void (*update)(Bank bank, size_t count, Reduction op, Component component, void *to);
} BankRoutines;

#endif
