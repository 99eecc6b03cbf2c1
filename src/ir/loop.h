/* Writing the parts of a loop, which lang/op.h lists in their order. */
#ifndef DEW_IR_LOOP_H
#define DEW_IR_LOOP_H

#include "ir/code.h"

static inline Ref loop_write_head(Writer *writer, Ref first, Ref last) {
    Instruction head = {.op = OP_LOOP, .component = writer_component(writer, first)};
    return write_step(writer, head, (Ref[]){first, last}, 2);
}

static inline Ref loop_write_state(Writer *writer, Ref head, Ref initial) {
    Instruction state = {.op = OP_STATE, .component = writer_component(writer, initial)};
    return write_step(writer, state, (Ref[]){head, initial}, 2);
}

static inline Ref loop_write_test(Writer *writer, Ref head, Ref condition) {
    return write_step(writer, (Instruction){.op = OP_WHILE, .component = BOOL}, (Ref[]){head, condition}, 2);
}

static inline Ref loop_write_next(Writer *writer, Ref previous, Ref state, Ref value) {
    Instruction next = {.op = OP_NEXT, .component = writer_component(writer, state)};
    return write_step(writer, next, (Ref[]){previous, state, value}, 3);
}

static inline Ref loop_write_end(Writer *writer, Ref head, Ref last_next) {
    return write_step(writer, (Instruction){.op = OP_END, .component = BOOL}, (Ref[]){head, last_next}, 2);
}

/* `state` counts from 0. */
static inline Ref loop_write_final(Writer *writer, Ref end, uint32_t state, Component component) {
    return write_step(writer, (Instruction){.op = OP_FINAL, .component = component, .slot = state}, &end, 1);
}

#endif
