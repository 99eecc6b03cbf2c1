/* A device's released memory, kept for reuse: fresh memory costs page faults on a CPU, and a wait on a GPU.
 * Reuse is safe while work is queued, because a device does its work in order. */
#ifndef DEW_RUNTIME_POOL_H
#define DEW_RUNTIME_POOL_H

#include "device/device.h"

enum { POOL_BINS = 8 * 48 };

typedef struct {
    void *memory;
    size_t size;
} PoolBlock;

/* A pool starts zeroed. */
typedef struct {
    LIST(PoolBlock) spare[POOL_BINS];
    size_t spare_bytes, taken_bytes;
    size_t allocated_bytes; /* ever, from the device */
} Pool;

void *pool_take(Pool *pool, Device *device, size_t bytes, Status *status);
void pool_give(Pool *pool, Device *device, void *memory, size_t bytes);
/* Hands what was taken to an owner that needs neither the pool nor the device. */
bool pool_disown(Pool *pool, Device *device, void *memory, size_t bytes, Owner *owner, Status *status);
/* Returns spare memory to the device, until no more than `kept` bytes of it remain. */
void pool_trim(Pool *pool, Device *device, size_t kept);
/* Returns the spare blocks that share their pages with others. */
void pool_drop_small(Pool *pool, Device *device);
/* After a failure for lack of memory: returns any spare memory, clears the status, and says to try again. */
bool pool_make_room(Pool *pool, Device *device, Status *status);
void pool_free(Pool *pool, Device *device);

#endif
