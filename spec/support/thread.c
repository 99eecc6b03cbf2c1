/* The Lua module spec.thread: the states in which a host may leave the thread that calls dew. */
#include <fenv.h>
#include <lauxlib.h>
#include <lua.h>
#include <sched.h>
#include <string.h>

#include "base/float_mode.h"
#include "device/cpu/cores.h"

static void flush_denormals(void) {
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(1UL << 24));
#endif
}

static void enter_mode(const char *mode) {
    if (!strcmp(mode, "flush")) flush_denormals();
    if (!strcmp(mode, "upward")) fesetround(FE_UPWARD);
    if (!strcmp(mode, "trap")) feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
}

/* in_mode(mode, f, ...): gives whether the mode was still the same after the call, and then what pcall would. */
static int in_mode(lua_State *L) {
    fesetenv(FE_DFL_ENV);
    enter_mode(luaL_checkstring(L, 1));
    bool was_default = float_mode_is_default();
    int rounding = fegetround(), traps = fegetexcept();
    int outcome = lua_pcall(L, lua_gettop(L) - 2, 1, 0);
    bool kept = float_mode_is_default() == was_default && fegetround() == rounding && fegetexcept() == traps;
    fesetenv(FE_DFL_ENV);
    lua_pushboolean(L, kept);
    lua_pushboolean(L, outcome == LUA_OK);
    lua_pushvalue(L, 2);
    return 3;
}

/* pin(): keeps this thread to the core that it is on. */
static int pin(lua_State *L) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    return sched_setaffinity(0, sizeof cores, &cores) ? luaL_error(L, "cannot pin the thread") : 0;
}

static void yield_hook(lua_State *L, lua_Debug *event) {
    (void)event;
    lua_yield(L, 0);
}

/* slice(coroutine, count): makes it yield after every so many instructions. */
static int slice(lua_State *L) {
    lua_sethook(lua_tothread(L, 1), yield_hook, LUA_MASKCOUNT, (int)luaL_checkinteger(L, 2));
    return 0;
}

/* quota(root): what dew makes of the control groups that are described under a folder. */
static int quota(lua_State *L) {
    lua_pushinteger(L, cores_quota(luaL_checkstring(L, 1)));
    return 1;
}

__attribute__((visibility("default"))) int luaopen_spec_thread(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"in_mode", in_mode}, {"pin", pin}, {"slice", slice}, {"quota", quota}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
