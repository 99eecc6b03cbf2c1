// Room for what the race check remembers about the memory of one launch.

#ifndef DEW_SIM_SHADOW_H
#define DEW_SIM_SHADOW_H

#include "module.h"
#include "order.h"

#include <stdint.h>

// An access. One that is all zeros stands for none.
struct record {
    uint32_t time;
    uint32_t site; // from the start of the module
    uint16_t thread, access;
};

// Each cell has a record in each plane. Threads may share reads, and writes that are atomic or volatile, so two of
// each are kept.
enum { PLAIN_WRITE = 0, MARKED_WRITES = 1, READS = 3, PLANES = 5 };

// An allocation, a shared variable, or the rest of the module's variables.
struct region {
    uintptr_t start;
    size_t size;
    bool is_shared;
    bool is_read_only; // it came only as a pointer to const, and has not been written
    unsigned shift;    // a cell is of 4 bytes, until an access takes part of one
    size_t cells;
    struct record *records; // null until it is first needed
    struct region *next;
};

void shadow_start(const struct module *module);
void shadow_finish(void);

// Notes a pointer among the kernel's arguments.
void shadow_add_argument(uintptr_t address, bool is_const);
// NULL for memory that is not the device's.
struct region *shadow_find(uintptr_t address);
// Gives the region records, with cells no larger than these bytes need. False if the host has no room.
bool shadow_prepare(struct region *region, size_t offset, size_t size);

static inline struct record *shadow_record(const struct region *region, int plane, size_t cell) {
    return &region->records[plane * region->cells + cell];
}

#endif
