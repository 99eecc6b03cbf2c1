/* Calls with traced arguments. One that has been gathered goes to the tape as a table, a dew.Call, and comes back in
 * that form to be run. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/device.h"
#include "binding/kernel.h"
#include "binding/traced.h"
#include "binding/value.h"

static const char *const patterns[] = {[PATTERN_PLAIN] = "reduce",
                                       [PATTERN_AXIS] = "reduce",
                                       [PATTERN_SCAN] = "scan",
                                       [PATTERN_FILTER] = "filter",
                                       [PATTERN_SCATTER] = "scatter"};

void push_shape(lua_State *L, const Axes *axes) {
    lua_createtable(L, (int)axes->rank, 0);
    for (unsigned i = 0; i < axes->rank; i++) {
        lua_pushinteger(L, (lua_Integer)axes->at[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

/* To the tape */

/* A call has only the addresses of its objects, which stand on the stack up to `top`. */
static void push_objects_by_address(lua_State *L, int top) {
    lua_newtable(L);
    for (int i = 1; i <= top; i++) {
        const void *address = any_array_test(L, i);
        const Expression *expression = object_test(L, i, CLASS_EXPR);
        if (expression) address = &expression->formula;
        if (!address) continue;
        lua_pushvalue(L, i);
        lua_rawsetp(L, -2, address);
    }
}

static void push_variables(lua_State *L, const Call *call, int objects) {
    lua_newtable(L);
    for (uint32_t i = 0; i < call_variable_count(call); i++) {
        const Argument *argument = &call->arguments[i];
        if (!argument->given) continue;
        if (argument->array)
            lua_rawgetp(L, objects, argument->array);
        else if (argument->value.type.untyped)
            push_value(L, &argument->value);
        else
            push_value_object(L, &argument->value);
        lua_setfield(L, -2, table_key(&call->formula->names, i));
    }
}

