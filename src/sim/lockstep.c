// A text whose lanes keep in step is compiled without optimisation. Its code is then in the order of the text, and each
// stack frame starts with the address of the frame before and a return address, on x86-64 and aarch64 alike.

#include "lockstep.h"

#include <string.h>

void place_read(struct place *place, const struct fiber *fiber, const struct dew_sim_request *request) {
    struct stack stack = fiber_stack(fiber);
    uintptr_t record[2];
    size_t offset = (uintptr_t)request->frame - (uintptr_t)stack.start;
    place->depth = 0;
    while (place->depth < DEW_SIM_MOST_CALLS && offset <= stack.size - sizeof record) {
        memcpy(record, stack.start + offset, sizeof record);
        place->calls[place->depth++] = record[1];
        if (record[0] <= (uintptr_t)stack.start + offset) break;
        offset = record[0] - (uintptr_t)stack.start;
    }
    // It stands at the loop's end, behind the lanes that are still in this round.
    if (request->operation == DEW_SIM_LOOP) place->calls[0] = request->value;
}

// Two threads are in the same function until their calls first differ, counting from the outermost.
int place_compare(const struct place *a, const struct place *b) {
    for (unsigned level = 1; level <= a->depth && level <= b->depth; level++) {
        uintptr_t first = a->calls[a->depth - level], second = b->calls[b->depth - level];
        if (first != second) return first < second ? -1 : 1;
    }
    return 0;
}
