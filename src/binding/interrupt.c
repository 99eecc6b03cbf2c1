/* Lets a debug hook run during a long call, since that is how Lua is interrupted and how hosts keep scripts to a
 * budget. Each millisecond of work counts as a number of Lua's instructions. */
#include <time.h>

#include "binding/binding.h"

enum { NANOSECONDS_PER_TICK = 1000000, STEPS_PER_TICK = 10000 };

static bool is_due(State *state) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = clock.tv_sec * 1000000000LL + clock.tv_nsec;
    if (!state->last_tick) state->last_tick = now;
    if (now - state->last_tick < NANOSECONDS_PER_TICK) return false;
    state->last_tick = now;
    return true;
}

/* The call holds pointers into its arrays and plans. So no finalizer may run meanwhile, and the hook cannot use dew. */
bool run_hook(void *argument) {
    State *state = argument;
    lua_State *L = state->caller;
    if (!lua_gethookmask(L) || !is_due(state) || !lua_checkstack(L, 2)) return false;
    bool collecting = lua_gc(L, LUA_GCISRUNNING) == 1;
    if (collecting) lua_gc(L, LUA_GCSTOP);
    state->polling = true;
    push_slot(L, SLOT_TICK);
    lua_pushinteger(L, lua_gethookmask(L) & LUA_MASKCOUNT ? STEPS_PER_TICK : 0);
    bool stopped = lua_pcall(L, 1, 0, 0) != LUA_OK;
    state->polling = false;
    if (collecting) lua_gc(L, LUA_GCRESTART);
    return stopped;
}
