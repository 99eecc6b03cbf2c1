/* map, reduce, scan, filter, scatter and eval: gathers a call's arguments from Lua, runs it, and pushes its results. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/call.h"
#include "binding/device.h"
#include "binding/expr.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/traced.h"
#include "binding/value.h"
#include "runtime/pending.h"

/* So many values leave enough of the stack that Lua promises. */
enum { FEW_ON_STACK = 4 };

void invocation_begin(lua_State *L, State *state, Invocation *invocation, Expression *expression) {
    Formula *formula = expression_formula(L, expression);
    size_t count = formula->names.entries.count;
    call_begin(&invocation->call, &state->runtime, formula);
    invocation->state = state;
    invocation->is_traced = false;
    Argument *many =
        count > FEW_ARGUMENTS ? lua_newuserdatauv(L, count * (sizeof(Argument) + sizeof(Variable)), 0) : NULL;
    invocation->call.arguments = many ? many : invocation->arguments;
    invocation->call.variables = many ? (Variable *)(many + count) : invocation->variables;
}

static _Noreturn void raise_argument(lua_State *L, const Formula *formula, size_t i, int index) {
    index = lua_absindex(L, index);
    const char *name = table_key(&formula->names, (uint32_t)i);
    raise_type(L, index, lua_pushfstring(L, *name <= '9' ? "operand %s" : "the variable '%s'", name),
               lua_istable(L, index) ? "an array, a value or a list of 2 to 4 numbers (see dew.array)"
                                     : "an array or a value");
}

void invocation_set_argument(lua_State *L, Invocation *invocation, size_t i, int index) {
    Argument *argument = &invocation->call.arguments[i];
    argument->given = true;
    if ((argument->array = object_find(L, invocation->state, index, CLASS_ARRAY))) return;
    if (test_value(L, index, true, &argument->value)) return;
    argument->array = object_test(L, index, CLASS_TRACED);
    if (!argument->array) raise_argument(L, invocation->call.formula, i, index);
    invocation->is_traced = true;
}

/* Gives whether any is an array. They stay on the stack. */
static bool set_variables(lua_State *L, Invocation *invocation, int index) {
    Call *call = &invocation->call;
    uint32_t count = call->formula->names.entries.count;
    int type = lua_type(L, index);
    bool missing = false, arrays = false;
    if (type > LUA_TNIL && type != LUA_TTABLE)
        raise_type(L, index, "the variables", "a table from names to arrays or values");
    if (count > FEW_ON_STACK) luaL_checkstack(L, (int)count + LUA_MINSTACK, "too many variables");
    for (uint32_t i = 0; i < count; i++) {
        Argument *argument = &call->arguments[i];
        int found = type == LUA_TTABLE ? lua_getfield(L, index, table_key(&call->formula->names, i)) : LUA_TNONE;
        argument->given = found > LUA_TNIL;
        argument->array = NULL;
        if (found == LUA_TNUMBER)
            read_number(L, -1, &argument->value);
        else if (argument->given)
            invocation_set_argument(L, invocation, i, -1);
        missing |= found == LUA_TNIL;
        arrays |= argument->array && !(invocation->is_traced && traced_is_value(L, -1));
    }
    if (missing) call->offered = push_offered_names(L, index, call->formula);
    return arrays;
}

/* An expression that uses no array still covers those that it was given, if they agree. */
static void take_shape_of_unused(lua_State *L, Call *call, int index) {
    bool agree = true;
    Array first = {0};
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const Array *array = any_array_test(L, -1);
        if (!array || traced_is_value(L, -1) || array_fate(array)) continue;
        if (!first.storage) first = *array;
        agree &= axes_equal(&array->axes, &first.axes) && array_queue(array) == array_queue(&first);
    }
    if (!first.storage || !agree) return;
    call->has_shape = true;
    call->axes = first.axes;
    if (!call->queue) call->queue = array_queue(&first);
}

static _Noreturn void raise_output(lua_State *L, int index) {
    if (class_of(L, index) == CLASS_TRACED)
        raise_error(L, "an array with a gradient cannot be written: make a new one");
    raise_type(L, index, "an output", "an array");
}

