// Each allocation has a mapping to itself:
//
//     | guard | canary  data  canary | guard |
//
// The guards are never accessible. The data ends as near the second one as its alignment allows, and the
// canaries fill the rest of its pages, so that a write too close to fault still leaves a trace.

#include "memory.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256, // what both vendors promise
    GUARD = 16 << 20,
    POISONED_END = 32 << 20, // the middle of a larger allocation stays untouched, and so costs nothing
};

struct allocation {
    uintptr_t start, end; // of the mapping, with its guards
    unsigned char *pages, *data;
    size_t pages_size, size;
    const struct device *device;
    uint32_t canary;
    bool open;
    struct allocation *next_open;
};

static void *allocations;
static struct allocation *opened;

static size_t round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

static int compare(const void *left, const void *right) {
    const struct allocation *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct allocation *find(uintptr_t address) {
    const struct allocation probe = {.start = address, .end = address + 1};
    struct allocation **node = tfind(&probe, &allocations, compare);
    return node ? *node : NULL;
}

static bool holds(const struct allocation *allocation, uintptr_t address, size_t size) {
    size_t offset = address - (uintptr_t)allocation->data;
    return offset <= allocation->size && size <= allocation->size - offset;
}

// As an f32 it is a signalling NaN, which any arithmetic alters. Every byte varies between allocations,
// so that a kernel which copies one overrun into another is caught too.
static uint32_t next_canary(void) {
    static uint32_t serial;
    serial++;
    return 0x7fa00000 | serial << 31 | (serial * 0x010101 & 0x1fffff);
}

static unsigned char canary_byte(const struct allocation *allocation, size_t offset) {
    return allocation->canary >> offset % 4 * 8;
}

// Rewrites the canary between two offsets into the pages. Returns the first byte it changed, if any.
static unsigned char *repair(struct allocation *allocation, size_t from, size_t to) {
    unsigned char *damage = NULL;
    for (size_t offset = from; offset < to; offset++) {
        // The pattern repeats, so one comparison with itself vouches for everything past its first word.
        unsigned char *at = allocation->pages + offset;
        if (!damage && offset == from + 4 && memcmp(at, at - 4, to - offset) == 0) break;
        if (!damage && *at != canary_byte(allocation, offset)) damage = at;
        *at = canary_byte(allocation, offset);
    }
    return damage;
}

static unsigned char *repair_canaries(struct allocation *allocation) {
    size_t offset = allocation->data - allocation->pages;
    unsigned char *before = repair(allocation, 0, offset);
    unsigned char *after = repair(allocation, offset + allocation->size, allocation->pages_size);
    return after ? after : before;
}

static bool open_pages(struct allocation *allocation) {
    if (allocation->open) return true;
    if (mprotect(allocation->pages, allocation->pages_size, PROT_READ | PROT_WRITE) != 0) return false;
    allocation->open = true;
    allocation->next_open = opened;
    opened = allocation;
    return true;
}

static void discard(struct allocation *allocation) {
    tdelete(allocation, &allocations, compare);
    munmap(allocation->pages - GUARD, allocation->end - allocation->start);
    free(allocation);
}

static struct allocation *map(const struct device *device, size_t size) {
    size_t pages_size = round_up(size, sysconf(_SC_PAGESIZE)), total = GUARD + pages_size + GUARD;
    struct allocation *allocation = malloc(sizeof *allocation);
    if (!allocation) return NULL;
    unsigned char *mapping = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) {
        free(allocation);
        return NULL;
    }
    *allocation = (struct allocation){
        .start = (uintptr_t)mapping,
        .end = (uintptr_t)mapping + total,
        .pages = mapping + GUARD,
        .data = mapping + GUARD + pages_size - round_up(size, ALIGNMENT),
        .pages_size = pages_size,
        .size = size,
        .device = device,
        .canary = next_canary(),
    };
    madvise(mapping, total, MADV_HUGEPAGE); // opening and closing take time for each page
    if (tsearch(allocation, &allocations, compare) && open_pages(allocation)) return allocation;
    discard(allocation);
    return NULL;
}

