/* dew.show: settles the options and what the terminal allows, and leaves the drawing to lua/show.lua. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/tools.h"

enum { ARRAY = 1, OPTIONS };
enum { MOST_COLUMNS = 100, MOST_ROWS = 40, LARGEST_SIDE = 1000 };

/* A number to four significant digits, or whole where that is no longer. The locale's decimal point may be any text. */
static int figure(lua_State *L) {
    char text[48], plain[sizeof text], *next = plain;
    double number = luaL_checknumber(L, 1);
    snprintf(text, sizeof text, fabs(number) >= 1e3 && fabs(number) < 1e8 ? "%.0f" : "%.4g", number);
    for (const char *at = text; *at; at++) {
        if (strchr("0123456789+-einfa", *at))
            *next++ = *at;
        else if (next == plain || next[-1] != '.')
            *next++ = '.';
    }
    lua_pushlstring(L, plain, (size_t)(next - plain));
    return 1;
}

static int character(lua_State *L) {
    lua_pushfstring(L, "%U", (long)luaL_checkinteger(L, 1));
    return 1;
}
static int fail(lua_State *L) { raise_error(L, "%s", luaL_checkstring(L, 1)); }

static void set_side(lua_State *L, const char *name, int otherwise) {
    lua_Integer side = lua_getfield(L, OPTIONS, name) == LUA_TNIL ? otherwise : check_integer(L, -1, name);
    if (side < 1 || side > LARGEST_SIDE) raise_error(L, "%s must be from 1 to %d, not %I", name, LARGEST_SIDE, side);
    lua_pop(L, 1);
    lua_pushinteger(L, side);
    lua_setfield(L, -2, name);
}

static bool terminal_has_colour(void) {
    const char *kind = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0 && !(refusal && *refusal);
}

/* Rows are left for the caption and for the prompts round it. */
static void push_canvas(lua_State *L, bool prints) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || size.ws_col < 2 || size.ws_row < 5)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    lua_newtable(L);
    add_functions(L, (const luaL_Reg[]){{"figure", figure}, {"character", character}, {"fail", fail}, {NULL, NULL}});
    set_side(L, "width", (int)size_min(size.ws_col - 1U, MOST_COLUMNS));
    set_side(L, "height", (int)size_min(size.ws_row - 4U, MOST_ROWS));
    lua_pushboolean(L, lua_getfield(L, OPTIONS, "height") != LUA_TNIL);
    lua_setfield(L, -3, "height_given");
    lua_pop(L, 1);
    lua_pushboolean(L, check_switch(L, OPTIONS, "color", prints && terminal_has_colour()));
    lua_setfield(L, -2, "color");
}

/* It draws through the global print, which is where a host has its console. */
static int dew_show(lua_State *L) {
    check_no_more(L, 2, "show");
    if (!object_test(L, ARRAY, CLASS_ARRAY)) raise_type(L, ARRAY, "what is shown", "an array");
    if (!check_options(L, OPTIONS, " width height color print ")) {
        lua_newtable(L);
        lua_replace(L, OPTIONS);
    }
    bool prints = check_switch(L, OPTIONS, "print", true) && lua_getglobal(L, "print") != LUA_TNIL;
    Type type = check_array(L, ARRAY)->type;
    push_embedded(L, "show.lua");
    push_slot(L, SLOT_MODULE);
    push_canvas(L, prints);
    lua_pushvalue(L, ARRAY);
    lua_pushstring(L, structure_name(type.structure));
    lua_pushstring(L, component_name(type.component));
    lua_call(L, 5, 1);
    return prints ? (lua_call(L, 1, 0), 0) : 1;
}

void open_show(lua_State *L) { add_functions(L, (const luaL_Reg[]){{"show", dew_show}, {NULL, NULL}}); }
