#include "binding/state.h"

#include <string.h>

#include "base/stack.h"
#include "binding/expr.h"
#include "binding/hook.h"

void state_check(lua_State *L, const State *state) {
    if (!state->open) raise_error(L, "dew has been closed, along with its Lua state");
    if (state->polling) raise_error(L, "a hook cannot use dew while it interrupts one of dew's calls");
}

State *state_of(lua_State *L) {
    State *state = lua_touserdata(L, STATE_INDEX);
    state_check(L, state);
    if (stack_is_low()) raise_error(L, STACK_TOO_SMALL);
    return state;
}

void push_slot(lua_State *L, int slot) { lua_getiuservalue(L, STATE_INDEX, slot); }

void renew_slot(lua_State *L, int slot) {
    lua_newtable(L);
    lua_setiuservalue(L, STATE_INDEX, slot);
}

/* Passes over C functions, and the Lua that is part of dew. */
void push_position(lua_State *L) {
    lua_Debug frame;
    for (int level = 1; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline > 0 && strcmp(frame.source, "=dew") != 0) {
            lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
            return;
        }
    }
    lua_pushliteral(L, "");
}

void raise_error(lua_State *L, const char *format, ...) {
    luaL_checkstack(L, 4, NULL);
    push_position(L);
    va_list arguments;
    va_start(arguments, format);
    lua_pushvfstring(L, format, arguments);
    va_end(arguments);
    lua_concat(L, 2);
    lua_error(L);
    __builtin_unreachable();
}

void raise_status(lua_State *L, const Status *status) {
    if (status->code == STATUS_STOPPED) lua_error(L);
    raise_error(L, "%s", status->message);
}

void check_allowed(lua_State *L, unsigned flags, const char *what) {
    if (state_of(L)->runtime.context.limits.forbidden & flags) raise_error(L, "the host does not allow %s", what);
}

const char *describe_value(lua_State *L, int index) {
    static const char *const classes[CLASS_COUNT] = {
        [CLASS_EXPR] = "an Expr",
        [CLASS_VALUE] = "a dew value",
        [CLASS_TRACED] = "an array with a gradient (a:detach() leaves that out; dew.stack and dew.vec2 keep it)",
        [CLASS_ARRAY] = "an array",
        [CLASS_KERNEL] = "a kernel",
        [CLASS_DEVICE] = "a device",
        [CLASS_TEMPORARY] = "a userdata",
        [CLASS_MODULE] = "a module",
    };
    Class kind = class_of(L, index);
    if (kind < CLASS_COUNT) return classes[kind];
    switch (lua_type(L, index)) {
    case LUA_TNONE:
    case LUA_TNIL: return "nil";
    case LUA_TNUMBER: return lua_pushfstring(L, "the number %s", luaL_tolstring(L, index, NULL));
    case LUA_TSTRING:
        return lua_rawlen(L, index) > 40 ? "a string" : lua_pushfstring(L, "the string '%s'", lua_tostring(L, index));
    default: return lua_pushfstring(L, "a %s", luaL_typename(L, index));
    }
}

void raise_type(lua_State *L, int index, const char *what, const char *expected) {
    luaL_checkstack(L, 4, NULL);
    raise_error(L, "%s must be %s, not %s", what, expected, describe_value(L, lua_absindex(L, index)));
}

void *object_new(lua_State *L, Class kind, size_t size, int user_values) {
    void *object = memset(lua_newuserdatauv(L, size, user_values), 0, size);
    push_slot(L, (int)kind + 1);
    lua_setmetatable(L, -2);
    return object;
}

Class class_of(lua_State *L, int index) {
    int type = lua_type(L, index);
    if (type != LUA_TUSERDATA && type != LUA_TTABLE) return CLASS_COUNT;
    const State *state = lua_touserdata(L, STATE_INDEX);
    const void *metatable = metatable_of(L, index);
    Class kind = 0;
    while (kind < CLASS_COUNT && state->metatables[kind] != metatable) kind++;
    return (type == LUA_TTABLE) == (kind == CLASS_DEVICE) ? kind : CLASS_COUNT;
}

void *object_test(lua_State *L, int index, Class kind) {
    return object_find(L, lua_touserdata(L, STATE_INDEX), index, kind);
}

void add_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushnil(L);
        push_entry(L, functions->func);
        lua_setfield(L, -2, functions->name);
    }
}

void add_brief_functions(lua_State *L, const luaL_Reg *functions) {
    lua_pushvalue(L, STATE_INDEX);
    luaL_setfuncs(L, functions, 1);
}

/* What releases an object is no entry, so that no hook's error can come before it. */
static void add_metamethod(lua_State *L, const luaL_Reg *metamethod) {
    if (!strcmp(metamethod->name, "__gc") || !strcmp(metamethod->name, "__close")) {
        lua_pushvalue(L, STATE_INDEX);
        lua_pushcclosure(L, metamethod->func, 1);
    } else {
        lua_getfield(L, -1, "methods");
        push_entry(L, metamethod->func);
    }
    lua_setfield(L, -2, metamethod->name);
}

void add_class(lua_State *L, Class kind, const char *name, const luaL_Reg *metamethods, const luaL_Reg *methods) {
    lua_newtable(L);
    state_of(L)->metatables[kind] = lua_topointer(L, -1);
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__name");
    lua_pushstring(L, name);
    lua_setfield(L, -2, "__metatable");
    if (methods) {
        lua_newtable(L);
        add_functions(L, methods);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, "methods");
        lua_setfield(L, -2, "__index");
    }
    for (; metamethods->name; metamethods++) add_metamethod(L, metamethods);
    if (kind <= CLASS_ARRAY) add_operators(L);
    lua_setiuservalue(L, STATE_INDEX, (int)kind + 1);
}

int push_method(lua_State *L) {
    lua_pushvalue(L, 2);
    return lua_rawget(L, lua_upvalueindex(2));
}
