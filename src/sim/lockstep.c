// A text with `volatile` in it is compiled without optimisation. Its code is then in the order of the text, and each
// stack frame starts with the address of the frame before and a return address, on x86-64 and aarch64 alike.

#include "lockstep.h"

#include <string.h>

void place_read(struct place *place, const struct fiber *fiber, uintptr_t frame) {
    struct stack stack = fiber_stack(fiber);
    uintptr_t record[2];
    size_t offset = frame - (uintptr_t)stack.start;
    place->depth = 0;
    while (place->depth < MOST_CALLS && offset <= stack.size - sizeof record) {
        memcpy(record, stack.start + offset, sizeof record);
        place->calls[place->depth++] = record[1];
        if (record[0] <= (uintptr_t)stack.start + offset) break;
        offset = record[0] - (uintptr_t)stack.start;
    }
}

// Two threads are in the same function until their calls first differ, counting from the outermost.
int place_compare(const struct place *a, const struct place *b) {
    for (unsigned level = 1; level <= a->depth && level <= b->depth; level++) {
        uintptr_t first = a->calls[a->depth - level], second = b->calls[b->depth - level];
        if (first != second) return first < second ? -1 : 1;
    }
    return 0;
}
