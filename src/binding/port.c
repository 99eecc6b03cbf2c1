/* dew.hipify and dew.audit, which are written in Lua and compiled at their first use. */
#include <limits.h>

#include "base/cxx.h"
#include "binding/arguments.h"
#include "binding/tools.h"

/* They take these from the globals, as they are at that first use. */
static const char *const needed[] = {"string", "table",  "math",         "ipairs",
                                     "pairs",  "select", "setmetatable", "tonumber"};

static const char *const kind_names[] = {[CXX_SYMBOL] = "symbol",
                                         [CXX_WORD] = "name",
                                         [CXX_NUMBER] = "number",
                                         [CXX_STRING] = "string",
                                         [CXX_HEADER] = "header"};

static lua_Integer count_line_ends(const char *at, const char *end) {
    lua_Integer count = 0;
    for (; at < end; at++) count += *at == '\n';
    return count;
}

/* What `require "port.scan"` gives; port/tokens.lua describes its lists. A token owns nothing, so any push may raise.
 */
static int scan_tokens(lua_State *L) {
    enum { SOURCE = 1, TEXTS, KINDS, STARTS, LINES, DIRECTIVES };
    size_t size;
    const char *source = luaL_checklstring(L, SOURCE, &size);
    if (size > INT_MAX) raise_error(L, "the source must be smaller than 2 GiB");
    lua_settop(L, SOURCE);
    for (int list = TEXTS; list <= DIRECTIVES; list++) lua_newtable(L);

    const char *counted = source;
    lua_Integer number = 0, line = 1, line_opener = 0;
    for (CxxToken token = cxx_first_of(source, size); token.length; token = cxx_next(token)) {
        number++;
        line += count_line_ends(counted, token.start);
        counted = token.start;
        if (token.opens_line) line_opener = number;

        lua_pushlstring(L, token.start, (size_t)token.length);
        lua_rawseti(L, TEXTS, number);
        lua_pushstring(L, kind_names[token.kind]);
        lua_rawseti(L, KINDS, number);
        lua_pushinteger(L, token.start - source + 1);
        lua_rawseti(L, STARTS, number);
        lua_pushinteger(L, line);
        lua_rawseti(L, LINES, number);
        if (token.in_directive)
            lua_pushinteger(L, line_opener);
        else
            lua_pushboolean(L, false);
        lua_rawseti(L, DIRECTIVES, number);
    }
    return DIRECTIVES - SOURCE;
}

static void push_environment(lua_State *L) {
    push_slot(L, SLOT_PORT);
    bool filled = lua_getfield(L, -1, "require") != LUA_TNIL;
    lua_pop(L, 1);
    if (filled) return;
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        if (lua_getglobal(L, needed[i]) == LUA_TNIL) raise_error(L, "the porting tools need Lua's '%s'", needed[i]);
        lua_setfield(L, -2, needed[i]);
    }
    /* `require` comes last, since it marks the table as filled. */
    add_functions(L, (const luaL_Reg[]){{"port.scan", scan_tokens}, {"require", port_require}, {NULL, NULL}});
}

int port_require(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    push_environment(L);
    if (lua_getfield(L, -1, name) != LUA_TNIL) return 1;
    push_embedded(L, lua_pushfstring(L, "%s.lua", luaL_gsub(L, name, ".", "/")));
    lua_pushvalue(L, 2);
    lua_setupvalue(L, -2, 1);
    lua_call(L, 0, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, 2, name);
    return 1;
}

/* Makes the list on top of the stack, and each table in it, print what it holds. */
static void make_records(lua_State *L) {
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) == LUA_TTABLE; i++, lua_pop(L, 1)) {
        push_slot(L, SLOT_RECORD);
        lua_setmetatable(L, -2);
    }
    lua_pop(L, 1);
    push_slot(L, SLOT_RECORD);
    lua_setmetatable(L, -2);
}

/* Calls one of port/tools.lua's functions with the source, which may hold any bytes. Its last result is a list. */
static int call_tool(lua_State *L, const char *name, int results) {
    if (lua_type(L, 1) != LUA_TSTRING) raise_type(L, 1, "the source", "a string");
    lua_pushvalue(L, STATE_INDEX);
    lua_pushcclosure(L, port_require, 1);
    lua_pushliteral(L, "port.tools");
    lua_call(L, 1, 1);
    lua_getfield(L, -1, name);
    lua_pushvalue(L, 1);
    lua_call(L, 1, results);
    make_records(L);
    return results;
}

static int dew_hipify(lua_State *L) {
    check_no_more(L, 2, "hipify");
    int type = check_options(L, 2, " header ") ? lua_getfield(L, 2, "header") : LUA_TNIL;
    if (type != LUA_TNIL && type != LUA_TBOOLEAN) raise_type(L, -1, "the option 'header'", "a boolean");
    return call_tool(L, type != LUA_TNIL && lua_toboolean(L, -1) ? "header" : "hipify", 2);
}

static int dew_audit(lua_State *L) {
    check_no_more(L, 1, "audit");
    return call_tool(L, "audit", 1);
}

bool push_findings(lua_State *L, const char *tool) {
    for (size_t i = 0; i < COUNT_OF(needed); lua_pop(L, 1), i++)
        if (lua_getglobal(L, needed[i]) == LUA_TNIL) return false;
    return call_tool(L, tool, 1);
}

void open_porting(lua_State *L) {
    add_functions(L, (const luaL_Reg[]){{"hipify", dew_hipify}, {"audit", dew_audit}, {NULL, NULL}});
}