void invocation_set_outputs(lua_State *L, Invocation *invocation, int index) {
    Call *call = &invocation->call;
    invocation->outputs = index = index < 0 ? lua_absindex(L, index) : index;
    call->output_count = 1;
    if ((call->outputs[0] = object_find(L, invocation->state, index, CLASS_ARRAY))) return;
    if (!lua_istable(L, index)) raise_output(L, index);
    call->output_count = lua_rawlen(L, index);
    if (!call->output_count) raise_error(L, "the list of outputs is empty");
    if (call->output_count > LIMIT_RESULTS)
        raise_error(L, "%d outputs are past the limit of %d", (int)call->output_count, LIMIT_RESULTS);
    luaL_checkstack(L, (int)call->output_count + LUA_MINSTACK, NULL);
    invocation->outputs = lua_gettop(L) + 1;
    for (size_t i = 0; i < call->output_count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        if (!(call->outputs[i] = object_test(L, -1, CLASS_ARRAY))) raise_output(L, -1);
    }
}

static void set_axes(lua_State *L, Call *call, int options) {
    call->has_axes = lua_getfield(L, options, "axis") != LUA_TNIL;
    if (call->has_axes && call->pattern == PATTERN_SCAN) check_integer(L, -1, "the axis");
    if (call->has_axes) call->axis_count = check_integers(L, -1, "the axis", call->axes_given);
    lua_pop(L, 1);
}

void invocation_set_options(lua_State *L, Invocation *invocation, int index) {
    Call *call = &invocation->call;
    bool reduces = call->op_count && !call->pattern, scans = call->pattern == PATTERN_SCAN;
    const char *known = reduces ? " axis keep out shape device " : " out shape device ";
    if (!check_options(L, index, scans ? " axis exclusive out shape device " : known)) return;
    if (lua_getfield(L, index, "shape") != LUA_TNIL) {
        call->has_shape = true;
        call->axes = check_shape(L, -1);
    }
    if (lua_getfield(L, index, "device") != LUA_TNIL) call->queue = check_queue(L, -1);
    if (lua_getfield(L, index, "out") != LUA_TNIL && !call->output_count) invocation_set_outputs(L, invocation, -1);
    if (reduces || scans) set_axes(L, call, index);
    if (scans) call->is_exclusive = check_switch(L, index, "exclusive", false);
    if (!reduces) return;
    call->keeps_axes = check_switch(L, index, "keep", false);
    if (call->has_axes || call->keeps_axes || call->output_count) call->pattern = PATTERN_AXIS;
}

/* A finalizer may have run since the call began, and made calls of its own. */
static void resume(lua_State *L, const Call *call) {
    State *state = (State *)call->runtime;
    if (!call->formula->root) raise_error(L, "the Expr has been collected");
    hook_begin(L, state);
}

/* One try at a step of a call, which leaves what it has found in `result`. */
typedef bool Step(Call *call, void *result, Status *status);

static __attribute__((noinline)) void retry_step(lua_State *L, Call *call, Step *step, void *result, Status *status) {
    for (unsigned tries = 0; make_room_for_retry(L, status, &tries);) {
        resume(L, call);
        if (step(call, result, status)) return;
    }
    raise_status(L, status);
}

/* A step that fails for lack of memory is tried again, if room can be made. Any other failure is raised. */
static inline __attribute__((always_inline)) void run_step(lua_State *L, Call *call, Step *step, void *result) {
    STATUS(status);
    resume(L, call);
    if (!step(call, result, &status)) retry_step(L, call, step, result, &status);
}

static bool prepare_step(Call *call, void *result, Status *status) {
    Plan **plan = result;
    *plan = call_prepare(call, status);
    return *plan;
}

/* The plan is for the outputs that the user gave, and not for those that have been made since. */
static bool map_step(Call *call, void *given_outputs, Status *status) {
    call->output_count = *(size_t *)given_outputs;
    Plan *plan = call_prepare(call, status);
    call->output_count = expr_result_count(call->formula->root);
    return plan && call_map(call, plan, status);
}

static bool apply_step(Call *call, void *result, Status *status) { return pending_apply(call, result, status); }

static bool collect_step(Call *call, void *results, Status *status) { return call_collect(call, results, status); }

static bool reduce_step(Call *call, void *result, Status *status) {
    Plan **plan = result;
    *plan = call_prepare(call, status);
    return *plan && call_reduce(call, *plan, status);
}

typedef struct {
    const Plan *plan;
    const Scalar *components;
} Evaluation;

static bool evaluate_step(Call *call, void *result, Status *status) {
    Evaluation *evaluation = result;
    evaluation->plan = call_evaluate(call, &evaluation->components, status);
    return evaluation->plan;
}

