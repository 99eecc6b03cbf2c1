/* Opens the module: makes the state, gathers the functions, and runs the part that is written in Lua. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/call.h"
#include "binding/device.h"
#include "binding/expr.h"
#include "binding/handwritten.h"
#include "binding/hook.h"
#include "binding/kernel.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "binding/traced.h"
#include "binding/value.h"
#include "dew.h"

#if LUA_VERSION_NUM < 504
#error "dew needs Lua 5.4 or 5.5"
#endif

static int close_state(lua_State *L) {
    State *state = lua_touserdata(L, 1);
    state->open = false;
    close_owners(L, 1);
    runtime_close(&state->runtime);
    return 0;
}

static int build_module(lua_State *L) {
    State *state = lua_touserdata(L, STATE_INDEX);
    STATUS(status);
    state->open = runtime_open(&state->runtime, lua_touserdata(L, 1), &status);
    raise_if_failed(L, &status);
    for (int slot = SLOT_TEXTS; slot <= SLOT_COUNT; slot++) renew_slot(L, slot);
    open_hook(L);
    open_owners(L);
    push_slot(L, SLOT_MODULE);
    lua_pushliteral(L, DEW_VERSION);
    lua_setfield(L, -2, "version");
    open_expressions(L);
    open_loops(L);
    open_values(L);
    open_functions(L);
    open_arrays(L);
    open_traced(L);
    open_array_constructors(L);
    open_lines(L);
    open_files(L);
    open_calls(L);
    open_kernels(L);
    open_sources(L);
    open_handwritten(L);
    open_comparisons(L);
    open_porting(L);
    open_devices(L);
    open_records(L);
    open_help(L);
    open_show(L);
    open_timing(L);
    open_command(L);
    run_sugar(L);
    return 1;
}

/* By a name, so that a second copy of this dew in the process, such as dew.so beside a linked one, finds the same state
 * and keeps to its limits. */
static const char registry_key[] = "dew " DEW_VERSION;

bool push_state(lua_State *L) { return lua_getfield(L, LUA_REGISTRYINDEX, registry_key) == LUA_TUSERDATA; }

/* The state is made before any other object, and so is finalized after them all. */
void push_module(lua_State *L, const dew_Limits *limits) {
    static const dew_Limits none;
    luaL_checkversion(L);
    if (push_state(L)) {
        lua_getiuservalue(L, -1, SLOT_MODULE);
        return;
    }
    memset(lua_newuserdatauv(L, sizeof(State), SLOT_COUNT), 0, sizeof(State));
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, close_state);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_pushcclosure(L, build_module, 1);
    lua_pushlightuserdata(L, (void *)(limits ? limits : &none));
    lua_call(L, 1, 1);
    lua_pushvalue(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, registry_key);
}

int luaopen_dew(lua_State *L) {
    push_module(L, NULL);
    return 1;
}
