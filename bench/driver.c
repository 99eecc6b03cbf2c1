/* The GPU benchmark's bare C: copies and launches through HIP's runtime or CUDA's driver, with nothing in between. A
 * process opens one device, and keeps its context current until it ends. */
#include <dlfcn.h>
#include <lauxlib.h>
#include <lua.h>
#include <stdbool.h>
#include <string.h>

#include "device/gpu/api.h"

enum { THREADS = 256 };

#define DECLARE_SHARED(field, hip, cuda, parameters) int(*field) parameters;
#define DECLARE_OWN(name, Result, parameters) Result(*name) parameters;

static struct {
    DRIVER_CALLS(DECLARE_SHARED)
    HIP_DRIVER_CALLS(DECLARE_OWN)
    CUDA_DRIVER_CALLS(DECLARE_OWN)
} api;
static void *stream;

static void check(lua_State *L, const char *call, int code) {
    if (code) luaL_error(L, "the driver's %s failed with code %d", call, code);
}

static void *find(lua_State *L, void *library, const char *name) {
    void *address = dlsym(library, name);
    if (!address) luaL_error(L, "the driver has no %s", name);
    return address;
}

#define CALL(field, ...) check(L, #field, api.field(__VA_ARGS__))
#define FIND_SHARED(field, hip, cuda, parameters) *(void **)&api.field = find(L, library, is_hip ? #hip : #cuda);
#define FIND_OWN(name, Result, parameters) *(void **)&api.name = find(L, library, #name);

/* open(library, backend, number) */
static int driver_open(lua_State *L) {
    bool is_hip = !strcmp(luaL_checkstring(L, 2), "hip");
    int device;
    void *library = dlopen(luaL_checkstring(L, 1), RTLD_NOW), *context;
    if (!library) return luaL_error(L, "%s", dlerror());
    DRIVER_CALLS(FIND_SHARED)
    CALL(init, 0);
    CALL(get, &device, (int)luaL_checkinteger(L, 3));
    if (is_hip) {
        HIP_DRIVER_CALLS(FIND_OWN)
        CALL(hipSetDevice, device);
    } else {
        CUDA_DRIVER_CALLS(FIND_OWN)
        CALL(cuDevicePrimaryCtxRetain, &context, device);
        CALL(cuCtxPushCurrent_v2, context);
    }
    CALL(create_stream, &stream, API_STREAM_NON_BLOCKING);
    return 0;
}

/* copy(calls, bytes, to, from) queues that many copies, and waits for them. */
static int driver_copy(lua_State *L) {
    size_t bytes = (size_t)luaL_checkinteger(L, 2);
    void *to = lua_touserdata(L, 3), *from = lua_touserdata(L, 4);
    for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--) CALL(copy, to, from, bytes, stream);
    CALL(sync, stream);
    return 0;
}

/* pin(bytes) gives pinned host memory, in place of what it gave before. */
static int driver_pin(lua_State *L) {
    static void *pinned;
    if (pinned) CALL(release_pinned, pinned);
    pinned = NULL;
    CALL(allocate_pinned, &pinned, (size_t)luaL_checkinteger(L, 1), 0);
    lua_pushlightuserdata(L, pinned);
    return 1;
}

/* upload(bytes, to, from) and download(bytes, to, from) copy between the host and the device, and wait. */
static int driver_upload(lua_State *L) {
    CALL(upload, lua_touserdata(L, 2), lua_touserdata(L, 3), (size_t)luaL_checkinteger(L, 1), stream);
    CALL(sync, stream);
    return 0;
}

static int driver_download(lua_State *L) {
    CALL(download, lua_touserdata(L, 2), lua_touserdata(L, 3), (size_t)luaL_checkinteger(L, 1), stream);
    CALL(sync, stream);
    return 0;
}

/* load(code, name) gives a kernel, which stays loaded. */
static int driver_load(lua_State *L) {
    void *module, *kernel;
    CALL(load, &module, luaL_checkstring(L, 1));
    CALL(function, &kernel, module, luaL_checkstring(L, 2));
    lua_pushlightuserdata(L, kernel);
    return 1;
}

/* launch(calls, kernel, count, out, x, y, a) queues that many launches of gpu/axpy.cu, and waits for them. */
static int driver_launch(lua_State *L) {
    void *kernel = lua_touserdata(L, 2);
    unsigned count = (unsigned)luaL_checkinteger(L, 3), blocks = (count + THREADS - 1) / THREADS;
    void *out = lua_touserdata(L, 4), *x = lua_touserdata(L, 5), *y = lua_touserdata(L, 6);
    float a = (float)luaL_checknumber(L, 7);
    void *arguments[] = {&count, &out, &x, &y, &a};
    for (lua_Integer left = luaL_checkinteger(L, 1); left > 0; left--)
        CALL(launch, kernel, blocks, 1, 1, THREADS, 1, 1, 0, stream, arguments, NULL);
    CALL(sync, stream);
    return 0;
}

__attribute__((visibility("default"))) int luaopen_bench_driver(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"open", driver_open},         {"copy", driver_copy}, {"pin", driver_pin},       {"upload", driver_upload},
        {"download", driver_download}, {"load", driver_load}, {"launch", driver_launch}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}
