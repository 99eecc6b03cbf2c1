/* Records a Lua function: calls it with Exprs, and takes the Exprs that it returns.
 *
 * Lua takes every Expr for true, so `if fn.gt(x, 1) then` would always record its first branch. What gives that away
 * is a test that was made and never used. So the tests are listed as they are made, and looked at when the call ends.
 */
#include <string.h>

#include "binding/expr.h"
#include "binding/owner.h"

/* Among `&`, `|` and xor, a test is looked for only so deep. */
enum { DEEPEST_TEST = 16 };

static bool is_test(const Expr *expr) {
    for (int depth = 0; depth < DEEPEST_TEST && expr->kind == EXPR_CALL; depth++) {
        const Builtin *row = expr->builtin;
        if (op_class(row->op) == OPS_COMPARISON || row->domain == CONDITIONS) return true;
        if (!strcmp(row->name, "isnan") || !strcmp(row->name, "isinf") || !strcmp(row->name, "isfinite")) return true;
        if (row->domain != BOOLS) return false;
        expr = expr->operands[0];
    }
    return false;
}

void recording_note(lua_State *L) {
    const Expression *made = owner_contents(L, -1);
    if (!state_of(L)->recordings || !is_test(made->formula.root)) return;
    push_slot(L, SLOT_TESTS);
    lua_pushvalue(L, -2);
    lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    lua_pop(L, 1);
}

static lua_Integer count_tests(lua_State *L) {
    push_slot(L, SLOT_TESTS);
    lua_Integer count = (lua_Integer)lua_rawlen(L, -1);
    lua_pop(L, 1);
    return count;
}

/* Shortens the list to `kept`, and gives whether all the others were used. It raises no error. */
static bool drop_tests(lua_State *L, lua_Integer kept) {
    bool all_used = true;
    push_slot(L, SLOT_TESTS);
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1); i > kept; i--) {
        lua_rawgeti(L, -1, i);
        const Expression *test = owner_contents(L, -1);
        all_used &= test->used;
        lua_pushnil(L);
        lua_rawseti(L, -3, i);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    return all_used;
}

/* Takes the function and its arguments. */
static int call_and_join(lua_State *L) {
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (!lua_gettop(L)) raise_error(L, "the function returned nothing");
    for (int i = 1; i <= lua_gettop(L); i++) {
        if (lua_isboolean(L, i))
            raise_error(L, "the function returned a Lua boolean, as 'x == 0' gives: use fn.eq or fn.ne");
        if (lua_isfunction(L, i) || lua_isnil(L, i))
            raise_type(L, i, "what the function returns", "an Expr or a value");
    }
    push_tuple_expression(L, 1);
    return 1;
}

void recording_call(lua_State *L, int arguments, bool in_loop) {
    State *state = state_of(L);
    luaL_checkstack(L, 4, NULL);
    lua_Integer earlier = count_tests(L);
    lua_pushvalue(L, STATE_INDEX);
    lua_pushcclosure(L, call_and_join, 1);
    lua_insert(L, -arguments - 2);

    state->recordings++;
    state->runtime.library.open_loops += in_loop;
    int outcome = lua_pcall(L, 1 + arguments, 1, 0);
    state->runtime.library.open_loops -= in_loop;
    state->recordings--;

    bool all_used = drop_tests(L, earlier);
    if (outcome != LUA_OK) lua_error(L);
    if (!all_used)
        raise_error(L, "the function made a test and never used it. Lua takes every Expr for true: "
                       "use fn.select for 'if', fn.both for 'and', and fn.either for 'or'");
}
