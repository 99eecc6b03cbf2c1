#include "runtime/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ir/rounds.h"

void call_begin(Call *call, Runtime *runtime, Formula *formula) {
    call->runtime = runtime;
    call->formula = formula;
    call->offered = NULL;
    call->output_count = call->op_count = 0;
    call->has_shape = call->has_axis = false;
    call->pattern = PATTERN_PLAIN;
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
        if (array_fate(array))
            return status_fail(status, "%s is an array that has been %s", title_of(call, i).text, array_fate(array));
        if (i >= variable_count(call) && array->storage->read_only)
            return status_fail(status, "%s is read-only", title_of(call, i).text);
        if (!call->engine) {
            call->engine = array_engine(array);
            first = i;
        }
        if (call->engine != array_engine(array))
            return status_fail(status, "%s is on %s, but %s is on %s (move an array with a:to(device))",
                               title_of(call, i).text, array_engine(array)->device->name,
                               first == SIZE_MAX ? "the call" : title_of(call, first).text, call->engine->device->name);
    }
    return call->engine || (call->engine = runtime_current(call->runtime, status));
}

static bool fail_shapes(const Call *call, size_t first, size_t second, const Axes *axes, Status *status) {
    const Axes *earlier = first == SIZE_MAX ? &call->axes : &array_at(call, first)->axes;
    if (earlier->rank == 1 && axes->rank == 1)
        return status_fail(status, "the lengths differ: %s has %zu elements, but %s has %zu",
                           title_of(call, first).text, earlier->count, title_of(call, second).text, axes->count);
    return status_fail(status, "the shapes do not %s: %s is %s, but %s is %s",
                       second < variable_count(call) ? "broadcast" : "agree", title_of(call, first).text,
                       axes_text(earlier).text, title_of(call, second).text, axes_text(axes).text);
}

/* With nothing else to go by, a call covers the arrays that it indexes, if they agree. */
static bool take_shape_of_tables(Call *call) {
    bool any = false, agree = true;
    for (size_t i = 0; i < variable_count(call); i++) {
        const Array *array = call->arguments[i].array;
        if (!array) continue;
        if (!any) {
            call->axes = array->axes;
            any = true;
        }
        agree &= axes_equal(&call->axes, &array->axes);
    }
    if (!any || !agree) call->axes = axes_flat(1);
    return any && agree;
}

static bool check_guessed_shape(const Call *call, Status *status) {
    Coverage *coverage = &call->formula->coverage;
    if (!coverage->known && !coverage_find(call->formula->root, coverage, status)) return false;
    return coverage_check(coverage, &call->axes, status);
}

/* An earlier input that cannot be broadcast with this one. */
static size_t find_misfit(const Call *call, const uint8_t *roles, size_t input, size_t otherwise) {
    for (size_t i = 0; i < input; i++) {
        Axes both = call->arguments[input].array->axes;
        if (call->arguments[i].array && roles[i] != ROLE_TABLE &&
            !axes_broadcast(&both, &call->arguments[i].array->axes))
            return i;
    }
    return otherwise;
}

/* The inputs broadcast to the shape of a map's outputs, or to the one that was given, or else together. Gives whether
 * any of those has settled it. */
static bool settle_shape(Call *call, const uint8_t *roles, Status *status) {
    size_t count = variable_count(call), first = SIZE_MAX;
    for (size_t i = 0; !call->pattern && i < call->output_count; i++) {
        const Axes *axes = &call->outputs[i]->axes;
        if (!call->has_shape) {
            call->has_shape = true;
            call->axes = *axes;
            first = count + i;
        } else if (!axes_equal(axes, &call->axes)) {
            return fail_shapes(call, first, count + i, axes, status);
        }
    }
    bool any = call->has_shape;
    for (size_t i = 0; i < count; i++) {
        const Array *array = call->arguments[i].array;
        if (!array || roles[i] == ROLE_TABLE) continue;
        if (!any) {
            call->axes = array->axes;
            any = true;
        }
        if (axes_equal(&array->axes, &call->axes)) continue;
        Axes wide = call->axes;
        if (!axes_broadcast(&wide, &array->axes) || (call->has_shape && !axes_equal(&wide, &call->axes)))
            return fail_shapes(call, find_misfit(call, roles, i, first), i, &array->axes, status);
        if (!axes_settle(&wide, status)) return false;
        call->axes = wide;
    }
    call->has_shape = any;
    return any;
}

