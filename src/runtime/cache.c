#include "runtime/cache.h"

#include <string.h>

enum { MOST_BYTES = 32 << 20 };

static void evict(Cache *cache, Device *device, CacheEntry *entry) {
    if (entry->compiled) device->methods->discard(device, entry->compiled);
    free(entry->identity);
    cache->bytes -= entry->size;
    *entry = (CacheEntry){0};
}

static CacheEntry *least_recent(Cache *cache, bool occupied) {
    CacheEntry *least = NULL;
    for (CacheEntry *entry = cache->entries; entry < cache->entries + CACHE_ENTRIES; entry++)
        if ((entry->compiled || !occupied) && (!least || entry->used < least->used)) least = entry;
    return least;
}

/* Takes over the identity's bytes if it succeeds. */
static CacheEntry *add(Cache *cache, Device *device, const Kernel *kernel, Buffer *identity, uint64_t hash,
                       Status *status) {
    void *compiled;
    size_t size = buffer_size(identity);
    if (!device->methods->compile(device, kernel, &compiled, status)) return NULL;
    while (cache->bytes && cache->bytes + size > MOST_BYTES) evict(cache, device, least_recent(cache, true));
    CacheEntry *entry = least_recent(cache, false);
    evict(cache, device, entry);
    *entry = (CacheEntry){compiled, identity->bytes.items, size, hash, ++cache->clock, 0};
    *identity = buffer_new(status);
    cache->bytes += size;
    return entry;
}

static CacheEntry *find(Cache *cache, Device *device, const Kernel *kernel, Status *status) {
    Buffer identity = buffer_new(status);
    kernel_identity(kernel, &identity);
    size_t size = buffer_size(&identity);
    uint64_t hash = hash_bytes(buffer_text(&identity), size);
    CacheEntry *found = NULL;
    for (CacheEntry *entry = cache->entries; entry < cache->entries + CACHE_ENTRIES && !found; entry++)
        if (entry->hash == hash && entry->size == size && !memcmp(entry->identity, buffer_text(&identity), size))
            found = entry;
    if (!status_ok(status))
        found = NULL;
    else if (found)
        device->context->cache_hits++;
    else
        found = add(cache, device, kernel, &identity, hash, status);
    buffer_free(&identity);
    return found;
}

void *cache_get(Cache *cache, Device *device, const Kernel *kernel, Ticket *ticket, Status *status) {
    CacheEntry *entry = &cache->entries[ticket->entry];
    if (entry->compiled && entry->made == ticket->made)
        device->context->cache_hits++;
    else if ((entry = find(cache, device, kernel, status)))
        *ticket = (Ticket){(size_t)(entry - cache->entries), entry->made};
    else
        return NULL;
    entry->used = ++cache->clock;
    return entry->compiled;
}

void cache_free(Cache *cache, Device *device) {
    for (size_t i = 0; i < CACHE_ENTRIES; i++) evict(cache, device, &cache->entries[i]);
}
