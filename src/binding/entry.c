/* The way into each of dew's functions from Lua. It gives the call the default floating-point mode, and charges the
 * call's time to a count hook. Most calls need neither, and go straight through. */
#include <fenv.h>
#include <string.h>

#include "base/float_mode.h"
#include "binding/hook.h"

/* An entry's upvalues are the state, a detail, and the function itself as a closure over those two. */
#define FUNCTION_INDEX lua_upvalueindex(3)

static int finish(lua_State *L, int resumed, lua_KContext failed) {
    (void)resumed;
    return failed ? lua_error(L) : lua_gettop(L);
}

static __attribute__((noinline)) int enter_protected(lua_State *L) {
    State *state = lua_touserdata(L, STATE_INDEX);
    bool counted = lua_gethookmask(L) & LUA_MASKCOUNT;
    bool foreign_mode = !float_mode_is_default();
    fenv_t callers_mode;
    lua_pushvalue(L, FUNCTION_INDEX);
    lua_insert(L, 1);

    if (foreign_mode) {
        fegetenv(&callers_mode);
        fesetenv(FE_DFL_ENV);
    }
    if (counted) meter_start(&state->meter);
    bool failed = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0) != LUA_OK;
    if (counted) meter_stop(&state->meter);
    if (foreign_mode) fesetenv(&callers_mode);

    if (counted) hook_settle(L, finish, failed);
    return finish(L, LUA_OK, failed);
}

static int enter(lua_State *L) {
    if (lua_gethookmask(L) & LUA_MASKCOUNT || !float_mode_is_default()) return enter_protected(L);
    return lua_tocfunction(L, FUNCTION_INDEX)(L);
}

void push_entry(lua_State *L, lua_CFunction function) {
    lua_pushvalue(L, STATE_INDEX);
    lua_insert(L, -2);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, function, 2);
    lua_pushcclosure(L, enter, 3);
}

bool is_called_by_iterator(lua_State *L) {
    lua_Debug frame;
    int level = lua_isnone(L, FUNCTION_INDEX) ? 2 : 1; /* a protected call has its entry below it */
    return lua_getstack(L, level, &frame) && lua_getinfo(L, "Sn", &frame) && *frame.what == 'C' &&
           !strcmp(frame.namewhat, "for iterator");
}