static Outline outline_of(const Axes *axes) {
    Outline outline = {true, (uint8_t)axes->rank, axes->count > INT32_MAX, 0};
    for (unsigned i = 0; i < axes->rank; i++) outline.long_axes |= (axes->at[i] > INT32_MAX) << i;
    return outline;
}

static Binding bind_array(const Call *call, const Array *array, uint8_t role) {
    Binding binding = {BINDING_ARRAY, .type = array->type, .indexed = role & ROLE_TABLE};
    if (binding.indexed) binding.outline = outline_of(&array->axes);
    if (role == ROLE_TABLE) binding.kind = BINDING_TABLE;
    if (role == ROLE_TABLE || array->axes.count == call->axes.count) return binding;
    binding.kind = BINDING_BROADCAST;
    for (unsigned i = 0; i < array->axes.rank; i++)
        binding.spans |= (array->axes.at[i] != 1) << (i + call->axes.rank - array->axes.rank);
    return binding;
}

static Binding bind_value(const Argument *argument) {
    return argument->given ? (Binding){BINDING_VALUE, .type = argument->value.type}
                           : (Binding){BINDING_NONE, .type = {SCALAR, BOOL, true}};
}

static const Scalar *run_prologue(const Call *call, Plan *plan, const Axes *own, Status *status) {
    const Axes *shapes[1 + LIMIT_INPUTS], **shape = shapes;
    Scalar *next = plan_arguments(plan);
    *shape++ = own;
    for (size_t i = 0; i < variable_count(call); i++) {
        const Argument *argument = &call->arguments[i];
        if (binding_is_table(&call->bindings[i])) *shape++ = &argument->array->axes;
        for (unsigned part = 0; !argument->array && part < shape_count(call->bindings[i].type.shape); part++)
            *next++ = argument->given ? argument->value.at[part] : (Scalar){0};
    }
    return plan_run_prologue(plan, shapes, &call->runtime->context, status);
}

const Plan *call_evaluate(Call *call, const Scalar **components, Status *status) {
    static const Axes single = {1, LIMIT_AXES, {1, 1, 1, 1, 1, 1, 1, 1}};
    for (size_t i = 0; i < variable_count(call); i++) {
        if (call->arguments[i].array) {
            status_fail(status, "%s is an array, which eval does not take (use dew.map)", title_of(call, i).text);
            return NULL;
        }
        call->bindings[i] = bind_value(&call->arguments[i]);
    }
    Plan *plan = formula_plan(call->formula, &call->runtime->library, &(Signature){.bindings = call->bindings},
                              call->offered, status);
    return plan && (*components = run_prologue(call, plan, &single, status)) ? plan : NULL;
}

static bool stands_for(const Array *array, Type type, const Array *first) {
    return !array_fate(array) && type_equal(array->type, type) && array_engine(array) == array_engine(first) &&
           axes_equal(&array->axes, &first->axes);
}

/* The commonest call is a map into arrays, with nothing broadcast or indexed, that is like the one before. Seeing
 * that in one pass saves a good part of a small launch. */
static Plan *repeat_plan(Call *call) {
    Plan *plan = call->formula->plans[0];
    const Array *first = call->output_count ? call->outputs[0] : NULL;
    if (!plan || !first || !first->storage || call->has_shape || call->engine || call->pattern || call->op_count)
        return NULL;
    const Signature *last = &plan->signature;
    if (last->engine != array_engine(first) || last->output_count != call->output_count || last->pattern ||
        last->outline.rank != first->axes.rank || last->outline.long_count || last->outline.long_axes ||
        !first->axes.count || first->axes.count > INT32_MAX)
        return NULL;
    for (size_t i = 0; i < call->output_count; i++)
        if (!stands_for(call->outputs[i], last->outputs[i], first) || call->outputs[i]->storage->read_only) return NULL;
    for (size_t i = 0, count = variable_count(call); i < count; i++) {
        const Argument *argument = &call->arguments[i];
        const Binding *binding = &last->bindings[i];
        if (argument->array ? binding->kind != BINDING_ARRAY || binding->indexed ||
                                  !stands_for(argument->array, binding->type, first)
                            : binding->kind != BINDING_VALUE || !argument->given ||
                                  memcmp(&argument->value.type, &binding->type, sizeof(Type)) != 0)
            return NULL;
        call->bindings[i] = *binding;
    }
    call->engine = last->engine;
    call->axes = first->axes;
    call->has_shape = true;
    return plan;
}

