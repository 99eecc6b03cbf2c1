/* The bins of one part of a scatter: how an element of the sinks finds its own, and how a kernel deposits into them. */
#ifndef DEW_DEVICE_CPU_TILE_BINS_H
#define DEW_DEVICE_CPU_TILE_BINS_H

#include "ir/code.h"

typedef struct Bins Bins;

/* Adds each value to the sum of its place, as an OP_DEPOSIT does. */
typedef void DepositRoutine(const Bins *bins, const void *places, const void *values, size_t count);

struct Bins {
    size_t elements; /* of a sink */
    size_t count;    /* of the bins: as many, or the slots of a hash table that is at most half full */
    int64_t *keys;   /* for each slot, its element from 1, or 0; NULL if there is no table */
    Scalar *sums;
    DepositRoutine *deposit; /* for the kernel's types */
};

static inline bool bins_have(const Bins *bins, int64_t element) { return (size_t)element - 1 < bins->elements; }

/* For the table: the slot of an element, or 0 if there is no such element. Both count from 1. */
static inline int64_t bins_find_slot(const Bins *bins, int64_t element) {
    if (!bins_have(bins, element)) return 0;
    size_t slot = (size_t)((unsigned __int128)((uint64_t)element * 0x9E3779B97F4A7C15) * bins->count >> 64);
    while (bins->keys[slot] && bins->keys[slot] != element) slot = slot + 1 < bins->count ? slot + 1 : 0;
    bins->keys[slot] = element;
    return (int64_t)slot + 1;
}

#endif
