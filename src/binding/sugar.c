/* Runs lua/sugar.lua, and gives it the tools that it lists as dew.Tools. */
#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/tools.h"
#include "binding/traced.h"

static int finish_guarded(lua_State *L, int resumed, lua_KContext context) {
    (void)resumed;
    (void)context;
    return lua_gettop(L);
}

static int call_guarded(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_callk(L, lua_gettop(L) - 1, LUA_MULTRET, 0, finish_guarded);
    return finish_guarded(L, LUA_OK, 0);
}

/* A tail call of a Lua function would drop the user's frame, and with it the line for an error. */
static int guard(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, call_guarded, 1);
    return 1;
}

static int fail(lua_State *L) { raise_error(L, "%s", luaL_checkstring(L, 1)); }

/* Takes a method's name, its array, and the arguments that it has no use for. */
static int check_method(lua_State *L) {
    check_any_array(L, 2);
    check_no_more(L, 2, lua_tostring(L, 1));
    return 0;
}

static int parse_type(lua_State *L) {
    Type type = check_type(L, 1);
    lua_pushstring(L, structure_name(type.structure));
    lua_pushstring(L, component_name(type.component));
    return 2;
}

static int parse_integer(lua_State *L) {
    lua_pushinteger(L, check_integer(L, 1, lua_tostring(L, 2)));
    return 1;
}

static int count_list(lua_State *L) {
    if (class_of(L, 1) != CLASS_COUNT) raise_type(L, 1, lua_tostring(L, 2), "a list");
    lua_pushinteger(L, (lua_Integer)check_list(L, 1, lua_tostring(L, 2)));
    return 1;
}

static int parse_options(lua_State *L) {
    check_options(L, 1, lua_tostring(L, 2));
    return 0;
}

static int parse_switch(lua_State *L) {
    lua_pushboolean(L, check_switch(L, 1, lua_tostring(L, 2), false));
    return 1;
}

static int find_kind(lua_State *L) {
    lua_pushstring(L, lua_isinteger(L, 1) ? "integer" : luaL_typename(L, 1));
    return 1;
}

/* Gives a new table, whose metatable has the first argument as its one field. */
static int make_table_with(lua_State *L, const char *field) {
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, 1);
    lua_setfield(L, -2, field);
    lua_setmetatable(L, -2);
    return 1;
}

static int make_weak_table(lua_State *L) { return make_table_with(L, "__mode"); }
int make_closer(lua_State *L) { return make_table_with(L, "__close"); }

static int find_next(lua_State *L) {
    lua_settop(L, 2);
    return lua_next(L, 1) ? 2 : 0;
}

static int pack(lua_State *L) {
    int count = lua_gettop(L);
    lua_createtable(L, count, 1);
    lua_insert(L, 1);
    for (int i = count; i > 0; i--) lua_rawseti(L, 1, i);
    lua_pushinteger(L, count);
    lua_setfield(L, 1, "n");
    return 1;
}

/* Takes a list and its length. */
static int unpack(lua_State *L) {
    int count = (int)lua_tointeger(L, 2);
    luaL_checkstack(L, count, "too many values");
    for (int i = 1; i <= count; i++) lua_rawgeti(L, 1, i);
    return count;
}

static int is_array(lua_State *L) {
    lua_pushboolean(L, class_of(L, 1) == CLASS_ARRAY);
    return 1;
}

static int describe(lua_State *L) {
    lua_pushstring(L, describe_value(L, 1));
    return 1;
}

static int join_types(lua_State *L) {
    Type a = check_type(L, 1), b = check_type(L, 2);
    if (a.structure != b.structure) return 0;
    lua_pushstring(L, type_name(type_of(a.structure, component_join(a.component, b.component))).text);
    return 1;
}

static int make_unset_array(lua_State *L) {
    Axes axes = check_shape(L, 1);
    push_array(L, check_queue(L, 3), check_type(L, 2), &axes);
    return 1;
}

static int load_file(lua_State *L) {
    push_embedded(L, luaL_checkstring(L, 1));
    return 1;
}

void run_sugar(lua_State *L) {
    static const luaL_Reg tools[] = {{"guard", guard},
                                     {"fail", fail},
                                     {"check_method", check_method},
                                     {"parse_type", parse_type},
                                     {"check_integer", parse_integer},
                                     {"check_list", count_list},
                                     {"check_options", parse_options},
                                     {"check_switch", parse_switch},
                                     {"describe", describe},
                                     {"join_types", join_types},
                                     {"unset_array", make_unset_array},
                                     {"load", load_file},
                                     {NULL, NULL}};
    static const luaL_Reg brief_tools[] = {{"kind", find_kind},     {"weak_table", make_weak_table},
                                           {"closer", make_closer}, {"next", find_next},
                                           {"pack", pack},          {"unpack", unpack},
                                           {"is_array", is_array},  {NULL, NULL}};
    push_embedded(L, "sugar.lua");
    lua_pushvalue(L, -2);
    lua_newtable(L);
    add_functions(L, tools);
    add_brief_functions(L, brief_tools);
    add_whole_tools(L);
    add_traced_tools(L);
    push_slot(L, CLASS_ARRAY + 1);
    lua_getfield(L, -1, "methods");
    lua_setfield(L, -3, "array_methods");
    lua_pop(L, 1);
    lua_createtable(L, REDUCTION_COUNT, 0);
    for (int i = 0, count = 0; i < REDUCTION_COUNT; i++) {
        if (!pattern_takes(PATTERN_PLAIN, i)) continue;
        lua_pushstring(L, reduction_name(i));
        lua_rawseti(L, -2, ++count);
    }
    lua_setfield(L, -2, "reductions");
    lua_createtable(L, COMPONENT_COUNT, 0);
    for (int i = 0; i < COMPONENT_COUNT; i++) {
        lua_pushstring(L, component_name(i));
        lua_rawseti(L, -2, i + 1);
    }
    lua_setfield(L, -2, "components");
    lua_call(L, 2, 0);
}