const Plan *invocation_prepare(lua_State *L, Invocation *invocation) {
    Plan *plan;
    run_step(L, &invocation->call, prepare_step, (void *)&plan);
    return plan;
}

static void push_outputs(lua_State *L, Invocation *invocation) {
    Call *call = &invocation->call;
    const Plan *plan = invocation_prepare(L, invocation);
    Type types[LIMIT_RESULTS];
    size_t count = expr_result_count(call->formula->root);
    memcpy(types, plan->types, count * sizeof(Type));
    luaL_checkstack(L, (int)count + LUA_MINSTACK, NULL);
    invocation->outputs = lua_gettop(L) + 1;
    for (size_t i = 0; i < count; i++) call->outputs[i] = push_array(L, call->queue, types[i], &call->axes);
}

int invocation_map(lua_State *L, Invocation *invocation) {
    Call *call = &invocation->call;
    if (invocation->is_traced) return traced_divert(L, invocation, false);
    size_t given = call->output_count;
    if (!given) push_outputs(L, invocation);
    run_step(L, call, map_step, &given);
    lua_settop(L, invocation->outputs + (int)call->output_count - 1);
    return (int)call->output_count;
}

int invocation_apply(lua_State *L, Invocation *invocation) {
    Call *call = &invocation->call;
    if (invocation->is_traced) return traced_divert(L, invocation, true);
    if (expr_result_count(call->formula->root) > 1) return invocation_map(L, invocation);
    Array *result = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    collect_if_due(L, invocation->state);
    run_step(L, call, apply_step, result);
    return 1;
}

/* Only a filter makes objects for outputs that it was given: views of as much as it has filled. */
static int collect(lua_State *L, Invocation *invocation) {
    Call *call = &invocation->call;
    resume(L, call);
    int count = (int)call_sink_count(call), first = lua_gettop(L) + 1;
    bool fresh = !call->output_count || call->pattern == PATTERN_FILTER;
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    for (int i = 0; i < count; i++) {
        if (fresh)
            push_unmade_array(L);
        else
            lua_pushnil(L);
    }
    Array results[LIMIT_RESULTS];
    run_step(L, call, collect_step, results);
    for (int i = 0; i < count; i++) {
        if (!results[i].storage) {
            lua_pushnil(L);
            lua_replace(L, first + i);
        } else if (fresh)
            *(Array *)lua_touserdata(L, first + i) = results[i];
        else {
            array_free(&results[i]);
            lua_copy(L, invocation->outputs + i, first + i);
        }
    }
    return count;
}

int invocation_reduce(lua_State *L, Invocation *invocation) {
    Call *call = &invocation->call;
    if (invocation->is_traced) return traced_divert(L, invocation, false);
    if (call->pattern) return collect(L, invocation);
    Plan *plan;
    run_step(L, call, reduce_step, (void *)&plan);
    Value values[LIMIT_RESULTS];
    bool defined[LIMIT_RESULTS];
    size_t results = expr_result_count(call->formula->root), count = reduced_count(call->op_count, results);
    const Accumulator *totals = plan->totals;
    for (size_t i = 0; i < count; i++) {
        Type type = plan->types[reduced_index(results, i)];
        defined[i] =
            reduction_finish(call->ops[reduced_index(call->op_count, i)], type, totals, call->axes.count, &values[i]);
        totals += structure_count(type.structure);
    }
    luaL_checkstack(L, (int)count + 2, NULL);
    for (size_t i = 0; i < count; i++) defined[i] ? push_value(L, &values[i]) : lua_pushnil(L);
    return (int)count;
}

int invocation_evaluate(lua_State *L, Invocation *invocation, bool keep_typed) {
    Call *call = &invocation->call;
    Evaluation evaluation;
    run_step(L, call, evaluate_step, &evaluation);
    const Plan *plan = evaluation.plan;
    const Scalar *components = evaluation.components;
    Value values[LIMIT_RESULTS];
    size_t count = expr_result_count(call->formula->root);
    for (size_t i = 0; i < count; i++) {
        values[i].type = plan->types[i];
        for (unsigned part = 0; part < structure_count(plan->types[i].structure); part++)
            values[i].at[part] = *components++;
    }
    if (count > 2) luaL_checkstack(L, (int)count + 2, NULL);
    for (size_t i = 0; i < count; i++)
        if (keep_typed && !values[i].type.untyped && values[i].type.component != BOOL)
            push_value_object(L, &values[i]);
        else
            push_value(L, &values[i]);
    return (int)count;
}

