/* Selects the language's loops. A loop goes on while any lane is still in it. Its variables live in the frame, but
 * those of an innermost one move to registers while it runs. */
#include "device/cpu/native/x86/select.h"

/* A variable left in memory delays every round, and so counts as several spills. */
enum { UNPINNED_COST = 3 };

static Bundle new_variable(Selector *selector, unsigned size) {
    Bundle variable = {.size = (uint8_t)size};
    Machine *machine = selector->machine;
    for (unsigned i = 0; i < bundle_count(selector, size); i++, machine->frame_bytes += vector_bytes(selector))
        variable.at[i] = vector_at(selector, (Location){IN_FRAME, 0, (int32_t)machine->frame_bytes}, false);
    return variable;
}

static Location home_of(const Selector *selector, Vector vector) {
    return selector->machine->vectors.items[vector].home;
}

static void assign_vector(Selector *selector, Vector variable, Vector value) {
    Location home = home_of(selector, variable);
    if (home.region == IN_REGISTER)
        vector_effect(selector, X86_MOVE, 0, variable, value, 0);
    else
        vector_effect(selector, X86_STORE, 0, 0, vector_at(selector, home, true), value);
}

static void assign(Selector *selector, Bundle variable, Bundle value) {
    value = bundle_mask(selector, value, variable.size);
    for (unsigned i = 0; i < bundle_count(selector, variable.size); i++)
        assign_vector(selector, variable.at[i], value.at[i]);
}

static void pin(Selector *selector, Loop *loop, Bundle *variable) {
    unsigned registers = x86_registers(selector->request);
    for (unsigned i = 0; i < bundle_count(selector, variable->size); i++) {
        if (loop->pinned == registers / 2) {
            selector->machine->spills += UNPINNED_COST;
            continue;
        }
        loop->homes[loop->pinned] = variable->at[i];
        variable->at[i] = loop->registers[loop->pinned] =
            vector_at(selector, (Location){IN_REGISTER, (uint16_t)(registers - 1 - loop->pinned), 0}, false);
        loop->pinned++;
    }
}

static void unpin(const Loop *loop, Bundle *variable) {
    for (unsigned i = 0; i < MOST_IN_BUNDLE; i++)
        for (unsigned j = 0; j < loop->pinned; j++)
            if (variable->at[i] == loop->registers[j]) variable->at[i] = loop->homes[j];
}

static bool can_pin(const Selector *selector, const Loop *loop) {
    for (Ref ref = loop->head + 1; ref < loop->end; ref++)
        if (selector->instructions[ref].op == OP_LOOP) return false;
    return !x86_needs_calls(selector->kernel);
}

static Bundle among_active(Selector *selector, Bundle mask) {
    mask = bundle_mask(selector, mask, 4);
    return selector->active.size ? bundle_op2(selector, X86_AND, mask, selector->active) : mask;
}

static Ref find_part(const Selector *selector, Op op, Ref head) {
    Ref ref = head;
    while (selector->instructions[ref].op != op || selector->instructions[ref].operands[0] != head) ref++;
    return ref;
}

