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
    if (home.kind == IN_REGISTER)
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

static bool is_innermost(const Selector *selector, const Loop *loop) {
    for (Ref ref = loop->head + 1; ref < loop->end; ref++)
        if (selector->instructions[ref].op == OP_LOOP) return false;
    return true;
}

static Bundle lanes_in_use(Selector *selector) {
    Vector count =
        vector_op(selector, X86_BROADCAST_32, 0, vector_in_frame(selector, offsetof(Frame, lanes_in_use)), 0, 0);
    return OP2(X86_ABOVE_32, bundle_repeat(4, count), bundle_rising(selector, 4, selector->first));
}

static Bundle is_above(Selector *selector, Bundle a, Bundle b) {
    return bundle_mask(selector, OP2(SIZED(ABOVE, a.size), a, b), 4);
}

static Ref find_part(const Selector *selector, Op op, Ref head) {
    Ref ref = head;
    while (selector->instructions[ref].op != op || selector->instructions[ref].operands[0] != head) ref++;
    return ref;
}

/* What a loop were the first to ask for would be made in every round, or in none. */
static void select_leaves_before(Selector *selector, const Loop *loop) {
    for (const Instruction *at = &selector->instructions[loop->head]; at < &selector->instructions[loop->end]; at++)
        for (unsigned i = 0; i < at->count; i++)
            if (at->operands[i] < loop->head) value_of(selector, at->operands[i]);
}

/* A counter that is the same in all lanes is an integer in the frame, if it has 32 bits. */
static void select_counter(Selector *selector, Ref head, Bundle first) {
    if (spread_at(selector, head) <= SPREAD_SAME && first.size == 4) {
        selector->words[head] = vector_new_word(selector);
        vector_effect(selector, X86_WORD_PLUS, 0, selector->words[head], first.at[0],
                      bundle_bits(selector, 4, 0).at[0]);
    } else {
        selector->values[head] = new_variable(selector, first.size);
        assign(selector, selector->values[head], first);
    }
}

/* Gives the last. */
static Ref select_states(Selector *selector, Loop *loop) {
    const Instruction *instructions = selector->instructions;
    bool can_pin = is_innermost(selector, loop);
    Ref ref;
    for (ref = loop->head + 1; instructions[ref].op == OP_STATE; ref++) {
        Bundle *state = &selector->values[ref];
        *state = new_variable(selector, (unsigned)lane_size(instructions[ref].component));
        assign(selector, *state, value_of(selector, instructions[ref].operands[1]));
        if (can_pin) pin(selector, loop, state);
    }
    if (loop->masked && can_pin) pin(selector, loop, &loop->kept);
    return ref - 1;
}

static Ref select_head(Selector *selector, Ref head) {
    const Ref *bounds = selector->instructions[head].operands;
    Loop *loop = &selector->loops[selector->depth++];
    *loop = (Loop){.head = head, .end = find_part(selector, OP_END, head), .outer = selector->active};
    select_leaves_before(selector, loop);
    Bundle first = value_of(selector, bounds[0]);
    loop->masked = spread_at(selector, bounds[1]) > SPREAD_SAME || first.size == 8 ||
                   spread_at(selector, find_part(selector, OP_WHILE, head)) > SPREAD_SAME;
    Bundle entering = bundle_not(selector, is_above(selector, first, value_of(selector, bounds[1])));
    select_counter(selector, head, first);
    if (loop->masked) {
        entering = among_active(selector, OP2(X86_AND, entering, lanes_in_use(selector)));
        loop->kept = new_variable(selector, 4);
        assign(selector, loop->kept, entering);
    }
    Ref last_state = select_states(selector, loop);
    if (loop->masked) selector->active = loop->kept;
    vector_effect(selector, X86_ENTER, loop->pinned, 0, bundle_any(selector, entering), 0);
    for (unsigned i = 0; i < loop->pinned; i++) assign_vector(selector, loop->registers[i], loop->homes[i]);
    vector_effect(selector, X86_TOP, 0, 0, 0, 0);
    if (selector->words[head])
        selector->values[head] =
            bundle_repeat(4, vector_op(selector, X86_BROADCAST_32, 0, selector->words[head], 0, 0));
    return last_state;
}

static void select_test(Selector *selector, const Loop *loop, Ref condition) {
    if (selector->instructions[condition].op == OP_CONSTANT && selector->instructions[condition].value.whole) return;
    Bundle staying = value_of(selector, condition);
    if (loop->masked) staying = selector->active = among_active(selector, staying);
    vector_effect(selector, X86_STAY, 0, 0, bundle_any(selector, staying), 0);
}

/* All the states change at once, so one that becomes another's is read first. A lane that has left keeps only
 * what is read afterwards. */
static void select_nexts(Selector *selector, const Loop *loop, Ref first) {
    Bundle *values = selector->values;
    for (Ref ref = first; ref < loop->end; ref++) {
        values[ref] = value_of(selector, selector->instructions[ref].operands[2]);
        if (home_of(selector, values[ref].at[0]).kind != NOWHERE)
            values[ref] = bundle_op1(selector, X86_MOVE, 0, values[ref]);
    }
    for (Ref ref = first; ref < loop->end; ref++) {
        Ref state = selector->instructions[ref].operands[1];
        Bundle next = bundle_mask(selector, values[ref], values[state].size);
        if (loop->masked && selector->is_read_afterwards[state])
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
    Bundle counter = selector->values[loop->head], one = bundle_bits(selector, counter.size, 1);
    Bundle more = among_active(selector, is_above(selector, value_of(selector, last), counter));
    if (word)
        vector_effect(selector, X86_WORD_PLUS, 0, word, word, one.at[0]);
    else
        assign(selector, counter, OP2(SIZED(PLUS, counter.size), counter, one));
    assign(selector, loop->kept, more);
    vector_effect(selector, X86_REPEAT_IF_ANY, 0, 0, bundle_any(selector, more), 0);
}

static void select_end(Selector *selector, const Loop *loop) {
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