static __attribute__((noinline)) Plan *find_plan(Call *call, Status *status) {
    const uint8_t *roles = settle_engine(call, status) ? formula_roles(call->formula, status) : NULL;
    bool sized = roles && settle_shape(call, roles, status);
    if (!roles || !status_ok(status)) return NULL;
    bool guessed = !sized && take_shape_of_tables(call);
    sized |= guessed;
    for (size_t i = 0; i < variable_count(call); i++) {
        const Argument *argument = &call->arguments[i];
        call->bindings[i] = argument->array ? bind_array(call, argument->array, roles[i]) : bind_value(argument);
    }
    Type outputs[LIMIT_RESULTS];
    for (size_t i = 0; i < call->output_count; i++) outputs[i] = call->outputs[i]->type;
    Signature signature = {call->bindings, outputs,        call->output_count,
                           call->ops,      call->op_count, sized ? outline_of(&call->axes) : (Outline){0},
                           call->engine,   call->pattern};
    Plan *plan = formula_plan(call->formula, &call->runtime->library, &signature, call->offered, status);
    /* This comes last, since a misspelt variable is the likelier reason that no array is bound. */
    if (plan && !sized)
        status_fail(status, "no array gives the call its shape, so the option 'shape'%s is needed",
                    call->op_count || call->pattern ? "" : " or 'out'");
    if (plan && guessed) call->has_shape = check_guessed_shape(call, status);
    return status_ok(status) ? plan : NULL;
}

Plan *call_prepare(Call *call, Status *status) {
    Plan *plan = repeat_plan(call);
    return plan ? plan : find_plan(call, status);
}

static bool launch(Engine *engine, const Kernel *kernel, Ticket *ticket, const Launch *work, Status *status) {
    for (uint32_t i = 0; i < kernel->folds.count; i++) work->totals[i] = fold_identity(kernel->folds.items[i]);
    if (!work->count && !work->collection) return true;
    void *compiled = cache_get(&engine->cache, engine->device, kernel, ticket, status);
    if (!compiled || !engine->device->methods->launch(engine->device, kernel, compiled, work, status)) return false;
    engine->runtime->context.launches++;
    return true;
}

/* The rounds are counted first, so that a call which would pass the limit writes nothing. */
static bool launch_guarded(Engine *engine, Plan *plan, const Launch *work, uint64_t limit, Status *status) {
    const Kernel *kernel = &plan->kernel;
    Guarded *guarded = plan_guard(plan, limit, status);
    void *arrays[LIMIT_INPUTS];
    memcpy(arrays, work->arrays, kernel->inputs.count * sizeof *arrays);
    memcpy(arrays + kernel->inputs.count, work->arrays + kernel_array_count(kernel),
           kernel->tables.count * sizeof *arrays);
    Accumulator most;
    Launch probing = {arrays, work->uniforms, work->count, work->row, .totals = &most};
    if (!guarded || !launch(engine, &guarded->probe, &guarded->probe_ticket, &probing, status)) return false;
    if (most.field[0].whole > (int64_t)limit) return rounds_fail(limit, status);
    return launch(engine, &guarded->counted, &guarded->counted_ticket, work, status);
}

static bool run(Engine *engine, Plan *plan, const Launch *work, Status *status) {
    const dew_Limits *limits = &engine->runtime->context.limits;
    const Code *code = &plan->kernel.code;
    if (limits->operations && code->instructions.count > limits->operations)
        return status_fail(status, "the kernel has %" PRIu32 " operations, and the host does not allow over %" PRIu64,
                           code->instructions.count, limits->operations);
    if (limits->rounds && work->count && !rounds_are_within(code, work->uniforms, limits->rounds))
        return launch_guarded(engine, plan, work, limits->rounds, status);
    return launch(engine, &plan->kernel, &plan->ticket, work, status);
}