enum status memory_allocate(struct device *device, size_t size, void **data) {
    if (!data) return fail(INVALID_VALUE, "nowhere to put the address");
    *data = NULL;
    if (size == 0) return device->vendor == HIP ? SUCCESS : fail(INVALID_VALUE, "an allocation of no bytes");
    size_t available = device->bytes < device_capacity() ? device_capacity() - device->bytes : 0;
    if (size > available) return fail(OUT_OF_MEMORY, "%zu bytes wanted, %zu free", size, available);
    struct allocation *allocation = map(device, size);
    if (!allocation) return fail(OUT_OF_MEMORY, "the host cannot map %zu bytes", size);

    size_t end = size < POISONED_END ? size : POISONED_END;
    memset(allocation->data, POISON, end);
    if (size > end) memset(allocation->data + size - end, POISON, end);
    repair_canaries(allocation);
    device->allocations++;
    device->bytes += size;
    *data = allocation->data;
    return memory_close();
}

enum status memory_free(struct device *device, uintptr_t address) {
    if (address == 0) return SUCCESS;
    struct allocation *allocation = find(address);
    if (!allocation || address != (uintptr_t)allocation->data)
        return fail(INVALID_VALUE, "%#jx is not the start of a live allocation", (uintmax_t)address);
    if (allocation->device != device) return fail(INVALID_VALUE, "the memory belongs to another device");
    device->allocations--;
    device->bytes -= allocation->size;
    discard(allocation);
    return SUCCESS;
}

bool memory_owns(uintptr_t address) { return find(address) != NULL; }

bool memory_extent(uintptr_t address, void **data, size_t *size) {
    const struct allocation *allocation = find(address);
    if (!allocation || !holds(allocation, address, 1)) return false;
    *data = allocation->data;
    *size = allocation->size;
    return true;
}

enum status memory_open_range(const struct device *device, uintptr_t address, size_t size, void **data) {
    struct allocation *allocation = find(address);
    if (!allocation) return fail(INVALID_VALUE, "%#jx is not device memory", (uintmax_t)address);
    if (allocation->device != device) return fail(INVALID_VALUE, "the memory belongs to another device");
    ptrdiff_t offset = (ptrdiff_t)(address - (uintptr_t)allocation->data);
    if (!holds(allocation, address, size))
        return fail(INVALID_VALUE, "%zu bytes at offset %td overrun an allocation of %zu", size, offset,
                    allocation->size);
    if (!open_pages(allocation)) return fail(OUT_OF_MEMORY, "the host cannot open an allocation");
    *data = allocation->data + offset;
    return SUCCESS;
}

bool memory_open_around(const struct device *device, uintptr_t address) {
    struct allocation *allocation = find(address);
    return allocation && allocation->device == device && open_pages(allocation);
}

bool memory_open_on_fault(const struct device *device, uintptr_t address) {
    struct allocation *allocation = find(address);
    return allocation && !allocation->open && holds(allocation, address, 1) && memory_open_around(device, address);
}

enum status memory_close(void) {
    enum status status = SUCCESS;
    for (; opened; opened = opened->next_open) {
        const unsigned char *damage = repair_canaries(opened);
        if (damage)
            status = fail(ILLEGAL_ADDRESS, "a kernel wrote to byte %td of an allocation of %zu", damage - opened->data,
                          opened->size);
        mprotect(opened->pages, opened->pages_size, PROT_NONE);
        opened->open = false;
    }
    return status;
}

void memory_describe(uintptr_t address, char *text, size_t size) {
    const struct allocation *allocation = find(address);
    if (allocation)
        snprintf(text, size, "byte %td of an allocation of %zu", (ptrdiff_t)(address - (uintptr_t)allocation->data),
                 allocation->size);
    else
        snprintf(text, size, "%#jx, which is not device memory", (uintmax_t)address);
}
