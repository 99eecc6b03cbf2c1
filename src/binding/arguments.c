/* Reading and checking the plain arguments that many functions take. */
#include <string.h>

#include "base/names.h"
#include "binding/arguments.h"
#include "lang/syntax/lexer.h"

const char *check_text(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) != LUA_TSTRING) raise_type(L, index, what, "a string");
    const char *text = lua_tostring(L, index);
    if (strlen(text) != lua_rawlen(L, index)) raise_error(L, "%s has a zero byte in it", what);
    return text;
}

const char *check_name(lua_State *L, int index, const char *what) {
    const char *name = check_text(L, index, what);
    if (!lexer_is_name(name, strlen(name)))
        raise_type(L, index, what, "a name (letters, digits and '_', with no digit first, and no reserved word)");
    return name;
}

Type check_type(lua_State *L, int index) {
    STATUS(status);
    Type type;
    type_parse(check_text(L, index, "a type"), &type, &status);
    raise_if_failed(L, &status);
    return type;
}

lua_Integer check_integer(lua_State *L, int index, const char *what) {
    int whole = 0;
    lua_Integer value = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &whole) : 0;
    if (!whole) raise_type(L, index, what, "a whole number");
    return value;
}

size_t check_count(lua_State *L, int index, const char *what) {
    if (lua_type(L, index) == LUA_TNUMBER && lua_tonumber(L, index) > (lua_Number)LIMIT_ARRAY_BYTES)
        raise_error(L, "%s is %s, past the limit of %I bytes for an array", what, luaL_tolstring(L, index, NULL),
                    (lua_Integer)LIMIT_ARRAY_BYTES);
    lua_Integer count = check_integer(L, index, what);
    if (count < 0) raise_type(L, index, what, "0 or more");
    return (size_t)count;
}

Axes check_shape(lua_State *L, int index) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) return axes_flat(check_count(L, index, "the shape"));
    size_t rank = check_list(L, index, "the shape");
    if (rank > LIMIT_AXES) raise_error(L, "the shape has %I axes, past the limit of %d", (lua_Integer)rank, LIMIT_AXES);
    Axes axes = {.rank = (unsigned)rank};
    for (size_t i = 0; i < rank; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        axes.at[i] = check_count(L, -1, "the shape");
        lua_pop(L, 1);
    }
    STATUS(status);
    axes_settle(&axes, &status);
    raise_if_failed(L, &status);
    return axes;
}

size_t check_list(lua_State *L, int index, const char *what) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) raise_type(L, index, what, "a list");
    lua_Integer length = luaL_len(L, index);
    if (length < 0) raise_error(L, "%s has a negative length", what);
    /* An entry past a hole would be dropped unseen. Named fields, as table.pack's n, are harmless in a list. */
    lua_pushinteger(L, 0);
    int zero = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (lua_isinteger(L, -2) ? lua_tointeger(L, -2) < 1 || lua_tointeger(L, -2) > length
                                 : !length && !lua_rawequal(L, -1, zero))
            raise_error(L, "%s must be a list from 1 without holes, but has the key %s", what,
                        luaL_tolstring(L, -2, NULL));
    lua_pop(L, 1);
    return (size_t)length;
}

bool check_options(lua_State *L, int index, const char *known) {
    if (lua_isnoneornil(L, index)) return false;
    if (!lua_istable(L, index) || class_of(L, index) == CLASS_DEVICE)
        raise_type(L, index, "the options", "a table of them");
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
        if (names_listed(known, name) && !strchr(name, ' ') && strlen(name) == lua_rawlen(L, -2)) continue;
        name = luaL_tolstring(L, -2, NULL);
        raise_error(L, "unknown option '%s' (the options are:%s)", name, lua_pushlstring(L, known, strlen(known) - 1));
    }
    return true;
}

bool check_switch(lua_State *L, int options, const char *name, bool otherwise) {
    int type = lua_getfield(L, options, name);
    if (type != LUA_TNIL && type != LUA_TBOOLEAN) raise_type(L, -1, name, "true or false");
    bool on = type == LUA_TNIL ? otherwise : lua_toboolean(L, -1);
    lua_pop(L, 1);
    return on;
}

unsigned check_integers(lua_State *L, int index, const char *what, int64_t numbers[LIMIT_AXES]) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index)) {
        numbers[0] = check_integer(L, index, what);
        return 1;
    }
    size_t count = check_list(L, index, what);
    if (count > LIMIT_AXES)
        raise_error(L, "%s has %I entries, past the limit of %d axes", what, (lua_Integer)count, LIMIT_AXES);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        numbers[i] = check_integer(L, -1, what);
        lua_pop(L, 1);
    }
    return (unsigned)count;
}

void check_no_more(lua_State *L, int count, const char *function) {
    int top = lua_gettop(L);
    state_of(L); /* before an argument's metamethods, which may recurse */
    for (int i = count + 1; i <= top; i++)
        if (!lua_isnil(L, i)) raise_error(L, "too many arguments to '%s'", function);
    if (top != count) lua_settop(L, count);
}

static Reduction check_reduction(lua_State *L, int index, Pattern pattern) {
    const char *name = check_text(L, index, "the op");
    for (Reduction op = 0; op < REDUCTION_COUNT; op++)
        if (!strcmp(name, reduction_name(op)) && (pattern || pattern_takes(pattern, op))) return op;
    STATUS(status);
    status_fail(&status, "unknown op '%.40s' (the ops are", name);
    for (Reduction op = 0; op < REDUCTION_COUNT; op++)
        if (pattern_takes(pattern, op)) status_append(&status, " %s", reduction_name(op));
    raise_error(L, "%s)", status.message);
}

size_t check_reductions(lua_State *L, int index, Pattern pattern, Reduction ops[LIMIT_RESULTS]) {
    if (!lua_istable(L, index)) {
        ops[0] = check_reduction(L, index, pattern);
        return 1;
    }
    size_t count = check_list(L, index, "the ops");
    if (!count) raise_error(L, "the list of ops is empty");
    if (count > LIMIT_RESULTS) raise_error(L, "%d ops are past the limit of %d", (int)count, LIMIT_RESULTS);
    for (size_t i = 0; i < count; i++) {
        lua_geti(L, index, (lua_Integer)i + 1);
        ops[i] = check_reduction(L, -1, pattern);
        lua_pop(L, 1);
    }
    return count;
}
