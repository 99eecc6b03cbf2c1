/* dew.loop and e:at: the Exprs that no operator or function of the language builds. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/expr.h"
#include "binding/owner.h"
#include "lang/syntax/lexer.h"

enum { FIRST = 1, LAST, INITIALS, NEXT, CONDITION, NAMES };

int expression_at(lua_State *L) {
    check_expression_self(L);
    if (lua_gettop(L) == 1) raise_error(L, "'at' needs an index");
    check_operands(L, 2);
    push_call_expression(L, ".at");
    return 1;
}

/* The name of one of the body's parameters, for printing. It is left on the stack. */
static const char *push_parameter_name(lua_State *L, int number, const char *otherwise) {
    lua_pushvalue(L, NEXT);
    const char *name = lua_getlocal(L, NULL, number);
    lua_pop(L, 1);
    return lua_pushstring(L, name && lexer_is_name(name, strlen(name)) ? name : otherwise);
}

/* Pushes the counter, and then each state. */
static void push_names(lua_State *L, int count) {
    const char *name = push_parameter_name(L, 1, "i");
    lua_pushvalue(L, FIRST);
    lua_pushvalue(L, LAST);
    for (int i = 1; i <= count; i++) lua_geti(L, INITIALS, i);
    check_operands(L, NAMES + 1);
    Expr **operands = gather_roots(L, NAMES + 1);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder, build_loop_head(&builder, name, strlen(name), operands, 2 + (size_t)count));
    lua_replace(L, NAMES);
    lua_settop(L, NAMES);
    for (int i = 0; i < count; i++) {
        name = push_parameter_name(L, 2 + i, "s");
        expression_new(L);
        Expr *head = expression_root(L, owner_contents(L, NAMES));
        builder = (Builder){.status = &status};
        expression_finish(L, &builder, build_loop_state(&builder, name, strlen(name), head, (size_t)i));
        lua_remove(L, -2);
    }
}

/* Pushes what a function of the counter and the states returns, as one Expr. */
static void push_traced(lua_State *L, int function, int count) {
    lua_pushvalue(L, function);
    for (int i = 0; i <= count; i++) lua_pushvalue(L, NAMES + i);
    recording_call(L, 1 + count, true);
}

static int dew_loop(lua_State *L) {
    check_no_more(L, CONDITION, "loop");
    size_t states = check_list(L, INITIALS, "the initial values");
    if (!states) raise_error(L, "a loop needs at least one state");
    if (states > LIMIT_RESULTS)
        raise_error(L, "%I states are past the limit of %d for a loop", (lua_Integer)states, LIMIT_RESULTS);
    bool conditional = !lua_isnil(L, CONDITION);
    for (int i = NEXT; i <= NEXT + conditional; i++)
        if (!lua_isfunction(L, i))
            raise_type(L, i, i == NEXT ? "a loop's body" : "a loop's condition",
                       "a function of the counter and the states");
    int count = (int)states;
    luaL_checkstack(L, 2 * count + LUA_MINSTACK, NULL);
    push_names(L, count);
    if (conditional) push_traced(L, CONDITION, count);
    push_traced(L, NEXT, count);
    Expr **parts = gather_roots(L, NAMES + 1);
    STATUS(status);
    Builder builder = {.status = &status};
    expression_finish(L, &builder,
                      build_loop_end(&builder, parts, conditional ? parts[count] : NULL, parts[count + conditional]));
    return push_parts(L, owner_contents(L, -1));
}

void open_loops(lua_State *L) { add_functions(L, (const luaL_Reg[]){{"loop", dew_loop}, {NULL, NULL}}); }
