/* The Lua module spec.host: what an application that embeds Lua may do round dew, and a script cannot. */
#include <dirent.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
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

static int run_on_threads(lua_State *L, size_t stack_bytes) {
    enum { MOST = 8 };
    Script scripts[MOST];
    pthread_t threads[MOST];
    pthread_attr_t attributes;
    int count = lua_gettop(L), started = 0;
    luaL_argcheck(L, count <= MOST, MOST + 1, "too many");
    for (int i = 0; i < count; i++) scripts[i] = (Script){.code = luaL_checkstring(L, i + 1)};
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    while (started < count && !pthread_create(&threads[started], &attributes, run_script, &scripts[started])) started++;
    pthread_attr_destroy(&attributes);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    if (started < count) return luaL_error(L, "cannot start a thread");
    for (int i = 0; i < count; i++) push_result(L, &scripts[i]);
    return count;
}

/* together(code, ...): the same for up to eight at once, each on a thread of its own. */
static int together(lua_State *L) { return run_on_threads(L, 8 << 20); }

/* on_stack(kibibytes, code): the same on a thread with so much stack. The C library may reuse a larger one. */
static int on_stack(lua_State *L) {
    size_t bytes = (size_t)luaL_checkinteger(L, 1) << 10;
    return lua_remove(L, 1), run_on_threads(L, bytes);
}

static void *call_top(void *L) {
    lua_pcall(L, 0, 1, 0);
    return NULL;
}

/* move(kibibytes, f): calls f in this Lua state, but on a new thread, and gives its result or its error. Every
 * such stack ends at one address, as a thread pool's may, so the threads have one pthread_t too. */
static int move(lua_State *L) {
    enum { MOST = 8 << 20 };
    static char *region;
    size_t bytes = (size_t)luaL_checkinteger(L, 1) << 10;
    pthread_t thread;
    pthread_attr_t attributes;
    luaL_argcheck(L, bytes < MOST, 1, "too large");
    lua_settop(L, 2);
    if (!region) region = mmap(NULL, MOST, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED || mprotect(region, MOST, PROT_NONE) ||
        mprotect(region + MOST - bytes, bytes, PROT_READ | PROT_WRITE))
        return luaL_error(L, "cannot make a stack");
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstack(&attributes, region + MOST - bytes, bytes) ||
                pthread_create(&thread, &attributes, call_top, L) || pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    return error ? luaL_error(L, "cannot start a thread") : 1;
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

/* leave(succeeded): ends a child at once. What other threads held when it was forked would count as leaked. */
static int leave(lua_State *L) { _exit(!lua_toboolean(L, 1)); }

/* entries(folder): how many it has. */
static int entries(lua_State *L) {
    DIR *folder = opendir(luaL_checkstring(L, 1));
    lua_Integer count = 0;
    if (!folder) return luaL_error(L, "cannot list the folder");
    for (struct dirent *entry; (entry = readdir(folder));) count += *entry->d_name != '.';
    return closedir(folder), lua_pushinteger(L, count), 1;
}

/* peek(pointer, size) */
static int peek(lua_State *L) {
    luaL_checktype(L, 1, LUA_TLIGHTUSERDATA);
    return lua_pushlstring(L, lua_touserdata(L, 1), (size_t)luaL_checkinteger(L, 2)), 1;
}

/* userdata(size, user_values): one of the host's own, with every bit set. */
static int userdata(lua_State *L) {
    size_t size = (size_t)luaL_checkinteger(L, 1);
    return memset(lua_newuserdatauv(L, size, (int)luaL_checkinteger(L, 2)), 0xff, size), 1;
}

__attribute__((visibility("default"))) int luaopen_spec_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"run", run},     {"together", together}, {"starve", starve},   {"peek", peek}, {"fork", fork_and_wait},
        {"leave", leave}, {"on_stack", on_stack}, {"entries", entries}, {"move", move}, {"userdata", userdata},
        {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
