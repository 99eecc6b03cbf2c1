/* Gives the plain tables that dew returns, such as a shape or the statistics, a tostring that shows what they hold. */
#include <string.h>

#include "binding/tools.h"

enum { RECORD = 1, KEY };

/* Replaces the key with the next string key in alphabetical order, if there is one. */
static bool find_next_key(lua_State *L) {
    const char *previous = lua_tostring(L, KEY), *least = NULL;
    for (lua_pushnil(L); lua_next(L, RECORD); lua_pop(L, 1)) {
        const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : NULL;
        if (key && (!previous || strcmp(key, previous) > 0) && (!least || strcmp(key, least) < 0)) least = key;
    }
    if (least) {
        lua_pushstring(L, least);
        lua_replace(L, KEY);
    }
    return least != NULL;
}

/* Takes the value on top of the stack. */
static void add_entry(luaL_Buffer *text, const char *key) {
    lua_State *L = text->L;
    const char *quote = lua_type(L, -1) == LUA_TSTRING ? "\"" : "", *value = luaL_tolstring(L, -1, NULL);
    lua_pushfstring(L, "%s%s%s%s%s%s", luaL_bufflen(text) > 1 ? ", " : "", key, *key ? " = " : "", quote, value, quote);
    lua_replace(L, -3);
    lua_pop(L, 1);
    luaL_addvalue(text);
}

static int record_tostring(lua_State *L) {
    luaL_checktype(L, RECORD, LUA_TTABLE);
    lua_settop(L, RECORD);
    lua_pushnil(L);
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    luaL_addchar(&text, '{');
    for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, RECORD); i++) {
        lua_rawgeti(L, RECORD, i);
        add_entry(&text, "");
    }
    while (find_next_key(L)) {
        lua_getfield(L, RECORD, lua_tostring(L, KEY));
        add_entry(&text, lua_tostring(L, KEY));
    }
    luaL_addchar(&text, '}');
    luaL_pushresult(&text);
    return 1;
}

void push_record(lua_State *L) {
    lua_newtable(L);
    push_slot(L, SLOT_RECORD);
    lua_setmetatable(L, -2);
}

void open_records(lua_State *L) {
    push_slot(L, SLOT_RECORD);
    lua_pushcfunction(L, record_tostring);
    lua_setfield(L, -2, "__tostring");
    lua_pop(L, 1);
}