int expression_eval(lua_State *L) {
    State *state = state_of(L);
    Expression *self = object_find(L, state, 1, CLASS_EXPR);
    check_no_more(L, 2, "eval");
    Invocation invocation;
    invocation_begin(L, state, &invocation, self ? self : check_expression_self(L));
    set_variables(L, &invocation, 2);
    return invocation_evaluate(L, &invocation, false);
}

void invocation_gather(lua_State *L, Invocation *invocation, int index) {
    bool arrays = set_variables(L, invocation, index + 1);
    invocation_set_options(L, invocation, index + 2);
    Call *call = &invocation->call;
    if (!arrays && !call->has_shape && (call->pattern || !call->output_count) && lua_istable(L, index + 1))
        take_shape_of_unused(L, call, index + 1);
}

static int dew_map(lua_State *L) {
    check_no_more(L, 3, "map");
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, check_expression(L, 1));
    invocation_gather(L, &invocation, 1);
    return invocation_map(L, &invocation);
}

/* The op is at 1. */
static int fold(lua_State *L, Pattern pattern, int index) {
    Reduction ops[LIMIT_RESULTS];
    size_t count = check_reductions(L, 1, pattern, ops);
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, check_expression(L, index));
    memcpy(invocation.call.ops, ops, count * sizeof *ops);
    invocation.call.op_count = count;
    invocation.call.pattern = pattern;
    invocation_gather(L, &invocation, index);
    return invocation_reduce(L, &invocation);
}

static int dew_reduce(lua_State *L) {
    check_no_more(L, 4, "reduce");
    return fold(L, PATTERN_PLAIN, 2);
}
static int dew_scan(lua_State *L) {
    check_no_more(L, 4, "scan");
    return fold(L, PATTERN_SCAN, 2);
}

/* Makes the expression at `index` the last result of the one after it. */
static void append_guide(lua_State *L, int index, const char *what) {
    int top = lua_gettop(L);
    size_t count = expr_result_count(expression_root(L, check_expression(L, index)));
    if (count > 1) raise_error(L, "%s must be one result, not %d", what, (int)count);
    push_parts(L, check_expression(L, index + 1));
    lua_pushvalue(L, index);
    push_tuple_expression(L, top + 1);
    lua_replace(L, index + 1);
    lua_settop(L, top);
}

static int dew_filter(lua_State *L) {
    check_no_more(L, 4, "filter");
    append_guide(L, 1, "the condition");
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, check_expression(L, 2));
    invocation.call.pattern = PATTERN_FILTER;
    invocation_gather(L, &invocation, 2);
    return invocation_reduce(L, &invocation);
}

static int dew_scatter(lua_State *L) {
    check_no_more(L, 5, "scatter");
    append_guide(L, 2, "the index");
    return fold(L, PATTERN_SCATTER, 3);
}

int array_map(lua_State *L) {
    check_any_array(L, 1);
    check_no_more(L, 3, "map");
    Expression *expression = lua_isfunction(L, 2) ? trace_function(L, 2, false) : check_expression(L, 2);
    if (expression_formula(L, expression)->names.entries.count > 1) expression = push_as_written(L, expression);
    const Table *names = &expression_formula(L, expression)->names;
    if (names->entries.count > 1)
        raise_error(L, "a:map takes an expression of one variable, but this has '%s' and '%s' (use dew.map)",
                    table_key(names, 0), table_key(names, 1));
    /* A constant gets a parameter too, so that the array decides the length and the device as it always does. */
    if (!names->entries.count) {
        lua_createtable(L, 1, 0);
        lua_pushliteral(L, "array");
        lua_rawseti(L, -2, 1);
        expression = push_with_parameters(L, expression, lua_gettop(L), ALLOW_NAMES);
    }
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, expression);
    invocation_set_argument(L, &invocation, 0, 1);
    invocation_set_options(L, &invocation, 3);
    return invocation_map(L, &invocation);
}

void open_calls(lua_State *L) {
    add_functions(L, (const luaL_Reg[]){{"map", dew_map},
                                        {"reduce", dew_reduce},
                                        {"scan", dew_scan},
                                        {"filter", dew_filter},
                                        {"scatter", dew_scatter},
                                        {NULL, NULL}});
}
