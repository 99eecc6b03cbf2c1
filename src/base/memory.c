#include "base/memory.h"

#include <string.h>

void *memory_new(size_t count, size_t size, Status *status) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) status_no_memory(status);
    return memory;
}

void *memory_copy(const void *bytes, size_t size, Status *status) {
    void *memory = memory_new(size, 1, status);
    return memory && size ? memcpy(memory, bytes, size) : memory;
}

bool memory_grow(void *items_address, uint32_t *capacity, size_t needed, size_t size, Status *status) {
    size_t wanted = size_max(size_max(needed, 16), (size_t)*capacity * 2);
    if (wanted > UINT32_MAX) return status_no_memory(status);
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, wanted * size);
    if (!items) return status_no_memory(status);
    memcpy(items_address, &items, sizeof items);
    *capacity = (uint32_t)wanted;
    return true;
}
