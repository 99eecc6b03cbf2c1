/* dew.time: the time on the clock that a function takes, with the work that it queues and none that came before. */
#include <math.h>
#include <time.h>

#include "binding/arguments.h"
#include "binding/memory.h"
#include "binding/tools.h"

static double seconds_when_idle(lua_State *L) {
    finish_work(L);
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
}

static int dew_time(lua_State *L) {
    check_no_more(L, 2, "time");
    if (!lua_isfunction(L, 1)) raise_type(L, 1, "what is timed", "a function");
    lua_Integer runs = 1;
    if (check_options(L, 2, " runs ") && lua_getfield(L, 2, "runs") != LUA_TNIL) runs = check_integer(L, -1, "runs");
    if (runs < 1) raise_type(L, -1, "runs", "1 or more");
    const Context *context = &state_of(L)->runtime.context;
    double least = INFINITY;
    lua_Integer compiled = 0;
    while (runs--) {
        uint64_t before = context->compiles;
        double start = seconds_when_idle(L);
        /* What it returns stays on the stack, since a pending array that is collected is never computed. */
        int top = lua_gettop(L);
        lua_pushvalue(L, 1);
        lua_call(L, 0, LUA_MULTRET);
        luaL_checkstack(L, LUA_MINSTACK, NULL);
        double seconds = seconds_when_idle(L) - start;
        lua_settop(L, top);
        if (seconds < least) {
            least = seconds;
            compiled = (lua_Integer)(context->compiles - before);
        }
    }
    lua_pushnumber(L, least);
    if (!compiled) return 1;
    lua_pushfstring(L, "(includes compiling %I kernel%s)", compiled, compiled == 1 ? "" : "s");
    return 2;
}

void open_timing(lua_State *L) { add_functions(L, (const luaL_Reg[]){{"time", dew_time}, {NULL, NULL}}); }
