/* Keeps a call's outputs from spoiling its inputs or each other. One that overlaps an input is written to a temporary
 * array and then copied, unless each element overlaps only its own input. One whose memory pending arrays should keep
 * is written to a temporary array too, and then takes that one's memory. */
#include "runtime/pending.h"
#include "runtime/view.h"

static bool have_same_strides(const Array *a, const Array *b) {
    if (!axes_equal(&a->axes, &b->axes)) return false;
    for (unsigned i = 0; i < a->axes.rank; i++)
        if (a->axes.at[i] > 1 && a->strides.at[i] != b->strides.at[i]) return false;
    return true;
}

/* Whether they are one view moved on by equal steps, as the slices along an axis are. */
static bool are_evenly_spaced(const Call *call) {
    const Array *first = call->outputs[0];
    ptrdiff_t step = call->outputs[1]->offset - first->offset;
    for (size_t i = 1; i < call->output_count; i++) {
        const Array *own = call->outputs[i];
        if (own->storage != first->storage || own->offset - call->outputs[i - 1]->offset != step) return false;
        if (!type_equal(own->type, first->type) || !have_same_strides(own, first)) return false;
        if (array_is_split(own) || array_is_split(first)) return false;
    }
    return true;
}

bool call_check_outputs(const Call *call, Status *status) {
    bool first_stands_for_all = call->output_count > 2 && are_evenly_spaced(call);
    for (size_t i = 0; i < call->output_count; i++) {
        if ((!i || !first_stands_for_all) && view_repeats(call->outputs[i]))
            return status_fail(status, "the elements of output %zu overlap each other", i + 1);
        for (size_t j = 0; j < (first_stands_for_all ? size_min(i, 1) : i); j++)
            if (views_overlap(call->outputs[i], call->outputs[j]))
                return status_fail(status, "outputs %zu and %zu overlap", j + 1, i + 1);
    }
    return true;
}

/* Whether each component of the first element of `part` is one of the first element of `whole`. */
static bool starts_within(const Array *part, const Array *whole) {
    ptrdiff_t distance = (ptrdiff_t)((uintptr_t)array_memory(part) - (uintptr_t)array_memory(whole));
    if (array_is_split(part) || array_is_split(whole))
        return !distance && type_equal(part->type, whole->type) && part->strides.part == whole->strides.part &&
               (!is_matrix(part->type.structure) || part->strides.column == whole->strides.column);
    return distance >= 0 && (size_t)distance + type_size(part->type) <= type_size(whole->type);
}

/* Such as an array and itself, or `p` and `p.x`. */
static bool are_in_step(const Call *call, const Array *input, const Array *output) {
    if (input->axes.count != call->axes.count) return false;
    if (input->is_packed && output->is_packed)
        return array_memory(input) == array_memory(output) && type_size(input->type) == type_size(output->type);
    if (!have_same_strides(input, output) || view_repeats(input)) return false;
    return starts_within(output, input) || starts_within(input, output);
}

static bool may_share_memory(const Call *call, const Storage *storage) {
    for (size_t i = 0, count = call_variable_count(call); i < count; i++) {
        const Array *input = call->arguments[i].array;
        if (input && (input->storage == storage || input->storage->lent)) return true;
    }
    return storage->lent;
}

Overlap call_overlap(const Call *call, const Plan *plan, const Array *output) {
    Overlap overlap = OVERLAP_NONE;
    for (size_t i = 0; i < call_variable_count(call); i++) {
        const Array *input = call->arguments[i].array;
        if (!input || !views_overlap(input, output)) continue;
        if (plan->signature.variables[i].indexed || !are_in_step(call, input, output)) return OVERLAP_ANY;
        overlap = OVERLAP_IN_STEP;
    }
    return overlap;
}

typedef struct {
    const Array *output;
    Array temporary; /* with no storage if none is needed */
    bool exchanges;
} Detour;

static bool begin_detour(Call *call, const Plan *plan, size_t i, Detour *detour, Status *status) {
    const Array *output = detour->output;
    detour->exchanges = readers_should_keep(output);
    if (!detour->exchanges && !array_claim(output, status)) return false;
    if (!detour->exchanges && call_overlap(call, plan, output) != OVERLAP_ANY) return true;
    if (!array_create(&detour->temporary, call->queue, output->type, &output->axes, status)) return false;
    call->outputs[i] = &detour->temporary;
    return true;
}

static void end_detour(Detour *detour, Status *status) {
    if (status_ok(status) && detour->exchanges)
        readers_keep(detour->output, &detour->temporary);
    else if (status_ok(status) && detour->temporary.storage)
        array_copy(detour->output, &detour->temporary, status);
    array_free(&detour->temporary);
}

/* The temporary arrays are packed, and so may need another plan. */
static __attribute__((noinline)) bool map_with_detours(Call *call, const Plan *plan, Status *status) {
    Detour *detours = NEW(Detour, call->output_count, status);
    if (!detours) return false;
    for (size_t i = 0; i < call->output_count; i++) {
        detours[i].output = call->outputs[i];
        if (status_ok(status)) begin_detour(call, plan, i, &detours[i], status);
    }
    Plan *other = status_ok(status) ? call_prepare(call, status) : NULL;
    if (other) call_map(call, other, status);
    for (size_t i = 0; i < call->output_count; i++) {
        call->outputs[i] = detours[i].output;
        end_detour(&detours[i], status);
    }
    free(detours);
    return status_ok(status);
}

/* No pending argument reads an output that has been claimed, so only the call's own arguments can overlap one. */
bool call_map(Call *call, Plan *plan, Status *status) {
    bool is_in_place = false;
    if ((call->output_count > 1 || !call->outputs[0]->is_packed) && !call_check_outputs(call, status)) return false;
    for (size_t i = 0; i < call->output_count; i++) {
        if (!array_is_claimed(call->outputs[i])) return map_with_detours(call, plan, status);
        if (!may_share_memory(call, call->outputs[i]->storage)) continue;
        Overlap overlap = call_overlap(call, plan, call->outputs[i]);
        if (overlap == OVERLAP_ANY) return map_with_detours(call, plan, status);
        is_in_place |= overlap == OVERLAP_IN_STEP;
    }
    return call_launch(call, plan, is_in_place, NULL, status);
}
