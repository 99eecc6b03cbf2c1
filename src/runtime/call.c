#include "runtime/call.h"

#include <stdio.h>

void call_begin(Call *call, Runtime *runtime, Formula *formula) {
    call->runtime = runtime;
    call->formula = formula;
    call->offered = NULL;
    call->output_count = call->op_count = call->count = 0;
    call->has_count = false;
    call->engine = NULL;
}

static size_t variable_count(const Call *call) { return call->formula->names.entries.count; }

/* Arrays are numbered with the variables first, and then the outputs. */
static const Array *array_at(const Call *call, size_t i) {
    return i < variable_count(call) ? call->arguments[i].array : call->outputs[i - variable_count(call)];
}

typedef struct {
    char text[48];
} Title;

/* The formulas behind operators and functions name their variables by a digit. */
static Title title_of(const Call *call, size_t i) {
    Title title = {"the shape"};
    const char *name = i < variable_count(call) ? table_key(&call->formula->names, (uint32_t)i) : NULL;
    if (name)
        snprintf(title.text, sizeof title.text, *name <= '9' ? "operand %.40s" : "'%.40s'", name);
    else if (i != SIZE_MAX)
        snprintf(title.text, sizeof title.text, "output %u", (unsigned)(i - variable_count(call) + 1));
    return title;
}

static bool settle_engine(Call *call, Status *status) {
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < variable_count(call) + call->output_count; i++) {
        const Array *array = array_at(call, i);
        if (!array) continue;
        if (!array->storage) return status_fail(status, "%s is an array that has been freed", title_of(call, i).text);
        if (!call->engine) call->engine = array_engine(array), first = i;
        if (call->engine != array_engine(array))
            return status_fail(status, "%s is on %s, but %s is on %s (move an array with a:to(device))",
                               title_of(call, i).text, array_engine(array)->device->name,
                               first == SIZE_MAX ? "the call" : title_of(call, first).text, call->engine->device->name);
    }
    return call->engine || (call->engine = runtime_current(call->runtime, status));
}

/* An input of one element serves for any count. An output does not. */
static bool settle_count(Call *call, Status *status) {
    size_t first = SIZE_MAX;
    bool any = call->has_count;
    for (size_t i = 0; i < variable_count(call) + call->output_count; i++) {
        const Array *array = array_at(call, i);
        any |= array != NULL;
        if (!array || (array->count == 1 && i < variable_count(call))) continue;
        if (!call->has_count) call->has_count = true, call->count = array->count, first = i;
        if (array->count != call->count)
            return status_fail(status, "the lengths differ: %s has %zu elements, but %s has %zu",
                               title_of(call, first).text, call->count, title_of(call, i).text, array->count);
    }
    if (!call->has_count) call->count = 1;
    return any;
}

static bool settle_bindings(Call *call, Status *status) {
    for (size_t i = 0; i < variable_count(call); i++) {
        Argument *argument = &call->arguments[i];
        if (!argument->given)
            call->bindings[i] = (Binding){BINDING_NONE, {SCALAR, BOOL, true}};
        else if (!argument->array)
            call->bindings[i] = (Binding){BINDING_VALUE, argument->value.type};
        else if (argument->array->count == call->count)
            call->bindings[i] = (Binding){BINDING_ARRAY, argument->array->type};
        else if (array_get(argument->array, 0, &argument->value, status))
            call->bindings[i] = (Binding){BINDING_VALUE, argument->array->type};
        else
            return false;
        call->bindings[i].type.untyped |= call->bindings[i].type.component == BOOL;
    }
    return true;
}

static const Scalar *run_prologue(const Call *call, Plan *plan, Status *status) {
    Scalar *next = plan_arguments(plan);
    for (size_t i = 0; i < variable_count(call); i++) {
        if (call->bindings[i].kind == BINDING_ARRAY) continue;
        for (unsigned part = 0; part < shape_count(call->bindings[i].type.shape); part++)
            *next++ = call->arguments[i].given ? call->arguments[i].value.at[part] : (Scalar){0};
    }
    return plan_run_prologue(plan, status);
}