static Ref select_head(Selector *selector, Ref head) {
    const Instruction *instructions = selector->instructions;
    const Ref *bounds = instructions[head].operands;
    /* What a loop were the first to ask for would be made in every round, or in none. */
    for (Ref ref = 0; !selector->depth && ref < head; ref++)
        if (kernel_streams(selector->kernel, &instructions[ref]) || instructions[ref].op == OP_POSITION)
            value_of(selector, ref);
    select_rare_test(selector);
    Loop *loop = &selector->loops[selector->depth++];
    *loop = (Loop){head, find_part(selector, OP_END, head), .outer = selector->active};
    loop->masked = spread_at(selector, bounds[1]) > SPREAD_SAME ||
                   spread_at(selector, find_part(selector, OP_WHILE, head)) > SPREAD_SAME;
    Bundle *values = selector->values, first = value_of(selector, bounds[0]);
    Bundle entering = bundle_not(selector, bundle_op2(selector, X86_ABOVE_32, first, value_of(selector, bounds[1])));
    if (spread_at(selector, head) <= SPREAD_SAME)
        vector_effect(selector, X86_WORD_PLUS, 0, selector->words[head] = vector_new_word(selector), first.at[0],
                      bundle_bits(selector, 4, 0).at[0]);
    else
        assign(selector, values[head] = new_variable(selector, 4), first);
    if (loop->masked)
        assign(selector, loop->kept = new_variable(selector, 4), entering = among_active(selector, entering));
    Ref ref;
    for (ref = head + 1; instructions[ref].op == OP_STATE; ref++) {
        values[ref] = new_variable(selector, (unsigned)lane_size(instructions[ref].component));
        assign(selector, values[ref], value_of(selector, instructions[ref].operands[1]));
        if (can_pin(selector, loop)) pin(selector, loop, &values[ref]);
    }
    if (loop->masked && can_pin(selector, loop)) pin(selector, loop, &loop->kept);
    if (loop->masked) selector->active = loop->kept;
    vector_effect(selector, X86_ENTER, loop->pinned, 0, bundle_any(selector, entering), 0);
    for (unsigned i = 0; i < loop->pinned; i++) assign_vector(selector, loop->registers[i], loop->homes[i]);
    vector_effect(selector, X86_TOP, 0, 0, 0, 0);
    if (selector->words[head])
        values[head] = bundle_repeat(4, vector_op(selector, X86_BROADCAST_32, 0, selector->words[head], 0, 0));
    return ref - 1;
}

static void select_test(Selector *selector, const Loop *loop, Ref condition) {
    if (selector->instructions[condition].op == OP_CONSTANT && selector->instructions[condition].value.whole) return;
    select_rare_test(selector);
    Bundle staying = value_of(selector, condition);
    if (loop->masked) staying = selector->active = among_active(selector, staying);
    vector_effect(selector, X86_STAY, 0, 0, bundle_any(selector, staying), 0);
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
        if (home_of(selector, values[ref].at[0]).region != NOWHERE)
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

static void select_repeat(Selector *selector, const Loop *loop) {
    Ref last = selector->instructions[loop->head].operands[1];
    Vector word = selector->words[loop->head];
    if (word && spread_at(selector, last) <= SPREAD_SAME) {
        if (loop->masked) assign(selector, loop->kept, selector->active);
        vector_effect(selector, X86_REPEAT_COUNTING, 0, 0, word, word_of(selector, last));
        return;
    }
    Bundle counter = selector->values[loop->head], one = bundle_bits(selector, 4, 1);
    Bundle more = among_active(selector, bundle_op2(selector, X86_ABOVE_32, value_of(selector, last), counter));
    if (word)
        vector_effect(selector, X86_WORD_PLUS, 0, word, word, one.at[0]);
    else
        assign(selector, counter, bundle_op2(selector, X86_PLUS_32, counter, one));
    assign(selector, loop->kept, more);
    vector_effect(selector, X86_REPEAT_IF_ANY, 0, 0, bundle_any(selector, more), 0);
}

static void select_end(Selector *selector, const Loop *loop) {
    select_rare_test(selector);
    select_repeat(selector, loop);
    for (unsigned i = 0; i < loop->pinned; i++) assign_vector(selector, loop->homes[i], loop->registers[i]);
    for (Ref ref = loop->head + 1; selector->instructions[ref].op == OP_STATE; ref++)
        unpin(loop, &selector->values[ref]);
    vector_effect(selector, X86_LEAVE, 0, 0, 0, 0);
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
    if (part->op == OP_WHILE) {
        select_test(selector, loop, part->operands[1]);
        return ref;
    }
    select_nexts(selector, loop, ref);
    select_end(selector, loop);
    return loop->end;
}
