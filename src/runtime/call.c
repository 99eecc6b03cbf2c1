#include "runtime/call.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void call_begin(Call *call, Runtime *runtime, Formula *formula) {
    call->runtime = runtime;
    call->formula = formula;
    call->offered = NULL;
    call->output_count = call->op_count = 0;
    call->has_shape = call->has_axes = call->keeps_axes = call->is_exclusive = false;
    call->pattern = PATTERN_PLAIN;
    call->queue = NULL;
}

static const Array *array_at(const Call *call, size_t i) {
    return i < call_variable_count(call) ? call->arguments[i].array : call->outputs[i - call_variable_count(call)];
}

/* The formulas behind operators and functions name their variables by a digit. */
Title call_title(const Call *call, size_t i) {
    Title title = {"the shape"};
    const char *name = i < call_variable_count(call) ? table_key(&call->formula->names, (uint32_t)i) : NULL;
    if (name)
        snprintf(title.text, sizeof title.text, *name <= '9' ? "operand %.40s" : "'%.40s'", name);
    else if (i != SIZE_MAX)
        snprintf(title.text, sizeof title.text, "output %u", (unsigned)(i - call_variable_count(call) + 1));
    return title;
}

static bool settle_queue(Call *call, Status *status) {
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < call_variable_count(call) + call->output_count; i++) {
        const Array *array = array_at(call, i);
        if (!array) continue;
        if (array_fate(array))
            return status_fail(status, "%s is an array that has been %s", call_title(call, i).text, array_fate(array));
        if (i >= call_variable_count(call) && array->storage->read_only)
            return status_fail(status, "%s is read-only", call_title(call, i).text);
        if (!call->queue) {
            call->queue = array_queue(array);
            first = i;
        }
        if (call->queue != array_queue(array))
            return status_fail(status, "%s is on %s, but %s is on %s (move an array with a:to(device))",
                               call_title(call, i).text, array_queue(array)->device->name,
                               first == SIZE_MAX ? "the call" : call_title(call, first).text,
                               call->queue->device->name);
    }
    return call->queue || (call->queue = runtime_current(call->runtime, status));
}

static bool fail_shapes(const Call *call, size_t first, size_t second, const Axes *axes, Status *status) {
    const Axes *earlier = first == SIZE_MAX ? &call->axes : &array_at(call, first)->axes;
    if (earlier->rank == 1 && axes->rank == 1)
        return status_fail(status, "the lengths differ: %s has %zu elements, but %s has %zu",
                           call_title(call, first).text, earlier->count, call_title(call, second).text, axes->count);
    return status_fail(status, "the shapes do not %s: %s is %s, but %s is %s",
                       second < call_variable_count(call) ? "broadcast" : "agree", call_title(call, first).text,
                       axes_text(earlier).text, call_title(call, second).text, axes_text(axes).text);
}

