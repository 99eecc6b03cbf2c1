/* The bins of one part of a scatter: how an element of the sinks finds its own, and how a kernel deposits into them. */
#ifndef DEW_DEVICE_CPU_BINS_H
#define DEW_DEVICE_CPU_BINS_H

#include "ir/code.h"

typedef struct {
    size_t elements; /* of a sink */
    size_t count;    /* of the bins: as many, or the slots of a hash table that is at most half full */
    int64_t *keys;   /* for each slot, its element from 1, or 0; NULL if there is no table */
    Scalar *sums;    /* that deposits are added to */
} Bins;

/* For the table: the slot of an element, or 0 if there is no such element. Both count from 1. */
int64_t bins_find_slot(const Bins *bins, int64_t element);

/* The operands of an OP_DEPOSIT, for some lanes. */
typedef struct {
    const void *places, *values;
    uint8_t place_size, value_size; /* 4 or 8 */
    size_t count;
} Deposits;

void bins_deposit(const Bins *bins, Deposits deposits);

#endif
