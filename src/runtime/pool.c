#include "runtime/pool.h"

/* So much spare memory may stay however the sizes that are asked for change. */
enum { SMALLEST = 64, ALWAYS_KEPT = 32 << 20 };
enum { MOST_OF_OTHER_SIZES = 64 };

/* There are eight bins to each doubling, so at most an eighth of a block is wasted. */
static size_t bin_size(unsigned bin) { return (size_t)(8 + bin % 8) << (bin / 8); }

static unsigned bin_of(size_t bytes) {
    size_t below = size_max(bytes, SMALLEST) - 1;
    unsigned shift = 60 - (unsigned)__builtin_clzll(below);
    return 8 * shift + (unsigned)(below >> shift) - 7;
}

static size_t most_spare(const Device *device) { return device->memory / 8; }

/* A block that is too large to keep is not rounded up, which might be more than the device has. */
static size_t block_size(const Device *device, size_t bytes) {
    size_t rounded = bin_size(bin_of(bytes));
    return device->guards || rounded > most_spare(device) ? bytes : rounded;
}

bool pool_make_room(Pool *pool, Device *device, Status *status) {
    if (status->code != STATUS_NO_MEMORY || !pool->spare_bytes) return false;
    status_clear(status);
    pool_trim(pool, device, 0);
    return true;
}

static void release_last(Pool *pool, Device *device, unsigned bin) {
    PoolBlock block = pool->spare[bin].items[--pool->spare[bin].count];
    device->methods->release(device, block.memory, block.size);
    pool->spare_bytes -= block.size;
}

void pool_trim(Pool *pool, Device *device, size_t kept) {
    for (unsigned bin = POOL_BINS; bin-- && pool->spare_bytes > kept;)
        while (pool->spare[bin].count && pool->spare_bytes > kept) release_last(pool, device, bin);
}

void pool_drop_small(Pool *pool, Device *device) {
    for (unsigned bin = 0; device->is_host && bin < bin_of(LEAST_MAPPED_BYTES); bin++)
        while (pool->spare[bin].count) release_last(pool, device, bin);
}

/* Spare memory makes way for new, so that it adds little to the peak. */
static void *allocate(Pool *pool, Device *device, size_t size, Status *status) {
    void *memory = NULL;
    pool->allocated_bytes += size;
    pool_trim(pool, device, size_max(ALWAYS_KEPT, pool->spare_bytes - size_min(size, pool->spare_bytes)));
    if (device->methods->allocate(device, size, &memory, status)) return memory;
    return pool_make_room(pool, device, status) && device->methods->allocate(device, size, &memory, status) ? memory
                                                                                                            : NULL;
}

/* The blocks of a bin differ only on a device that guards them. Releasing one waits for the device, so those of other
 * sizes stay until there are many. */
static void *take_spare(Pool *pool, Device *device, unsigned bin, size_t size) {
    PoolBlock *blocks = pool->spare[bin].items;
    for (uint32_t i = pool->spare[bin].count; i--;) {
        if (blocks[i].size != size) continue;
        void *memory = blocks[i].memory;
        blocks[i] = blocks[--pool->spare[bin].count];
        pool->spare_bytes -= size;
        return memory;
    }
    while (pool->spare[bin].count > MOST_OF_OTHER_SIZES) release_last(pool, device, bin);
    return NULL;
}

void *pool_take(Pool *pool, Device *device, size_t bytes, Status *status) {
    size_t size = block_size(device, bytes);
    void *memory = take_spare(pool, device, bin_of(bytes), size);
    if (!memory && pool->taken_bytes + bytes > device->memory) {
        /* The system might promise it, and end the process once it is used. */
        status_fail_as(status, STATUS_NO_MEMORY,
                       "not enough memory on %s for %zu bytes (it has %zu, and arrays hold %zu)", device->name, bytes,
                       device->memory, pool->taken_bytes);
        return NULL;
    }
    if (!memory) memory = allocate(pool, device, size, status);
    if (memory) pool->taken_bytes += bytes;
    return memory;
}

void pool_give(Pool *pool, Device *device, void *memory, size_t bytes) {
    PoolBlock block = {memory, block_size(device, bytes)};
    Status ignored;
    status_clear(&ignored);
    pool->taken_bytes -= bytes;
    if (pool->spare_bytes + block.size <= most_spare(device) && LIST_PUSH(pool->spare[bin_of(bytes)], block, &ignored))
        pool->spare_bytes += block.size;
    else
        device->methods->release(device, memory, block.size);
}

bool pool_disown(Pool *pool, Device *device, void *memory, size_t bytes, Owner *owner, Status *status) {
    if (!device->methods->disown(device, memory, block_size(device, bytes), owner, status)) return false;
    pool->taken_bytes -= bytes;
    return true;
}

void pool_free(Pool *pool, Device *device) {
    pool_trim(pool, device, 0);
    for (unsigned bin = 0; bin < POOL_BINS; bin++) free(pool->spare[bin].items);
}