static void push_axes(lua_State *L, const Call *call) {
    if (call->pattern == PATTERN_SCAN) {
        lua_pushinteger(L, call->axes_given[0]);
        return;
    }
    lua_newtable(L);
    for (unsigned i = 0; i < call->axis_count; i++) {
        lua_pushinteger(L, call->axes_given[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static void set_switch(lua_State *L, const char *name, bool is_on) {
    if (!is_on) return;
    lua_pushboolean(L, true);
    lua_setfield(L, -2, name);
}

static void push_options(lua_State *L, const Call *call, int objects) {
    lua_newtable(L);
    set_switch(L, "keep", call->keeps_axes);
    set_switch(L, "exclusive", call->is_exclusive);
    if (call->has_shape) {
        push_shape(L, &call->axes);
        lua_setfield(L, -2, "shape");
    }
    if (call->queue) {
        push_device(L, call->queue);
        lua_setfield(L, -2, "device");
    }
    if (call->has_axes) {
        push_axes(L, call);
        lua_setfield(L, -2, "axis");
    }
    if (!call->output_count) return;
    lua_newtable(L);
    for (size_t i = 0; i < call->output_count; i++) {
        lua_rawgetp(L, objects, call->outputs[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "out");
}

static void push_ops(lua_State *L, const Call *call) {
    lua_newtable(L);
    for (size_t i = 0; i < call->op_count; i++) {
        lua_pushstring(L, reduction_name(call->ops[i]));
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static void push_call(lua_State *L, const Call *call, bool is_operator, int objects) {
    bool is_map = !call->pattern && !call->op_count;
    lua_createtable(L, 0, 8);
    lua_pushstring(L, is_operator ? "apply" : is_map ? "map" : patterns[call->pattern]);
    lua_setfield(L, -2, "kind");
    if (lua_rawgetp(L, objects, call->formula) == LUA_TNIL) {
        lua_pop(L, 1);
        push_kernel_expression(L, 1);
    }
    lua_setfield(L, -2, "expr");
    push_variables(L, call, objects);
    lua_setfield(L, -2, "variables");
    push_options(L, call, objects);
    lua_setfield(L, -2, "options");
    push_ops(L, call);
    lua_setfield(L, -2, "ops");
}

int traced_divert(lua_State *L, Invocation *invocation, bool is_operator) {
    const Call *call = &invocation->call;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_objects_by_address(L, lua_gettop(L));
    int objects = lua_gettop(L);
    push_tape_function(L, "record");
    push_call(L, call, is_operator, objects);
    /* Only here are the other names known that a missing one may be a slip for. */
    if (call->offered) invocation_prepare(L, invocation);
    lua_call(L, 1, LUA_MULTRET);
    return lua_gettop(L) - objects;
}

/* From the tape */

enum { CALL = 1, KIND, OPS, EXPR, VARIABLES, OPTIONS };

static bool is_kind(lua_State *L, const char *kind) { return !strcmp(lua_tostring(L, KIND), kind); }

static void gather(lua_State *L, Invocation *invocation) {
    static const char *const fields[] = {"kind", "ops", "expr", "variables", "options"};
    lua_settop(L, CALL);
    for (size_t i = 0; i < COUNT_OF(fields); i++) lua_getfield(L, CALL, fields[i]);
    invocation_begin(L, state_of(L), invocation, check_expression(L, EXPR));
    Call *call = &invocation->call;
    for (Pattern pattern = PATTERN_SCAN; pattern <= PATTERN_SCATTER; pattern++)
        if (is_kind(L, patterns[pattern])) call->pattern = pattern;
    if (lua_rawlen(L, OPS)) call->op_count = check_reductions(L, OPS, call->pattern, call->ops);
    invocation_gather(L, invocation, EXPR);
    invocation->is_traced = false;
}

/* Gives the shape, the device, and a list of the types of the expression's results. */
static int prepare(lua_State *L) {
    Invocation invocation;
    gather(L, &invocation);
    const Call *call = &invocation.call;
    const Plan *plan = invocation_prepare(L, &invocation);
    Type types[LIMIT_RESULTS];
    size_t count = expr_result_count(call->formula->root) - pattern_has_guide(call->pattern);
    memcpy(types, plan->types, count * sizeof(Type));
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_shape(L, &call->axes);
    push_device(L, call->queue);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(L, type_name(types[i]).text);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 3;
}

/* Gives a list of the WIDE_ flags of the expression's results, and of a guide. */
static int list_defaults(lua_State *L) {
    Invocation invocation;
    gather(L, &invocation);
    const Plan *plan = invocation_prepare(L, &invocation);
    const Formula *formula = invocation.call.formula;
    uint8_t widths[LIMIT_RESULTS];
    STATUS(status);
    formula_find_defaults(formula, &plan->signature, widths, &status);
    raise_if_failed(L, &status);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    for (size_t i = 0; i < expr_result_count(formula->root); i++) {
        lua_pushinteger(L, widths[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

/* All that a pullback may depend on, of an argument. It has no padding. */
typedef struct {
    Type type;
    bool is_given, is_traced, is_array, is_long;
    uint8_t edge, rank;
    uint16_t own_axes; /* a bit for each of the call's that it has in full, from the last */
} Sketch;

static Sketch sketch_of(const Argument *argument, const Axes *call) {
    const Array *array = argument->array;
    if (!argument->given) return (Sketch){0};
    if (!array) return (Sketch){.type = argument->value.type, .is_given = true};
    const Axes *axes = &array->axes;
    Sketch sketch = {.type = array->type,
                     .is_given = true,
                     .is_array = true,
                     .is_long = axes->count > INT32_MAX,
                     .edge = array->edge,
                     .rank = (uint8_t)axes->rank};
    for (unsigned i = 0; i < size_min(axes->rank, call->rank); i++)
        sketch.own_axes |= (axes->at[axes->rank - 1 - i] == call->at[call->rank - 1 - i]) << i;
    return sketch;
}

/* Gives bytes that are equal for two calls of an expression if one pullback serves both. */
static int sign(lua_State *L) {
    Invocation invocation;
    gather(L, &invocation);
    const Call *call = &invocation.call;
    lua_getfield(L, CALL, "shape");
    Axes axes = check_shape(L, -1);
    lua_getfield(L, CALL, "nodes");
    int nodes = lua_gettop(L);
    const uint8_t header[] = {call->pattern,  axes.rank,         call->has_axes, call->has_axes ? call->axis_count : 0,
                              call->op_count, call->output_count};
    luaL_Buffer bytes;
    luaL_buffinit(L, &bytes);
    luaL_addstring(&bytes, lua_tostring(L, KIND));
    luaL_addlstring(&bytes, (const char *)header, sizeof header);
    for (unsigned i = 0; call->has_axes && i < call->axis_count; i++) luaL_addchar(&bytes, call->axes_given[i]);
    for (size_t i = 0; i < call->op_count; i++) luaL_addchar(&bytes, call->ops[i]);
    for (size_t i = 0; i < call->output_count; i++) luaL_addchar(&bytes, call->outputs[i]->type.component);
    for (uint32_t i = 0; i < call_variable_count(call); i++) {
        Sketch sketch = sketch_of(&call->arguments[i], &axes);
        sketch.is_traced = lua_getfield(L, nodes, table_key(&call->formula->names, i)) != LUA_TNIL;
        lua_pop(L, 1);
        luaL_addlstring(&bytes, (const char *)&sketch, sizeof sketch);
    }
    luaL_pushresult(&bytes);
    return 1;
}

static int run(lua_State *L) {
    Invocation invocation;
    gather(L, &invocation);
    if (is_kind(L, "evaluate")) return invocation_evaluate(L, &invocation, true);
    if (is_kind(L, "apply")) return invocation_apply(L, &invocation);
    return is_kind(L, "map") ? invocation_map(L, &invocation) : invocation_reduce(L, &invocation);
}

void add_call_tools(lua_State *L) {
    add_functions(
        L, (const luaL_Reg[]){
               {"prepare", prepare}, {"defaults_of", list_defaults}, {"signature", sign}, {"run", run}, {NULL, NULL}});
}
