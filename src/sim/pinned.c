// A list serves, since a program pins few blocks.

#include "pinned.h"

#include <stdint.h>
#include <stdlib.h>

static struct pinned *blocks;

enum status pinned_allocate(size_t size, unsigned flags, void **data) {
    if (!data) return fail(INVALID_VALUE, "nowhere to put the address");
    if (flags) return fail(INVALID_VALUE, "flags for pinned memory are not simulated");
    struct pinned *block = size < SIZE_MAX / 2 ? malloc(sizeof *block + size) : NULL;
    if (!block) return fail(OUT_OF_MEMORY, "the host cannot pin %zu bytes", size);
    *block = (struct pinned){.next = blocks, .size = size};
    blocks = block;
    *data = block->bytes;
    return SUCCESS;
}

enum status pinned_free(void *data) {
    struct pinned **link = &blocks;
    while (*link && (*link)->bytes != data) link = &(*link)->next;
    struct pinned *block = *link;
    if (!block) return fail(INVALID_VALUE, "%p is not the start of pinned memory", data);
    if (block->copies) return fail(INVALID_VALUE, "a copy that has not been waited for uses the pinned memory");
    *link = block->next;
    free(block);
    return SUCCESS;
}

struct pinned *pinned_find(const void *address) {
    struct pinned *block = blocks;
    while (block && (uintptr_t)address - (uintptr_t)block->bytes >= block->size) block = block->next;
    return block;
}

size_t pinned_count(void) {
    size_t count = 0;
    for (const struct pinned *block = blocks; block; block = block->next) count++;
    return count;
}
