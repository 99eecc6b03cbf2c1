/* The Lua module `rationed`: dew's own objects, linked so that each of their allocations and writes passes through
 * here and can be made to fail. A Lua state that requires it gets this copy from `require "dew"`. */
#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dew.h"

/* What runs out. With LIFE, the process is killed where the disk would be full. */
typedef enum { MEMORY, DISK, LIFE } Resource;
static _Atomic Resource scarce;

/* Requests are numbered from the start of a call of `starve`, and those in this range fail. */
static atomic_llong asked, first_refused, end_refused;
static atomic_llong blocks;

static bool refuses(Resource resource) {
    if ((resource == MEMORY) != (scarce == MEMORY)) return false;
    long long number = asked++;
    if (number < first_refused || number >= end_refused) return false;
    if (scarce == LIFE) raise(SIGKILL);
    return errno = resource == MEMORY ? ENOMEM : ENOSPC, true;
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
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument);
ssize_t __real_write(int file, const void *bytes, size_t size);
size_t __real_fwrite(const void *bytes, size_t size, size_t count, FILE *stream);
int __real_fflush(FILE *stream);
int __real_fsync(int file);
int __real_rename(const char *from, const char *to);

void *__wrap_malloc(size_t size) { return refuses(MEMORY) ? NULL : counted(__real_malloc(size)); }
void *__wrap_calloc(size_t count, size_t size) { return refuses(MEMORY) ? NULL : counted(__real_calloc(count, size)); }

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return refuses(MEMORY) ? NULL : counted(__real_aligned_alloc(alignment, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (refuses(MEMORY)) return NULL;
    return block ? __real_realloc(block, size) : counted(__real_malloc(size));
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    return refuses(MEMORY) ? MAP_FAILED : __real_mmap(address, size, protection, flags, file, offset);
}

void __wrap_free(void *block) {
    blocks -= block != NULL;
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument) {
    return refuses(MEMORY) ? EAGAIN : __real_pthread_create(thread, attributes, start, argument);
}

/* Half of each write reaches the file before the rest may be refused. */
ssize_t __wrap_write(int file, const void *bytes, size_t size) {
    ssize_t half = __real_write(file, bytes, size / 2);
    return half < 0 || refuses(DISK) ? half
                                     : half + __real_write(file, (const char *)bytes + half, size - (size_t)half);
}

size_t __wrap_fwrite(const void *bytes, size_t size, size_t count, FILE *stream) {
    size_t half = __real_fwrite(bytes, size, count / 2, stream);
    if (__real_fflush(stream) || refuses(DISK)) return half;
    return half + __real_fwrite((const char *)bytes + half * size, size, count - half, stream);
}

int __wrap_fflush(FILE *stream) { return refuses(DISK) ? EOF : __real_fflush(stream); }
int __wrap_fsync(int file) { return refuses(DISK) ? -1 : __real_fsync(file); }
int __wrap_rename(const char *from, const char *to) { return refuses(DISK) ? -1 : __real_rename(from, to); }

/* starve(count, f [, failures [, resource]]): calls f, and after `count` requests fails so many, or all. Gives whether
 * one was refused, and then what pcall would. */
static int starve(lua_State *L) {
    lua_Integer count = luaL_checkinteger(L, 1), failures = luaL_optinteger(L, 3, LUA_MAXINTEGER - count);
    scarce = (Resource)luaL_checkoption(L, 4, "memory", (const char *const[]){"memory", "disk", "life", NULL});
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