const Plan *call_evaluate(Call *call, const Scalar **components, Status *status) {
    for (size_t i = 0; i < variable_count(call); i++)
        if (call->arguments[i].array)
            return status_fail(status, "%s is an array, which eval does not take (use dew.map)",
                               title_of(call, i).text),
                   NULL;
    settle_bindings(call, status);
    Plan *plan = formula_plan(call->formula, &call->runtime->library, &(Signature){.bindings = call->bindings},
                              call->offered, status);
    return plan && (*components = run_prologue(call, plan, status)) ? plan : NULL;
}

Plan *call_prepare(Call *call, Status *status) {
    if (!settle_engine(call, status)) return NULL;
    bool sized = settle_count(call, status);
    if (!status_ok(status) || !settle_bindings(call, status)) return NULL;
    Type outputs[LIMIT_RESULTS];
    for (size_t i = 0; i < call->output_count; i++) outputs[i] = call->outputs[i]->type;
    Signature signature = {call->bindings, outputs, call->output_count, call->ops, call->op_count, call->engine};
    Plan *plan = formula_plan(call->formula, &call->runtime->library, &signature, call->offered, status);
    /* This comes last, since a misspelt variable is the likelier reason that no array is bound. */
    if (plan && !sized)
        status_fail(status, "no variable is an array, so the option 'shape'%s is needed",
                    call->op_count ? "" : " or 'out'");
    return status_ok(status) ? plan : NULL;
}

static bool run(Engine *engine, Plan *plan, const Launch *work, Status *status) {
    for (uint32_t i = 0; i < plan->kernel.folds.count; i++)
        plan->totals[i] = fold_identity(plan->kernel.folds.items[i]);
    if (!work->count) return true;
    void *compiled = cache_get(&engine->cache, engine->device, &plan->kernel, &plan->ticket, status);
    if (!compiled || !engine->device->methods->launch(engine->device, &plan->kernel, compiled, work, status))
        return false;
    engine->runtime->context.launches++;
    return true;
}

static bool launch(const Call *call, Plan *plan, const Array *const *outputs, Status *status) {
    Engine *engine = call->engine;
    void *arrays[LIMIT_INPUTS + LIMIT_RESULTS], **next = arrays;
    const Scalar *uniforms = run_prologue(call, plan, status);
    if (!uniforms) return false;
    for (size_t i = 0; i < variable_count(call); i++)
        if (call->bindings[i].kind == BINDING_ARRAY) *next++ = array_memory(call->arguments[i].array);
    for (size_t i = 0; i < call->output_count; i++) {
        *next++ = array_memory(outputs[i]);
        array_note_change(outputs[i]);
    }
    Launch work = {arrays, uniforms, call->count, plan->totals};
    /* A kernel's code and scratch space need device memory too, which the pool may be holding. */
    return run(engine, plan, &work, status) ||
           (pool_make_room(&engine->pool, engine->device, status) && run(engine, plan, &work, status));
}

static bool overlap(const Array *a, const Array *b) {
    return a->storage == b->storage && a->offset < b->offset + array_bytes(b) && b->offset < a->offset + array_bytes(a);
}

/* A kernel reads an element's inputs before it writes its results, so an output may be an input exactly. */
static bool needs_detour(const Call *call, const Array *output) {
    for (size_t i = 0; i < variable_count(call); i++) {
        const Array *input = call->arguments[i].array;
        if (call->bindings[i].kind == BINDING_ARRAY && overlap(input, output) && input->offset != output->offset)
            return true;
    }
    return false;
}

bool call_map(Call *call, Plan *plan, Status *status) {
    const Array *targets[LIMIT_RESULTS];
    Array detours[LIMIT_RESULTS];
    for (size_t i = 0; i < call->output_count; i++) {
        const Array *output = targets[i] = call->outputs[i];
        for (size_t j = 0; j < i; j++)
            if (overlap(output, call->outputs[j])) status_fail(status, "outputs %zu and %zu overlap", j + 1, i + 1);
        if (status_ok(status) && needs_detour(call, output) &&
            array_create(&detours[i], call->engine, output->type, output->count, status))
            targets[i] = &detours[i];
    }
    if (status_ok(status)) launch(call, plan, targets, status);
    for (size_t i = 0; i < call->output_count; i++) {
        if (targets[i] == call->outputs[i]) continue;
        if (status_ok(status)) array_copy(call->outputs[i], targets[i], status);
        array_free(&detours[i]);
    }
    return status_ok(status);
}

bool call_reduce(Call *call, Plan *plan, Status *status) { return launch(call, plan, call->outputs, status); }