/* An index is clamped to its array, which therefore needs an element. */
static bool check_table(const Call *call, const Plan *plan, size_t variable, uint32_t table, Status *status) {
    const Code *code = &plan->kernel.code;
    if (call->arguments[variable].array->axes.count || !call->axes.count) return true;
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == OP_GATHER && code->instructions.items[i].slot == table)
            return status_fail(status, "%s is indexed, but has no elements", title_of(call, variable).text);
    return true;
}

bool call_launch(const Call *call, Plan *plan, const Array *const *outputs, Collection *collection, Status *status) {
    Engine *engine = call->engine;
    void *arrays[LIMIT_INPUTS + LIMIT_RESULTS], **next = arrays;
    const Scalar *uniforms = run_prologue(call, plan, &call->axes, status);
    if (!uniforms) return false;
    for (size_t i = 0; i < variable_count(call); i++)
        if (call->bindings[i].kind == BINDING_ARRAY) *next++ = array_memory(call->arguments[i].array);
    for (size_t i = 0; i < plan->kernel.outputs.count; i++) {
        *next++ = outputs ? array_memory(outputs[i]) : NULL;
        if (outputs) array_note_change(outputs[i]);
    }
    for (uint32_t i = 0, table = 0; table < plan->kernel.tables.count; i++) {
        if (!binding_is_table(&call->bindings[i])) continue;
        if (!check_table(call, plan, i, table++, status)) return false;
        *next++ = array_memory(call->arguments[i].array);
    }
    Launch work = {arrays,       uniforms,  call->axes.count, axes_extent(&call->axes, call->axes.rank),
                   plan->totals, collection};
    /* A kernel's code and scratch space need device memory too, which the pool may be holding. */
    return run(engine, plan, &work, status) ||
           (pool_make_room(&engine->pool, engine->device, status) && run(engine, plan, &work, status));
}

/* By address, since a host may lend the same memory twice. */
static bool overlap(const Array *a, const Array *b) {
    uintptr_t first = (uintptr_t)array_memory(a), second = (uintptr_t)array_memory(b);
    return first < second + array_bytes(b) && second < first + array_bytes(a);
}

bool call_outputs_are_apart(const Call *call, Status *status) {
    for (size_t i = 0; i < call->output_count; i++)
        for (size_t j = 0; j < i; j++)
            if (overlap(call->outputs[i], call->outputs[j]))
                return status_fail(status, "outputs %zu and %zu overlap", j + 1, i + 1);
    return true;
}

/* An output that is written in step may be an input exactly. A table is read anywhere. */
bool call_needs_detour(const Call *call, const Array *output, bool in_step) {
    for (size_t i = 0; i < variable_count(call); i++) {
        const Array *input = call->arguments[i].array;
        if (input && overlap(input, output) &&
            (!in_step || array_memory(input) != array_memory(output) || !type_equal(input->type, output->type) ||
             binding_is_table(&call->bindings[i])))
            return true;
    }
    return false;
}

bool call_map(Call *call, Plan *plan, Status *status) {
    const Array *targets[LIMIT_RESULTS];
    Array detours[LIMIT_RESULTS];
    if (!call_outputs_are_apart(call, status)) return false;
    for (size_t i = 0; i < call->output_count; i++) {
        const Array *output = targets[i] = call->outputs[i];
        if (status_ok(status) && call_needs_detour(call, output, true) &&
            array_create(&detours[i], call->engine, output->type, &output->axes, status))
            targets[i] = &detours[i];
    }
    if (status_ok(status)) call_launch(call, plan, targets, NULL, status);
    for (size_t i = 0; i < call->output_count; i++) {
        if (targets[i] == call->outputs[i]) continue;
        if (status_ok(status)) array_copy(call->outputs[i], targets[i], status);
        array_free(&detours[i]);
    }
    return status_ok(status);
}

bool call_reduce(Call *call, Plan *plan, Status *status) { return call_launch(call, plan, NULL, NULL, status); }
