/* Under AVX-512 a comparison gives a mask register, and a choice takes one. A mask that goes straight from the one to
 * the other stays in such a register, while there is one to spare, and is never made into a vector. */
#include "device/cpu/native/x86/x86.h"

enum { FIRST_KEPT = 2, MASK_REGISTERS = 8 };
#define AS_VECTOR UINT32_MAX

static bool takes_mask(const Operation *operation, unsigned source) {
    Layout layout = x86_encodings[operation->opcode].layout;
    return source == 2 && (layout == BLEND || layout == MASKED);
}

/* A callback keeps no mask register, and a loop may come back to a use. */
static bool ends_masks(const Operation *operation) {
    return x86_calls_back(operation->opcode) || x86_encodings[operation->opcode].layout == CONTROL;
}

/* Sets each vector's last use, if all its uses take it as a mask with nothing in their way; or else AS_VECTOR. */
static void find_last_uses(const Machine *machine, uint32_t *last_uses) {
    uint32_t barrier = machine->operations.count;
    for (uint32_t at = machine->operations.count; at--;) {
        const Operation *operation = &machine->operations.items[at];
        if (operation->result && last_uses[operation->result] > barrier) last_uses[operation->result] = AS_VECTOR;
        if (ends_masks(operation)) barrier = at;
        for (unsigned i = 0; i < 3; i++) {
            uint32_t *last = &last_uses[operation->sources[i]];
            if (!takes_mask(operation, i)) *last = AS_VECTOR;
            if (!*last) *last = at;
        }
    }
}

void x86_keep_masks(Machine *machine) {
    uint32_t *last_uses = NEW(uint32_t, machine->vectors.count, machine->status);
    if (!last_uses) return;
    find_last_uses(machine, last_uses);
    uint32_t busy_until[MASK_REGISTERS] = {0};
    for (uint32_t at = 0; at < machine->operations.count; at++) {
        const Operation *operation = &machine->operations.items[at];
        if (!(x86_encodings[operation->opcode].flags & MASK) || last_uses[operation->result] == AS_VECTOR) continue;
        unsigned reg = FIRST_KEPT;
        while (reg < MASK_REGISTERS && busy_until[reg] > at) reg++;
        if (reg == MASK_REGISTERS) continue;
        busy_until[reg] = last_uses[operation->result];
        machine->vectors.items[operation->result].home = (Location){IN_REGISTER, (uint16_t)(FIRST_MASK + reg), 0};
    }
    free(last_uses);
}
