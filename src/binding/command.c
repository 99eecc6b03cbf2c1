/* dew.command, which runs the `dew` command. That is written in Lua, and sees only the globals that its caller hands
 * it, so it lends a script no library that the script lacks. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/tools.h"
#include "emit/target.h"

enum { WORDS = 1, GLOBALS };

static void push_with_globals(lua_State *L, const char *path) {
    push_embedded(L, path);
    lua_pushvalue(L, GLOBALS);
    lua_setupvalue(L, -2, 1);
}

/* Every file of lua/command/ is a subcommand, apart from the executable script. */
static void push_subcommands(lua_State *L) {
    static const char folder[] = "command/";
    lua_newtable(L);
    for (const char *path = embedded_next(NULL); path; path = embedded_next(path)) {
        if (strncmp(path, folder, strlen(folder)) != 0 || *embedded_text(path) == '#') continue;
        const char *file = path + strlen(folder);
        lua_pushlstring(L, file, strcspn(file, "."));
        push_with_globals(L, path);
        lua_rawset(L, -3);
    }
}

static void push_targets(lua_State *L) {
    lua_newtable(L);
    for (size_t i = 0; target_at(i); i++) {
        lua_pushstring(L, target_at(i)->name);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

static int dew_command(lua_State *L) {
    check_no_more(L, 2, "command");
    if (!lua_istable(L, WORDS)) raise_type(L, WORDS, "the words", "a list");
    if (!lua_istable(L, GLOBALS)) raise_type(L, GLOBALS, "the globals", "a table, such as _G");
    push_with_globals(L, "command.lua");
    push_slot(L, SLOT_MODULE);
    lua_pushvalue(L, WORDS);
    push_subcommands(L);
    push_targets(L);
    push_position(L);
    lua_pushvalue(L, STATE_INDEX);
    lua_pushcclosure(L, port_require, 1);
    lua_call(L, 6, 1);
    return 1;
}

void open_command(lua_State *L) { add_functions(L, (const luaL_Reg[]){{"command", dew_command}, {NULL, NULL}}); }
