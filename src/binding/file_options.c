/* Checks the options of dew.load and dew.save. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/device.h"
#include "binding/file.h"

enum { BY_NAME = 1, BY_POSITION = 2 };

/* Of the list on top of the stack. It pushes a userdata with the picks, which also keeps their names alive. */
static Picks check_picks(lua_State *L, const char *what, unsigned ways, const char *expected) {
    int list = lua_gettop(L);
    if (!lua_istable(L, list)) raise_type(L, list, what, expected);
    size_t count = check_list(L, list, what);
    if (count > LIMIT_PICKS)
        raise_error(L, "%s has %I entries, past the limit of %d", what, (lua_Integer)count, LIMIT_PICKS);
    Pick *picks = lua_newuserdatauv(L, count * sizeof *picks, (int)count);
    for (size_t i = 0; i < count; i++) {
        int type = lua_geti(L, list, (lua_Integer)i + 1);
        lua_Integer position = type == LUA_TNUMBER ? lua_tointeger(L, -1) : 0;
        if (type == LUA_TSTRING && ways & BY_NAME)
            picks[i] = (Pick){.name = check_text(L, -1, "a name")};
        else if (position > 0 && ways & BY_POSITION)
            picks[i] = (Pick){.position = (size_t)position};
        else
            raise_error(L, "%s must be %s, but has %s", what, expected, describe_value(L, -1));
        lua_setiuservalue(L, -2, (int)i + 1);
    }
    return (Picks){.items = picks, .count = count};
}

/* Gives 0 if the option is absent. */
static char check_character(lua_State *L, int options, const char *name, const char *allowed, const char *expected) {
    if (lua_getfield(L, options, name) == LUA_TNIL) return 0;
    const char *text = check_text(L, -1, name);
    if (strlen(text) != 1 || !strchr(allowed, *text)) raise_type(L, -1, name, expected);
    return *text;
}

static Dialect check_dialect(lua_State *L, int options) {
    Dialect dialect = {0};
    dialect.separator = check_character(L, options, "separator", SEPARATORS, "one of , ; | : a tab and a space");
    dialect.decimal = check_character(L, options, "decimal", ".,", "\".\" or \",\"");
    if (lua_getfield(L, options, "header") != LUA_TNIL)
        dialect.header = check_switch(L, options, "header", false) ? HEADER_PRESENT : HEADER_ABSENT;
    if (lua_getfield(L, options, "skip") == LUA_TNUMBER)
        dialect.first_lines = check_count(L, -1, "skip");
    else if (!lua_isnil(L, -1))
        dialect.lines = check_picks(L, "skip", BY_POSITION, "a count of lines or a list of their numbers");
    if (lua_getfield(L, options, "text") == LUA_TBOOLEAN)
        dialect.is_all_text = lua_toboolean(L, -1);
    else if (!lua_isnil(L, -1))
        dialect.text = check_picks(L, "text", BY_NAME | BY_POSITION, "true or a list of names and positions");
    return dialect;
}

static void check_dataset_options(lua_State *L, int index, Holding holding, ArrayOptions *room, Wanted *wanted) {
    bool is_table = holding == HOLDS_TABLE;
    check_options(L, index, is_table ? " type device separator decimal header skip text " : " type device names ");
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    room->has_type = lua_getfield(L, index, "type") != LUA_TNIL;
    if (room->has_type) room->type = check_type(L, -1);
    if (lua_getfield(L, index, "device") != LUA_TNIL) room->queue = check_queue(L, -1);
    if (is_table)
        wanted->dialect = check_dialect(L, index);
    else if (lua_getfield(L, index, "names") != LUA_TNIL)
        wanted->names = check_picks(L, "names", BY_NAME, "a list of strings");
}

Wanted check_load_options(lua_State *L, int index, Holding holding, ArrayOptions *room) {
    Wanted wanted = {0};
    *room = (ArrayOptions){0};
    if ((holding == HOLDS_TABLE || holding == HOLDS_ARCHIVE) && lua_istable(L, index))
        check_dataset_options(L, index, holding, room, &wanted);
    else
        *room = check_array_options(L, index);
    wanted.queue = room->queue ? room->queue : current_queue(L);
    wanted.type = room->has_type ? &room->type : NULL;
    wanted.axes = room->has_shape ? &room->axes : NULL;
    return wanted;
}

SaveOptions check_save_options(lua_State *L, int index) {
    SaveOptions options = {0};
    if (!check_options(L, index, " depth quality compress names ")) return options;
    if (lua_getfield(L, index, "depth") != LUA_TNIL) {
        lua_Integer depth = check_integer(L, -1, "the depth");
        if (depth != 8 && depth != 16) raise_type(L, -1, "the depth", "8 or 16");
        options.depth = (unsigned)depth;
    }
    if (lua_getfield(L, index, "quality") != LUA_TNIL) {
        lua_Integer quality = check_integer(L, -1, "the quality");
        if (quality < 1 || quality > 100) raise_type(L, -1, "the quality", "from 1 to 100");
        options.quality = (unsigned)quality;
    }
    options.compress = check_switch(L, index, "compress", false);
    options.has_names = lua_getfield(L, index, "names") != LUA_TNIL;
    lua_pop(L, 3);
    return options;
}
