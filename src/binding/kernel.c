/* Kernels: an expression with positional parameters. Its user values are its Expr and its options. */
#include "binding/kernel.h"
#include "binding/arguments.h"
#include "binding/call.h"
#include "binding/expr.h"
#include "binding/owner.h"
#include "binding/traced.h"
#include "binding/value.h"

enum { OWN_EXPRESSION = 1, OWN_OPTIONS };

Callable *check_kernel(lua_State *L, State *state) {
    Callable *kernel = object_find(L, state, 1, CLASS_KERNEL);
    if (!kernel) raise_type(L, 1, "self", "a kernel (call the method with ':')");
    return kernel;
}

void push_kernel_expression(lua_State *L, int index) { lua_getiuservalue(L, index, OWN_EXPRESSION); }

/* Replaces the Expr on top of the stack with a kernel of it. */
static Callable *make_kernel(lua_State *L) {
    Callable *kernel = object_new(L, CLASS_KERNEL, sizeof(Callable), 2);
    lua_insert(L, -2);
    kernel->expression = owner_contents(L, -1);
    lua_setiuservalue(L, -2, OWN_EXPRESSION);
    return kernel;
}

static int dew_kernel(lua_State *L) {
    check_no_more(L, 2, "kernel");
    if (lua_isfunction(L, 1) && lua_isnil(L, 2)) {
        trace_function(L, 1, false);
        lua_settop(L, 1);
    } else {
        push_with_parameters(L, check_expression(L, 1), 2, ALLOW_TYPES);
    }
    make_kernel(L);
    return 1;
}

static void fix_type(lua_State *L, Argument *argument, Declaration declaration, const char *name) {
    const char *reason = NULL;
    if (argument->array && !type_equal(argument->array->type, declaration.type))
        reason = lua_pushfstring(L, "it is an array of %s (see a:astype)", type_name(argument->array->type).text);
    else if (!argument->array)
        reason = declaration.array ? "it is not an array" : convert_value(L, &argument->value, declaration.type);
    if (reason)
        raise_error(L, "the argument '%s' is declared %s%s, but %s", name, type_name(declaration.type).text,
                    declaration.array ? "[]" : "", reason);
}

/* The arguments are from `first` to the top. With an argument before them, `what` names it. */
static const Callable *begin(lua_State *L, Invocation *invocation, int first, const char *what) {
    State *state = state_of(L);
    const Callable *kernel = check_kernel(L, state);
    int given = lua_gettop(L) - first + 1;
    if (given < 0) raise_error(L, "%s, not nil", what);
    invocation_begin(L, state, invocation, kernel->expression);
    const Formula *formula = invocation->call.formula;
    int wanted = (int)formula->names.entries.count;
    if (given != wanted)
        raise_error(L, "the kernel takes %d argument%s, not %d", wanted, wanted == 1 ? "" : "s", given);
    for (int i = 0; i < wanted; i++) {
        invocation_set_argument(L, invocation, (size_t)i, first + i);
        if (!has_declaration(formula, (size_t)i)) continue;
        Declaration declaration = declaration_of(formula, (size_t)i);
        if (!declaration.typed) continue;
        if (invocation->is_traced && !declaration.array && traced_convert(L, first + i, declaration.type))
            invocation_set_argument(L, invocation, (size_t)i, first + i);
        fix_type(L, &invocation->call.arguments[i], declaration, table_key(&formula->names, (uint32_t)i));
    }
    return kernel;
}

static void set_options(lua_State *L, Invocation *invocation, const Callable *kernel) {
    if (!kernel->has_options) return;
    lua_getiuservalue(L, 1, OWN_OPTIONS);
    invocation_set_options(L, invocation, lua_gettop(L));
}

static int kernel_call(lua_State *L) {
    Invocation invocation;
    set_options(L, &invocation, begin(L, &invocation, 2, NULL));
    return invocation_map(L, &invocation);
}

static int kernel_into(lua_State *L) {
    Invocation invocation;
    const Callable *kernel = begin(L, &invocation, 3, "an output must be an array");
    invocation_set_outputs(L, &invocation, 2);
    set_options(L, &invocation, kernel);
    return invocation_map(L, &invocation);
}

static int kernel_reduce(lua_State *L) {
    Invocation invocation;
    const Callable *kernel = begin(L, &invocation, 3, "the op must be a string");
    invocation.call.op_count = check_reductions(L, 2, PATTERN_PLAIN, invocation.call.ops);
    set_options(L, &invocation, kernel);
    return invocation_reduce(L, &invocation);
}

static void copy_entries(lua_State *L, int from, int to) {
    for (lua_pushnil(L); lua_next(L, from); lua_rawset(L, to)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
}

static int kernel_with(lua_State *L) {
    const Callable *self = check_kernel(L, state_of(L));
    check_no_more(L, 2, "with");
    if (lua_isnil(L, 2)) raise_type(L, 2, "the options", "a table of them");
    Invocation trial; /* so that a bad option fails here, and not at some later call */
    invocation_begin(L, state_of(L), &trial, self->expression);
    trial.call.op_count = 1; /* a reduction has every option */
    invocation_set_options(L, &trial, 2);
    lua_settop(L, 2);
    lua_newtable(L);
    if (lua_getiuservalue(L, 1, OWN_OPTIONS) == LUA_TTABLE) copy_entries(L, 4, 3);
    copy_entries(L, 2, 3);
    lua_getiuservalue(L, 1, OWN_EXPRESSION);
    make_kernel(L)->has_options = true;
    lua_pushvalue(L, 3);
    lua_setiuservalue(L, -2, OWN_OPTIONS);
    return 1;
}

void open_kernels(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__call", kernel_call}, {"__tostring", kernel_tostring}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"into", kernel_into},
                                       {"reduce", kernel_reduce},
                                       {"with", kernel_with},
                                       {"source", kernel_source},
                                       {NULL, NULL}};
    add_class(L, CLASS_KERNEL, "dew.Kernel", metamethods, methods);
    add_functions(L, (const luaL_Reg[]){{"kernel", dew_kernel}, {NULL, NULL}});
}
