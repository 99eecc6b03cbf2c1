/* Makes dew's time count as Lua's instructions, since a debug hook is how Lua is interrupted and how hosts keep scripts
 * to a budget. The time is owed in ticks of a millisecond, and a tick is paid by running an empty Lua loop: during a
 * long call as it falls due, and otherwise after the call. */
#include <string.h>
#include <time.h>

#include "binding/hook.h"

enum { NANOSECONDS_PER_TICK = 1000000, STEPS_PER_TICK = 10000 };

static int64_t clock_now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return clock.tv_sec * 1000000000LL + clock.tv_nsec;
}

static void meter_read(Meter *meter) {
    int64_t now = clock_now();
    if (meter->last_read) meter->owed += now - meter->last_read;
    meter->last_read = now;
}

static int64_t meter_take_ticks(Meter *meter) {
    int64_t ticks = meter->owed / NANOSECONDS_PER_TICK;
    meter->owed %= NANOSECONDS_PER_TICK;
    return ticks;
}

void meter_start(Meter *meter) {
    if (!meter->calls) meter->last_read = clock_now();
    meter->calls++;
}

void meter_stop(Meter *meter) {
    meter_read(meter);
    meter->calls--;
}

static void push_payment(lua_State *L, int64_t ticks) {
    push_slot(L, SLOT_TICK);
    lua_pushinteger(L, lua_gethookmask(L) & LUA_MASKCOUNT ? ticks * STEPS_PER_TICK : 0);
}

static bool is_refused_yield(lua_State *L) {
    return lua_type(L, -1) == LUA_TSTRING && strstr(lua_tostring(L, -1), "attempt to yield across");
}

/* A hook that tries to yield is kept waiting until it can. Gives false if it raised another error, which is left on
 * the stack. */
static bool pay_without_yielding(lua_State *L, Meter *meter, int64_t ticks) {
    push_payment(L, ticks);
    int outcome = lua_pcall(L, 1, 0, 0);
    if (meter->calls) meter->last_read = clock_now();
    if (outcome == LUA_OK) return true;
    if (!is_refused_yield(L)) return false;
    lua_pop(L, 1);
    meter->deferred_ticks += ticks;
    return true;
}

void hook_settle(lua_State *L, lua_KFunction continuation, lua_KContext context) {
    Meter *meter = &((State *)lua_touserdata(L, STATE_INDEX))->meter;
    if ((meter->owed < NANOSECONDS_PER_TICK && !meter->deferred_ticks) || !lua_checkstack(L, 2)) return;
    int64_t ticks = meter_take_ticks(meter);
    if (!lua_isyieldable(L)) {
        if (ticks && !pay_without_yielding(L, meter, ticks)) lua_error(L);
        return;
    }
    push_payment(L, ticks + meter->deferred_ticks);
    meter->deferred_ticks = 0;
    lua_callk(L, 1, 0, context, continuation);
}

/* The call holds pointers into its arrays and plans. So no finalizer may run meanwhile, and the hook cannot use dew. */
bool hook_poll(void *argument) {
    State *state = argument;
    lua_State *L = state->caller;
    if (!lua_gethookmask(L)) return false;
    meter_read(&state->meter);
    if (state->meter.owed < NANOSECONDS_PER_TICK || !lua_checkstack(L, 2)) return false;

    bool collecting = lua_gc(L, LUA_GCISRUNNING) == 1;
    if (collecting) lua_gc(L, LUA_GCSTOP);
    state->polling = true;
    bool paid = pay_without_yielding(L, &state->meter, meter_take_ticks(&state->meter));
    state->polling = false;
    if (collecting) lua_gc(L, LUA_GCRESTART);
    return !paid;
}

void hook_check(lua_State *L) {
    State *state = state_of(L);
    state->caller = L;
    if (hook_poll(state)) lua_error(L);
}

void open_hook(lua_State *L) {
    static const char loop[] = "for _ = 1, ... do end";
    State *state = lua_touserdata(L, STATE_INDEX);
    state->runtime.context.poll = (Poll){hook_poll, state};
    if (luaL_loadbufferx(L, loop, sizeof loop - 1, "=dew", "t") != LUA_OK) lua_error(L);
    lua_setiuservalue(L, STATE_INDEX, SLOT_TICK);
}
