/* The Lua module spec.host: what an application that embeds Lua may do round dew, and a script cannot. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const char *code;
    bool failed;
    char result[4096];
} Script;

static void *run_script(void *argument) {
    Script *script = argument;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    script->failed = luaL_loadbuffer(L, script->code, strlen(script->code), "=script") || lua_pcall(L, 0, 1, 0);
    snprintf(script->result, sizeof script->result, "%s", luaL_tolstring(L, -1, NULL));
    lua_close(L);
    return NULL;
}

static void push_result(lua_State *L, const Script *script) {
    lua_pushstring(L, script->result);
    if (script->failed) lua_error(L);
}

/* run(code): runs it in a new Lua state, which is then closed. Gives its result as text, or raises its error. */
static int run(lua_State *L) {
    Script script = {.code = luaL_checkstring(L, 1)};
    run_script(&script);
    return push_result(L, &script), 1;
}

/* together(code, code): the same for two at once, each on a thread of its own. */
static int together(lua_State *L) {
    Script scripts[] = {{.code = luaL_checkstring(L, 1)}, {.code = luaL_checkstring(L, 2)}};
    pthread_t threads[2];
    int started = 0;
    while (started < 2 && !pthread_create(&threads[started], NULL, run_script, &scripts[started])) started++;
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    if (started < 2) return luaL_error(L, "cannot start a thread");
    return push_result(L, &scripts[0]), push_result(L, &scripts[1]), 2;
}

typedef struct {
    lua_Alloc allocate;
    void *data;
    lua_Integer left;
    bool refused;
} Ration;

static void *allocate_rationed(void *data, void *block, size_t old_size, size_t size) {
    Ration *ration = data;
    if (size > (block ? old_size : 0) && ration->left-- <= 0) return ration->refused = true, NULL;
    return ration->allocate(ration->data, block, old_size, size);
}

/* starve(count, f): calls f with only so many allocations allowed. Gives whether one was refused, and then what
 * pcall would. Every later one is refused too, since Lua tries again after collecting. */
static int starve(lua_State *L) {
    static Ration ration; /* in Lua 5.5 a long string is freed by the allocator that made it, however much later */
    ration = (Ration){.left = luaL_checkinteger(L, 1)};
    lua_settop(L, 2);
    ration.allocate = lua_getallocf(L, &ration.data);
    lua_setallocf(L, allocate_rationed, &ration);
    int status = lua_pcall(L, 0, 1, 0);
    lua_setallocf(L, ration.allocate, ration.data);
    lua_pushboolean(L, ration.refused);
    lua_pushboolean(L, status == LUA_OK);
    lua_pushvalue(L, 2);
    return 3;
}

/* fork(): gives nothing in the child. The parent waits, and gets the child's status, 0 for a clean exit. */
static int fork_and_wait(lua_State *L) {
    int status;
    fflush(NULL);
    pid_t child = fork();
    if (!child) return alarm(30), 0; /* so that one that hangs fails */
    if (child < 0 || waitpid(child, &status, 0) < 0) return luaL_error(L, "cannot fork");
    return lua_pushinteger(L, status), 1;
}

/* peek(pointer, size) */
static int peek(lua_State *L) {
    luaL_checktype(L, 1, LUA_TLIGHTUSERDATA);
    return lua_pushlstring(L, lua_touserdata(L, 1), (size_t)luaL_checkinteger(L, 2)), 1;
}

__attribute__((visibility("default"))) int luaopen_spec_host(lua_State *L) {
    static const luaL_Reg functions[] = {{"run", run},   {"together", together},  {"starve", starve},
                                         {"peek", peek}, {"fork", fork_and_wait}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
