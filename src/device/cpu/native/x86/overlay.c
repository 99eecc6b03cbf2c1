/* Selects a costly arm twice. Where few elements take it, those seldom share a lane, so the vectors of each bundle are
 * laid over one another, and the arm is done for that one vector. Otherwise it is done as usual. */
#include "device/cpu/native/x86/select.h"

enum { LEAST_COST = 24, MOST_COST = 1000 };

/* A load and a loop depend on which elements the lanes are. */
bool overlay_pays(const Selector *selector, Ref when) {
    size_t cost = 0;
    if (selector->overlays || bundle_count(selector, 4) < 2 || spread_at(selector, when) <= SPREAD_SAME) return false;
    for (Ref ref = when + 1; ref < selector->instructions[when].slot; ref++) {
        Op op = selector->instructions[ref].op;
        if (op_class(op) == OPS_MEMORY || op_class(op) == OPS_LOOP) return false;
        cost += op_traits[op].cost;
    }
    return cost >= LEAST_COST && cost <= MOST_COST;
}

/* Gives the lanes that two vectors of the mask both have, and sets those that any has. */
static Vector find_clashes(Selector *selector, Bundle mask, Vector *any) {
    Vector clashes = 0;
    *any = mask.at[0];
    for (unsigned i = 1; i < bundle_count(selector, 4); i++) {
        Vector both = vector_op(selector, X86_AND, 0, *any, mask.at[i], 0);
        clashes = clashes ? vector_op(selector, X86_OR, 0, clashes, both, 0) : both;
        *any = vector_op(selector, X86_OR, 0, *any, mask.at[i], 0);
    }
    return clashes;
}

/* Lanes of 8 bytes take two vectors. */
static Bundle overlay(Selector *selector, Bundle value, Bundle mask) {
    unsigned period = value.size / 4U;
    mask = bundle_mask(selector, mask, value.size);
    for (unsigned i = period; i < bundle_count(selector, value.size); i++) {
        Vector *laid = &value.at[i % period];
        if (*laid != value.at[i]) *laid = vector_op(selector, X86_CHOOSE, value.size, *laid, value.at[i], mask.at[i]);
    }
    for (unsigned i = period; i < MOST_IN_BUNDLE; i++) value.at[i] = value.at[i % period];
    return value;
}

typedef struct {
    Ref ref;
    Bundle value;
} Input;
typedef LIST(Input) Inputs;

static bool is_listed(const Inputs *inputs, Ref ref) {
    for (uint32_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].ref == ref) return true;
    return false;
}

/* What the arm takes from before it, and is not the same in all lanes. */
static Inputs find_inputs(Selector *selector, Ref when) {
    Inputs inputs = {0};
    for (Ref ref = when + 1; ref < selector->instructions[when].slot; ref++)
        for (unsigned i = 0; i < selector->instructions[ref].count; i++) {
            Ref operand = selector->instructions[ref].operands[i];
            if (operand > when || spread_at(selector, operand) <= SPREAD_SAME || is_listed(&inputs, operand)) continue;
            (void)LIST_PUSH(inputs, ((Input){operand, value_of(selector, operand)}), selector->machine->status);
        }
    return inputs;
}

static void set_inputs(Selector *selector, const Inputs *inputs) {
    for (uint32_t i = 0; i < inputs->count; i++) selector->values[inputs->items[i].ref] = inputs->items[i].value;
}

static void select_arm(Selector *selector, Ref when) {
    Ref end = selector->instructions[when].slot;
    for (Ref ref = when + 1; ref < end; ref++)
        if (spread_at(selector, ref) != SPREAD_FIXED) selector->values[ref].size = 0;
    select_range(selector, when + 1, end);
}

void select_overlaid_arm(Selector *selector, Ref when, Bundle mask) {
    Bundle active = bundle_mask(selector, selector->active, 4);
    Inputs inputs = find_inputs(selector, when);
    Vector any, clashes = find_clashes(selector, active, &any);
    selector->overlays = true;

    arm_begin_as(selector, X86_BEGIN_ARM, false, clashes);
    select_arm(selector, when);
    select_merges(selector, when, mask);
    arm_end(selector);

    arm_begin_as(selector, X86_BEGIN_OTHER_ARM, false, clashes);
    selector->active = bundle_repeat(4, any);
    for (uint32_t i = 0; i < inputs.count; i++)
        selector->values[inputs.items[i].ref] = overlay(selector, inputs.items[i].value, active);
    selector->is_overlaid = true;
    select_arm(selector, when);
    selector->is_overlaid = false;
    set_inputs(selector, &inputs);
    select_merges(selector, when, mask);
    arm_end(selector);

    selector->overlays = false;
    free(inputs.items);
}