/* With nothing else to go by, a call covers the arrays that it indexes, if they agree. */
static bool take_shape_of_tables(Call *call) {
    bool any = false, agree = true;
    for (size_t i = 0; i < call_variable_count(call); i++) {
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
    const Coverage *coverage = formula_coverage(call->formula, status);
    return coverage && coverage_check(coverage, &call->axes, status);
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
    size_t count = call_variable_count(call), first = SIZE_MAX;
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

static bool settle_folded_axes(Call *call, Status *status) {
    for (unsigned i = 0; call->has_axes && i < call->axis_count; i++) {
        int64_t axis = call->axes_given[i];
        if (axis < 1 || axis > call->axes.rank)
            return status_fail(status, "there is no axis %" PRId64 ": the shape %s has %u, counted from 1", axis,
                               axes_text(&call->axes).text, call->axes.rank);
        if (call->folded >> (axis - 1) & 1) return status_fail(status, "axis %" PRId64 " is listed twice", axis);
        call->folded |= 1U << (axis - 1);
    }
    return true;
}

/* A map follows its first output. All else keeps the call's order, so that a view gives the bits that its copy would.
 */
static bool settle_iteration(Call *call, const uint8_t *roles, Status *status) {
    const Coverage *coverage = formula_coverage(call->formula, status);
    if (!coverage) return false;
    Survey survey = survey_of(&call->axes, coverage->used);
    size_t stored = call->pattern ? 0 : call->output_count;
    if (stored) survey_follow(&survey, call->outputs[0]);
    survey_bring_together(&survey, call->folded);
    for (size_t i = 0; call->axes.rank > 1 && i < call_variable_count(call) + stored; i++)
        if (array_at(call, i) && (i >= call_variable_count(call) || roles[i] != ROLE_TABLE))
            survey_add(&survey, array_at(call, i));
    iteration_make(&call->iteration, &survey);
    return true;
}

static Variable bind_array(const Call *call, const Array *array, uint8_t role) {
    Variable variable = {.kind = role == ROLE_TABLE ? VARIABLE_TABLE : VARIABLE_ARRAY,
                         .indexed = role & ROLE_TABLE,
                         .type = array->type};
    if (variable.kind == VARIABLE_ARRAY) variable.bare = access_along(&call->iteration, &call->axes, array);
    if (!variable.indexed) return variable;
    variable.edge = array->edge;
    variable.outline = outline_of(&array->axes);
    variable.by_index = access_by_index(array);
    return variable;
}

static Access access_of_output(const Call *call, const Array *output) {
    if (!call->pattern) return access_along(&call->iteration, &call->axes, output);
    return (Access){.rank = output->is_packed ? 0 : (uint8_t)array_lattice(output).rank};
}

static unsigned variant_of(const Call *call) {
    if (call->pattern == PATTERN_SCATTER) return call->axes.count > INT32_MAX ? VARIANT_LONG : 0;
    if (call->pattern != PATTERN_SCAN) return 0;
    return (call->is_exclusive ? VARIANT_EXCLUSIVE : 0) |
           (call->has_axes && call->axes.rank > 1 ? VARIANT_ALONG_AXIS : 0);
}

static Variable bind_value(const Argument *argument) {
    return argument->given ? (Variable){VARIABLE_VALUE, .type = argument->value.type}
                           : (Variable){VARIABLE_NONE, .type = {SCALAR, BOOL, true}};
}

Plan *call_prepare_evaluation(Call *call, Status *status) {
    for (size_t i = 0; i < call_variable_count(call); i++) {
        if (call->arguments[i].array) {
            status_fail(status, "%s is an array, which eval does not take (use dew.map)", call_title(call, i).text);
            return NULL;
        }
        call->variables[i] = bind_value(&call->arguments[i]);
    }
    return formula_plan(call->formula, &call->runtime->library, &(Signature){.variables = call->variables},
                        call->offered, status);
}

static inline __attribute__((always_inline)) bool stands_for(const Array *array, Type type, const Array *first) {
    return !array_fate(array) && array->is_packed && type_equal(array->type, type) &&
           array_queue(array) == array_queue(first) && axes_equal(&array->axes, &first->axes);
}

static const Array *first_array(const Call *call) {
    if (call->output_count) return call->outputs[0];
    for (size_t i = 0; i < call_variable_count(call); i++)
        if (call->arguments[i].array) return call->arguments[i].array;
    return NULL;
}

static bool has_same_results(const Call *call, const Signature *last) {
    if (last->output_count != call->output_count || last->op_count != call->op_count) return false;
    for (size_t i = 0; i < call->op_count; i++)
        if (last->ops[i] != call->ops[i]) return false;
    return true;
}

/* The commonest call is a map or a whole reduction, with nothing strided, broadcast or indexed, that is like the one
 * before. Seeing that in one pass saves a good part of a small launch. */
static Plan *repeat_plan(Call *call) {
    Plan *plan = call->formula->plans[0];
    const Array *first = first_array(call);
    if (!plan || !plan->is_plain || !first || !first->storage || call->pattern) return NULL;
    const Signature *last = &plan->signature;
    if (last->queue != array_queue(first) || !has_same_results(call, last) || last->outline.rank != first->axes.rank ||
        !first->axes.count || first->axes.count > INT32_MAX)
        return NULL;
    if (call->queue && call->queue != last->queue) return NULL;
    if (call->has_shape && !axes_equal(&call->axes, &first->axes)) return NULL;
    for (size_t i = 0; i < call->output_count; i++)
        if (!stands_for(call->outputs[i], last->outputs[i], first) || call->outputs[i]->storage->read_only) return NULL;
    for (size_t i = 0, count = call_variable_count(call); i < count; i++) {
        const Argument *argument = &call->arguments[i];
        const Variable *variable = &last->variables[i];
        if (argument->array ? variable->kind != VARIABLE_ARRAY || !stands_for(argument->array, variable->type, first)
                            : variable->kind != VARIABLE_VALUE || !argument->given ||
                                  memcmp(&argument->value.type, &variable->type, sizeof(Type)) != 0)
            return NULL;
    }
    call->queue = last->queue;
    call->axes = first->axes;
    call->iteration.axes.count = call->iteration.axes.at[0] = first->axes.count;
    call->iteration.axes.rank = 1;
    call->has_shape = true;
    return plan;
}

static __attribute__((noinline)) Plan *find_plan(Call *call, Status *status) {
    const uint8_t *roles = settle_queue(call, status) ? formula_roles(call->formula, status) : NULL;
    bool sized = roles && settle_shape(call, roles, status);
    if (!roles || !status_ok(status)) return NULL;
    bool guessed = !sized && take_shape_of_tables(call);
    sized |= guessed;
    call->folded = 0;
    if (sized && !settle_folded_axes(call, status)) return NULL;
    if (!settle_iteration(call, roles, status)) return NULL;
    for (size_t i = 0; i < call_variable_count(call); i++) {
        const Argument *argument = &call->arguments[i];
        call->variables[i] = argument->array ? bind_array(call, argument->array, roles[i]) : bind_value(argument);
    }
    Type outputs[LIMIT_RESULTS];
    Access accesses[LIMIT_RESULTS];
    for (size_t i = 0; i < call->output_count; i++) {
        outputs[i] = call->outputs[i]->type;
        accesses[i] = access_of_output(call, call->outputs[i]);
    }
    Signature signature = {.variables = call->variables,
                           .outputs = outputs,
                           .accesses = accesses,
                           .output_count = call->output_count,
                           .ops = call->ops,
                           .op_count = call->op_count,
                           .outline = sized ? outline_of(&call->axes) : (Outline){0},
                           .traversal = sized ? call->iteration.traversal : (Traversal){0},
                           .queue = call->queue,
                           .pattern = call->pattern,
                           .variant = variant_of(call)};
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
