/* A device's compiled kernels, found by their content. It is bounded: the least recently used make way. */
#ifndef DEW_RUNTIME_CACHE_H
#define DEW_RUNTIME_CACHE_H

#include "device/device.h"

enum { CACHE_ENTRIES = 512 };

typedef struct {
    void *compiled; /* NULL in an empty entry */
    void *identity;
    size_t size;
    uint64_t hash, made, used; /* the last two are times on the cache's clock */
} CacheEntry;

/* A cache starts zeroed. */
typedef struct {
    CacheEntry entries[CACHE_ENTRIES];
    uint64_t clock;
    size_t bytes; /* of the identities, which grow as the kernels do */
} Cache;

/* Where a kernel was last found, so that finding it again takes no search. It starts zeroed. */
typedef struct {
    size_t entry;
    uint64_t made;
} Ticket;

/* The compiled kernel, valid until the next call; or NULL. */
void *cache_get(Cache *cache, Device *device, const Kernel *kernel, Ticket *ticket, Status *status);
void cache_free(Cache *cache, Device *device);

#endif
