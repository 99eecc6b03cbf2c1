/* Selects arms: code that runs only if some lane needs it, and then changes those lanes of values from before it. */
#include "device/cpu/native/x86/select.h"

Bundle among_active(Selector *selector, Bundle mask) {
    if (!selector->active.size) return mask;
    return OP2(X86_AND, bundle_mask(selector, mask, 4), bundle_mask(selector, selector->active, 4));
}

/* Within an overlay, all the vectors of a copy come to have the same value too. */
Bundle arm_copy(Selector *selector, Bundle a) {
    unsigned period = selector->is_overlaid ? a.size / 4U : MOST_IN_BUNDLE;
    for (unsigned i = 0; i < bundle_count(selector, a.size); i++)
        a.at[i] = i < period ? vector_op(selector, X86_COPY, 0, a.at[i], 0, 0) : a.at[i - period];
    return a;
}

static void open_arm(Selector *selector, Bundle mask) {
    selector->arms[selector->arm_depth++] =
        (Arm){.mask = mask, .outer = selector->active, .leaves = selector->leaves.count};
}

void arm_begin(Selector *selector, Bundle mask, bool is_seldom) {
    open_arm(selector, mask);
    selector->active = among_active(selector, mask);
    vector_effect(selector, X86_BEGIN_ARM, is_seldom, 0, bundle_any(selector, selector->active), 0);
}

void arm_begin_as(Selector *selector, X86 opcode, bool is_seldom, Vector bits) {
    open_arm(selector, (Bundle){0});
    vector_effect(selector, opcode, is_seldom, 0, bits, 0);
}

void arm_replace(Selector *selector, Bundle copy, Bundle value) {
    for (unsigned i = 0; i < bundle_count(selector, copy.size); i++)
        if (i < copy.size / 4U || copy.at[i] != copy.at[i % (copy.size / 4U)])
            vector_replace(selector, copy.at[i], value.at[i]);
}

static void replace_lanes(Selector *selector, Bundle mask, Bundle copy, Bundle value) {
    arm_replace(selector, copy, bundle_choose(selector, mask, bundle_mask(selector, value, copy.size), copy));
}

void arm_merge(Selector *selector, Bundle copy, Bundle value) {
    replace_lanes(selector, selector->arms[selector->arm_depth - 1].mask, copy, value);
}

void arm_end(Selector *selector) {
    const Arm *arm = &selector->arms[--selector->arm_depth];
    vector_effect(selector, X86_END_ARM, 0, 0, 0, 0);
    selector->active = arm->outer;
    while (selector->leaves.count > arm->leaves)
        selector->values[selector->leaves.items[--selector->leaves.count]].size = 0;
}

static Ref merges_end(const Selector *selector, Ref when) {
    const Instruction *instructions = selector->instructions;
    Ref end = instructions[when].slot, count = selector->kernel->code.instructions.count;
    while (end < count && instructions[end].op == OP_MERGE && instructions[end].operands[0] == when) end++;
    return end;
}

void select_merges(Selector *selector, Ref when, Bundle mask) {
    const Instruction *instructions = selector->instructions;
    for (Ref merge = instructions[when].slot, end = merges_end(selector, when); merge < end; merge++)
        replace_lanes(selector, mask, selector->values[merge], value_of(selector, instructions[merge].operands[1]));
}

Ref select_branch(Selector *selector, Ref when) {
    const Instruction *instructions = selector->instructions;
    Bundle *values = selector->values, mask = value_of(selector, instructions[when].operands[0]);
    Ref first = instructions[when].slot, end = merges_end(selector, when);
    for (Ref merge = first; merge < end; merge++)
        values[merge] = arm_copy(selector, value_of(selector, instructions[merge].operands[2]));
    arm_begin(selector, mask, false);
    if (overlay_pays(selector, when)) {
        select_overlaid_arm(selector, when, mask);
    } else {
        select_range(selector, when + 1, first);
        select_merges(selector, when, mask);
    }
    arm_end(selector);
    for (Ref merge = first; merge < end; merge++)
        if (spread_at(selector, merge) <= SPREAD_SAME)
            values[merge] = bundle_repeat(values[merge].size, values[merge].at[0]);
    return end - 1;
}
