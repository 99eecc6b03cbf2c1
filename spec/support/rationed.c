/* The Lua module `rationed`: dew's own objects, linked so that each of their allocations passes through here and can
 * be made to fail. A Lua state that requires it gets this copy from `require "dew"`. */
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "dew.h"

/* Allocations are numbered from the start of a call of `starve`, and those in this range fail. */
static atomic_llong asked, first_refused, end_refused;
static atomic_llong blocks;

static bool refuses(void) {
    long long number = asked++;
    if (number < first_refused || number >= end_refused) return false;
    return errno = ENOMEM, true;
}

static void *counted(void *block) {
    blocks += block != NULL;
    return block;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_realloc(void *block, size_t size);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
void __real_free(void *block);

void *__wrap_malloc(size_t size) { return refuses() ? NULL : counted(__real_malloc(size)); }
void *__wrap_calloc(size_t count, size_t size) { return refuses() ? NULL : counted(__real_calloc(count, size)); }

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return refuses() ? NULL : counted(__real_aligned_alloc(alignment, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (refuses()) return NULL;
    return block ? __real_realloc(block, size) : counted(__real_malloc(size));
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return refuses() ? MAP_FAILED : __real_mmap(address, size, protection, flags, file, offset);
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

/* starve(count, f [, failures]): calls f, and after `count` allocations fails so many, or all. Gives whether one was
 * refused, and then what pcall would. */
static int starve(lua_State *L) {
    lua_Integer count = luaL_checkinteger(L, 1), failures = luaL_optinteger(L, 3, LUA_MAXINTEGER - count);
    lua_settop(L, 2);
    asked = 0;
    first_refused = count;
    end_refused = count + failures;
    int status = lua_pcall(L, 0, 1, 0);
    end_refused = 0;
    lua_pushboolean(L, asked > count);
    lua_pushboolean(L, status == LUA_OK);
    lua_pushvalue(L, 2);
    return 3;
}

/* blocks(): how many this copy of dew holds, over all Lua states. */
static int count_blocks(lua_State *L) { return lua_pushinteger(L, blocks), 1; }

DEW_API int luaopen_rationed(lua_State *L) {
    static const luaL_Reg functions[] = {{"starve", starve}, {"blocks", count_blocks}, {NULL, NULL}};
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(L, luaopen_dew);
    lua_setfield(L, -2, "dew");
    luaL_newlib(L, functions);
    return 1;
}
