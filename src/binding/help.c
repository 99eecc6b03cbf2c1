/* dew.help: hands lua/help.lua the table of built-ins and the text of lua/definitions.lua, which it answers from. */
#include <string.h>

#include "base/names.h"
#include "binding/arguments.h"
#include "binding/kernel.h"
#include "binding/tools.h"
#include "dew.h"

/* Gives what is before the first separator and what is after it, or the text alone. */
static int cut(lua_State *L) {
    const char *text = luaL_checkstring(L, 1), *separator = luaL_checkstring(L, 2), *found = strstr(text, separator);
    if (!found) {
        lua_settop(L, 1);
        return 1;
    }
    lua_pushlstring(L, text, (size_t)(found - text));
    lua_pushstring(L, found + strlen(separator));
    return 2;
}

/* Takes a misspelt name and a list of the known ones. */
static int suggest(lua_State *L) {
    Suggestion suggestion = {.misspelt = luaL_checkstring(L, 1)};
    for (lua_Integer i = 1; lua_geti(L, 2, i) == LUA_TSTRING; i++, lua_pop(L, 1))
        suggestion_offer(&suggestion, lua_tostring(L, -1));
    lua_pushstring(L, suggestion.best);
    return 1;
}

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

static void push_builtin(lua_State *L, const Builtin *row) {
    static const char *const domains[] = {"floats", "numbers", "integers", "bools", "conditions"};
    bool computes = row->form == FORM_PLAIN || row->form == FORM_CHAIN;
    lua_newtable(L);
    set_text(L, "name", builtin_is_listed(row) ? row->name : NULL);
    set_text(L, "symbol", operator_of(row) ? operator_of(row)->symbol : NULL);
    set_text(L, "parameters", row->parameters);
    set_text(L, "last", row->optional ? "?" : builtin_takes_more(row) ? ", ..." : "");
    set_text(L, "domain", computes && *row->parameters ? domains[row->domain] : NULL);
    set_text(L, row->form == FORM_ALIAS ? "alias" : "body", computes || row->form == FORM_ALIAS ? row->body : NULL);
}

/* A finalizer may define a function, and so move the library's lists, whenever Lua allocates. */
static void push_defined(lua_State *L, const Library *library, uint32_t number) {
    STATUS(status);
    int top = lua_gettop(L);
    Unit *unit = push_unit(L, NULL, "", &status);
    const Table *parameters = &library->definitions.items[number].parameters;
    for (uint32_t i = 0; i < parameters->entries.count; i++)
        buffer_format(&unit->code, "%s%s", i ? ", " : "", table_key(parameters, i));
    buffer_put(&unit->helpers, table_key(&library->names, number));
    raise_if_failed(L, &status);
    lua_newtable(L);
    set_text(L, "name", buffer_text(&unit->helpers));
    set_text(L, "parameters", buffer_text(&unit->code));
    set_text(L, "last", "");
    lua_rawseti(L, top, (lua_Integer)lua_rawlen(L, top) + 1);
    lua_settop(L, top);
}

static void push_rows(lua_State *L) {
    const Library *library = &state_of(L)->runtime.library;
    lua_newtable(L);
    for (size_t i = 0; i < builtin_count; i++) {
        push_builtin(L, &builtin_table[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    for (uint32_t i = 0; i < library->names.entries.count; i++) push_defined(L, library, i);
}

/* If the table on top of the stack holds argument 1, replaces that with `prefix` and its key. Pops the table. */
static void name_from(lua_State *L, const char *prefix) {
    int table = lua_gettop(L);
    for (lua_pushnil(L); lua_type(L, 1) != LUA_TSTRING && lua_istable(L, table) && lua_next(L, table); lua_pop(L, 1))
        if (lua_rawequal(L, -1, 1) && lua_type(L, -2) == LUA_TSTRING) {
            lua_pushfstring(L, "%s%s", prefix, lua_tostring(L, -2));
            lua_replace(L, 1);
        }
    lua_settop(L, table - 1);
}

/* An object stands for its class, and a function or a method for its name. */
static void settle_name(lua_State *L) {
    static const char *const classes[CLASS_COUNT + 1] = {
        [CLASS_EXPR] = "Expr",     [CLASS_VALUE] = "Value",   [CLASS_ARRAY] = "Array",
        [CLASS_KERNEL] = "Kernel", [CLASS_DEVICE] = "Device", [CLASS_MODULE] = "Module"};
    if (classes[class_of(L, 1)]) {
        lua_pushstring(L, classes[class_of(L, 1)]);
        lua_replace(L, 1);
    }
    push_slot(L, SLOT_FN);
    name_from(L, "fn.");
    push_slot(L, SLOT_MODULE);
    name_from(L, "dew.");
    for (int kind = 0; kind < CLASS_COUNT; kind++) {
        if (!classes[kind]) continue;
        const char *prefix = lua_pushfstring(L, "%s:", classes[kind]);
        push_slot(L, kind + 1);
        lua_getfield(L, -1, "methods");
        name_from(L, prefix);
        lua_pop(L, 2);
    }
    if (lua_type(L, 1) != LUA_TSTRING) raise_type(L, 1, "the topic", "a name, or one of dew's functions or objects");
    check_text(L, 1, "the topic");
}

static int dew_help(lua_State *L) {
    check_no_more(L, 1, "help");
    if (!lua_isnil(L, 1)) settle_name(L);
    push_embedded(L, "help.lua");
    lua_pushvalue(L, 1);
    lua_pushstring(L, embedded_text("definitions.lua"));
    push_rows(L);
    lua_pushcfunction(L, cut);
    lua_pushcfunction(L, suggest);
    lua_call(L, 5, LUA_MULTRET);
    return lua_gettop(L) - 1;
}

static int introduce(lua_State *L) {
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

static void set_introduction(lua_State *L, Slot slot, const char *text) {
    push_slot(L, slot);
    lua_createtable(L, 0, 1);
    lua_pushstring(L, text);
    lua_pushcclosure(L, introduce, 1);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
}

void open_help(lua_State *L) {
    set_introduction(L, SLOT_MODULE, "dew " DEW_VERSION " (see dew.help())");
    set_introduction(L, SLOT_FN, "the language's functions (see dew.help \"fn\")");
    add_functions(L, (const luaL_Reg[]){{"help", dew_help}, {NULL, NULL}});
}
