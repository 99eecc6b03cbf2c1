/* Selects the language's loops. The counter and the states live in the frame, and a loop goes on while any lane is
 * still in it. */
#include "device/cpu/native/x86_select.h"

static Bundle new_variable(Selector *selector, unsigned size, bool same) {
    Bundle variable = {.size = (uint8_t)size};
    Machine *machine = selector->machine;
    for (unsigned i = 0; i < (same ? 1 : bundle_count(selector, size));
         i++, machine->frame_bytes += vector_bytes(selector))
        variable.at[i] = vector_at(selector, (Location){IN_FRAME, 0, (int32_t)machine->frame_bytes}, false);
    return same ? bundle_repeat(size, variable.at[0]) : variable;
}

static Location home_of(const Selector *selector, Vector vector) {
    return selector->machine->vectors.items[vector].home;
}

static void assign(Selector *selector, Bundle variable, Bundle value) {
    value = bundle_mask(selector, value, variable.size);
    for (unsigned i = 0; i < bundle_count(selector, variable.size); i++)
        if (!i || variable.at[i] != variable.at[0])
            vector_effect(selector, X86_STORE, 0, 0, vector_at(selector, home_of(selector, variable.at[i]), true),
                          value.at[i]);
}

static Bundle among_active(Selector *selector, Bundle mask) {
    mask = bundle_mask(selector, mask, 4);
    return selector->active.size ? bundle_op2(selector, X86_AND, mask, selector->active) : mask;
}

static void go_on_if_any(Selector *selector, X86 opcode, Bundle mask) {
    vector_effect(selector, opcode, 0, 0, bundle_any(selector, mask), 0);
}

static Ref find_part(const Selector *selector, Op op, Ref head) {
    Ref ref = head;
    while (selector->instructions[ref].op != op || selector->instructions[ref].operands[0] != head) ref++;
    return ref;
}

static Ref select_head(Selector *selector, Ref head) {
    const Instruction *instructions = selector->instructions;
    const Ref *bounds = instructions[head].operands;
    const uint8_t *spreads = selector->spreads;
    /* What a loop were the first to ask for would be made in every round, or in none. */
    for (Ref ref = 0; !selector->depth && ref < head; ref++)
        if (instructions[ref].op == OP_LOAD || instructions[ref].op == OP_POSITION) value_of(selector, ref);
    select_rare_test(selector);
    Ref ref = head;
    do {
        selector->values[ref] =
            new_variable(selector, (unsigned)lane_size(instructions[ref].component), spreads[ref] <= SPREAD_SAME);
        assign(selector, selector->values[ref], value_of(selector, instructions[ref].operands[ref != head]));
    } while (instructions[++ref].op == OP_STATE);
    Loop *loop = &selector->loops[selector->depth++];
    *loop = (Loop){head, find_part(selector, OP_END, head), .outer = selector->active};
    loop->masked = spreads[bounds[1]] > SPREAD_SAME || spreads[find_part(selector, OP_WHILE, head)] > SPREAD_SAME;
    Bundle entering = bundle_not(
        selector, bundle_op2(selector, X86_ABOVE_32, value_of(selector, bounds[0]), value_of(selector, bounds[1])));
    if (loop->masked) {
        entering = among_active(selector, entering);
        selector->active = loop->kept = new_variable(selector, 4, false);
        assign(selector, loop->kept, entering);
    }
    go_on_if_any(selector, X86_ENTER, entering);
    return ref - 1;
}

static void select_test(Selector *selector, const Loop *loop, Ref condition) {
    if (selector->instructions[condition].op == OP_CONSTANT && selector->instructions[condition].value.whole) return;
    select_rare_test(selector);
    Bundle staying = value_of(selector, condition);
    if (loop->masked) staying = selector->active = among_active(selector, staying);
    go_on_if_any(selector, X86_STAY, staying);
}

static bool is_read_afterwards(const Selector *selector, const Loop *loop, Ref state) {
    for (Ref ref = loop->end; ref < selector->kernel->code.instructions.count; ref++) {
        const Instruction *final = &selector->instructions[ref];
        if (final->op == OP_FINAL && final->operands[0] == loop->end && loop->head + 1 + final->slot == state)
            return true;
    }
    return false;
}

/* All the states change at once, so one that becomes another's is read first. A lane that has left keeps only
 * what is read afterwards. */
static void select_nexts(Selector *selector, const Loop *loop, Ref first) {
    Bundle *values = selector->values;
    for (Ref ref = first; ref < loop->end; ref++) {
        values[ref] = value_of(selector, selector->instructions[ref].operands[2]);
        if (home_of(selector, values[ref].at[0]).region == IN_FRAME)
            values[ref] = bundle_op1(selector, X86_MOVE, 0, values[ref]);
    }
    for (Ref ref = first; ref < loop->end; ref++) {
        Ref state = selector->instructions[ref].operands[1];
        Bundle next = bundle_mask(selector, values[ref], values[state].size);
        if (loop->masked && is_read_afterwards(selector, loop, state))
            next = bundle_choose(selector, selector->active, next, values[state]);
        assign(selector, values[state], next);
    }
}

static void select_end(Selector *selector, const Loop *loop) {
    Ref last = selector->instructions[loop->head].operands[1];
    select_rare_test(selector);
    Bundle counter = selector->values[loop->head],
           more = bundle_op2(selector, X86_ABOVE_32, value_of(selector, last), counter);
    assign(selector, counter, bundle_op2(selector, X86_PLUS_32, counter, bundle_bits(selector, 4, 1)));
    if (selector->spreads[loop->head] > SPREAD_SAME || selector->spreads[last] > SPREAD_SAME)
        more = selector->active = among_active(selector, more);
    if (loop->masked) assign(selector, loop->kept, selector->active);
    go_on_if_any(selector, X86_REPEAT, more);
    selector->active = loop->outer;
    selector->depth--;
}

Ref select_loop_part(Selector *selector, Ref ref) {
    const Instruction *part = &selector->instructions[ref];
    if (part->op == OP_LOOP) return select_head(selector, ref);
    if (part->op == OP_FINAL) {
        selector->values[ref] =
            selector->values[selector->instructions[part->operands[0]].operands[0] + 1 + part->slot];
        return ref;
    }
    const Loop *loop = &selector->loops[selector->depth - 1];
    if (part->op == OP_WHILE) return select_test(selector, loop, part->operands[1]), ref;
    select_nexts(selector, loop, ref);
    select_end(selector, loop);
    return loop->end;
}
