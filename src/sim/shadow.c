// A region's planes lie one after another in a mapping that is filled on demand. So an output that is only written
// costs three times its size, and an input that is only read costs nothing.

#include "shadow.h"
#include "memory.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { RECENT = 64 };

static const struct module *module;
static struct region *in_module, *allocations;
// The guards keep allocations 32 MiB apart, so the high bits of an address make a good hash.
static struct region *recent[RECENT];

static bool holds(const struct region *region, uintptr_t address) { return address - region->start < region->size; }
static size_t mapped_size(size_t cells) { return PLANES * cells * sizeof(struct record); }

static struct region *add(struct region **list, const void *start, size_t size, bool is_shared) {
    struct region *region = malloc(sizeof *region);
    if (!region) return NULL;
    *region = (struct region){.start = (uintptr_t)start, .size = size, .is_shared = is_shared, .next = *list};
    *list = region;
    return region;
}

// The whole module comes last in its list, so that it takes only what is not shared.
void shadow_start(const struct module *running) {
    module = running;
    add(&in_module, module->start, module->size, false);
    if (module->dynamic_shared) add(&in_module, module->dynamic_shared, DEW_SIM_SHARED_ROOM, true);
    for (const struct variable *variable = module->shared; variable; variable = variable->next)
        add(&in_module, variable->address, variable->size, true);
}

static void clear(struct region **list) {
    while (*list) {
        struct region *region = *list;
        *list = region->next;
        if (region->records) munmap(region->records, mapped_size(region->cells));
        free(region);
    }
}

void shadow_finish(void) {
    clear(&in_module);
    clear(&allocations);
    for (int i = 0; i < RECENT; i++) recent[i] = NULL;
}

static struct region *search(struct region *list, uintptr_t address) {
    while (list && !holds(list, address)) list = list->next;
    return list;
}

static struct region *add_allocation(uintptr_t address) {
    void *start;
    size_t size;
    return memory_extent(address, &start, &size) ? add(&allocations, start, size, false) : NULL;
}

void shadow_add_argument(uintptr_t address, bool is_const) {
    struct region *region = search(allocations, address);
    if (region) {
        region->is_read_only &= is_const;
        return;
    }
    region = add_allocation(address);
    if (region) region->is_read_only = is_const;
}

struct region *shadow_find(uintptr_t address) {
    if (address - (uintptr_t)module->start < module->size) return search(in_module, address);
    struct region **hint = &recent[(address >> 24) % RECENT];
    if (*hint && holds(*hint, address)) return *hint;
    *hint = search(allocations, address);
    if (!*hint) *hint = add_allocation(address);
    return *hint;
}

static void copy_records(const struct region *to, const struct region *from) {
    for (int plane = 0; plane < PLANES; plane++) {
        for (size_t cell = 0; cell < to->cells; cell++) {
            const struct record *record = shadow_record(from, plane, cell >> from->shift);
            if (record->time) *shadow_record(to, plane, cell) = *record;
        }
    }
}

bool shadow_prepare(struct region *region, size_t offset, size_t size) {
    unsigned shift = (offset | size) % 4 ? 0 : 2;
    if (region->records && region->shift <= shift) return true;

    struct region grown = *region;
    grown.shift = shift;
    grown.cells = ((region->size - 1) >> shift) + 1;
    grown.records = mmap(NULL, mapped_size(grown.cells), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (grown.records == MAP_FAILED) return false;
    if (mapped_size(grown.cells) > 16 << 20) madvise(grown.records, mapped_size(grown.cells), MADV_HUGEPAGE);
    if (region->records) {
        copy_records(&grown, region);
        munmap(region->records, mapped_size(region->cells));
    }
    *region = grown;
    return true;
}
