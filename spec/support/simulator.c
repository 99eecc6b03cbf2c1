// The Lua module spec.simulator: the simulator's test hooks, and a way to run a kernel text without dew.
// It opens the same library file that dew does, so the two see one simulator.

#include "sim/hooks.h"

#include <dlfcn.h>
#include <lauxlib.h>
#include <limits.h>
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_ARGUMENTS = 4096 }; // each takes at least one of a launch's 4096 bytes

static void *library;

#define HOOK(name) ((__typeof__(&name))dlsym(library, #name))

// A misspelt name would never fail and never be counted, and a spec would pass for nothing.
static const char *check_entry_point(lua_State *L, int index) {
    const char *name = luaL_checkstring(L, index);
    luaL_argcheck(L, dlsym(library, name), index, "no such entry point");
    return name;
}

static int sim_fail(lua_State *L) {
    const char *name = luaL_optstring(L, 1, NULL);
    if (name && strcmp(name, "*") != 0) check_entry_point(L, 1);
    lua_Integer nth = luaL_optinteger(L, 2, 1);
    luaL_argcheck(L, nth > 0, 2, "must be positive");
    lua_pushboolean(L, HOOK(dew_sim_fail)(name, nth));
    return name ? 0 : 1;
}

static int sim_calls(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)HOOK(dew_sim_calls)(check_entry_point(L, 1)));
    return 1;
}

static void set_count(lua_State *L, const char *name, size_t count) {
    lua_pushinteger(L, (lua_Integer)count);
    lua_setfield(L, -2, name);
}

static int sim_live(lua_State *L) {
    struct dew_sim_live live = HOOK(dew_sim_live)();
    lua_newtable(L);
    set_count(L, "allocations", live.allocations);
    set_count(L, "bytes", live.bytes);
    set_count(L, "modules", live.modules);
    set_count(L, "streams", live.streams);
    set_count(L, "programs", live.programs);
    set_count(L, "contexts", live.contexts);
    set_count(L, "pinned", live.pinned);
    return 1;
}

static int sim_memory(lua_State *L) {
    lua_Integer bytes = luaL_optinteger(L, 1, 0);
    luaL_argcheck(L, bytes >= 0, 1, "must not be negative");
    HOOK(dew_sim_memory)(lua_isnoneornil(L, 1) ? NULL : &(size_t){bytes});
    return 0;
}

static int sim_current(lua_State *L) {
    int hip_device, context_depth;
    HOOK(dew_sim_current)(&hip_device, &context_depth);
    lua_pushinteger(L, hip_device);
    lua_pushinteger(L, context_depth);
    return 2;
}

static int sim_set_hip_device(lua_State *L) {
    lua_Integer number = luaL_checkinteger(L, 1);
    luaL_argcheck(L, number == (int)number && HOOK(dew_sim_set_hip_device)((int)number), 1, "no such device");
    return 0;
}

static int sim_push_context(lua_State *L) {
    (void)L;
    HOOK(dew_sim_push_context)();
    return 0;
}

static int sim_pop_context(lua_State *L) {
    return HOOK(dew_sim_pop_context)() ? 0 : luaL_error(L, "no context to pop");
}

// One launch by sim.run. Nothing raises an error while it holds any of the simulator's resources.
struct run {
    bool cuda;
    int hip_device;
    const char *option, *text, *kernel;
    unsigned grid[3], block[3];
    void *program, *module, *stream;
    char *image;
    char error[4096];
    int buffer_count;
    struct buffer {
        void *device, *host;
        size_t size;
    } buffers[MAX_ARGUMENTS];
    void *arguments[MAX_ARGUMENTS];
};

// Calls the vendor's entry point. Both return an int, and a 64-bit host passes their addresses alike.
#define CALL(hip_name, cuda_name, parameters, ...) \
    ((int(*) parameters)dlsym(library, run->cuda ? #cuda_name : #hip_name))(__VA_ARGS__)

static bool driver_ok(struct run *run, int status) {
    if (status == 0 || run->error[0]) return status == 0;
    const char *text = NULL;
    if (run->cuda)
        ((int (*)(int, const char **))dlsym(library, "cuGetErrorString"))(status, &text);
    else
        text = ((const char *(*)(int))dlsym(library, "hipGetErrorString"))(status);
    snprintf(run->error, sizeof run->error, "error %d: %s", status, text ? text : "?");
    return false;
}

static bool compiler_ok(struct run *run, int status) {
    if (status == 0 || run->error[0]) return status == 0;
    size_t size = 0;
    CALL(hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, (void *, size_t *), run->program, &size);
    char *log = calloc(size + 1, 1);
    CALL(hiprtcGetProgramLog, nvrtcGetProgramLog, (void *, char *), run->program, log);
    snprintf(run->error, sizeof run->error, "compiler error %d: %s", status, log ? log : "?");
    free(log);
    return false;
}

#define DRIVER(...) driver_ok(run, CALL(__VA_ARGS__))
#define COMPILER(...) compiler_ok(run, CALL(__VA_ARGS__))

static bool compile(struct run *run) {
    size_t size = 0;
    return COMPILER(hiprtcCreateProgram, nvrtcCreateProgram, (void **, const char *, const char *, int, void *, void *),
                    &run->program, run->text, "kernel", 0, NULL, NULL) &&
           COMPILER(hiprtcCompileProgram, nvrtcCompileProgram, (void *, int, const char **), run->program, 1,
                    &run->option) &&
           COMPILER(hiprtcGetCodeSize, nvrtcGetCUBINSize, (void *, size_t *), run->program, &size) &&
           COMPILER(hiprtcGetCode, nvrtcGetCUBIN, (void *, char *), run->program, run->image = malloc(size));
}

static bool upload(struct run *run, struct buffer *buffer) {
    return buffer->size == 0 || (DRIVER(hipMalloc, cuMemAlloc_v2, (void **, size_t), &buffer->device, buffer->size) &&
                                 DRIVER(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, (void *, void *, size_t, void *),
                                        buffer->device, buffer->host, buffer->size, run->stream));
}

static bool download(struct run *run, struct buffer *buffer) {
    return DRIVER(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void *, void *, size_t, void *), buffer->host,
                  buffer->device, buffer->size, run->stream);
}

static void launch(struct run *run) {
    void *function = NULL;
    bool ok = compile(run) &&
              DRIVER(hipModuleLoadData, cuModuleLoadData, (void **, void *), &run->module, run->image) &&
              DRIVER(hipModuleGetFunction, cuModuleGetFunction, (void **, void *, const char *), &function, run->module,
                     run->kernel) &&
              DRIVER(hipStreamCreateWithFlags, cuStreamCreate, (void **, unsigned), &run->stream, 1);
    for (int i = 0; ok && i < run->buffer_count; i++) ok = upload(run, &run->buffers[i]);
    ok = ok && DRIVER(hipModuleLaunchKernel, cuLaunchKernel,
                      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
                       void **),
                      function, run->grid[0], run->grid[1], run->grid[2], run->block[0], run->block[1], run->block[2],
                      0, run->stream, run->arguments, NULL);
    for (int i = 0; ok && i < run->buffer_count; i++) ok = download(run, &run->buffers[i]);
    if (ok) DRIVER(hipStreamSynchronize, cuStreamSynchronize, (void *), run->stream);
}

static void clean_up(struct run *run) {
    for (int i = 0; i < run->buffer_count; i++)
        if (run->buffers[i].device) DRIVER(hipFree, cuMemFree_v2, (void *), run->buffers[i].device);
    if (run->stream) DRIVER(hipStreamDestroy, cuStreamDestroy_v2, (void *), run->stream);
    if (run->module) DRIVER(hipModuleUnload, cuModuleUnload, (void *), run->module);
    if (run->program) COMPILER(hiprtcDestroyProgram, nvrtcDestroyProgram, (void **), &run->program);
    free(run->image);
}

// A count, or a list of up to three.
static void check_shape(lua_State *L, int index, unsigned shape[3]) {
    for (int axis = 0; axis < 3; axis++) {
        lua_Integer size = 1;
        if (lua_istable(L, index)) {
            if (lua_geti(L, index, axis + 1) != LUA_TNIL) size = lua_tointeger(L, -1);
            lua_pop(L, 1);
        } else if (axis == 0) {
            size = luaL_checkinteger(L, index);
        }
        luaL_argcheck(L, size >= 0 && size <= UINT_MAX, index, "out of range");
        shape[axis] = (unsigned)size;
    }
}

// A buffer's table gives way, on the stack, to a copy of its bytes that the download can overwrite.
static void *check_argument(lua_State *L, int index, struct run *run) {
    if (lua_type(L, index) == LUA_TSTRING) return (void *)lua_tostring(L, index);
    luaL_argexpected(L, lua_istable(L, index) && lua_geti(L, index, 1) == LUA_TSTRING, index, "string or {string}");
    struct buffer *buffer = &run->buffers[run->buffer_count++];
    const char *bytes = lua_tolstring(L, -1, &buffer->size);
    buffer->host = memcpy(lua_newuserdatauv(L, buffer->size, 0), bytes, buffer->size);
    lua_replace(L, index);
    lua_pop(L, 1);
    return &buffer->device;
}

static struct run *check_run(lua_State *L) {
    static const char *const names[] = {"sim-hip64", "sim-hip32", "sim-cuda", NULL};
    static const char *const options[] = {"--offload-arch=gfx90a:sramecc+:xnack-", "--offload-arch=gfx1030",
                                          "-arch=sm_90"};
    int device = luaL_checkoption(L, 1, NULL, names), count = lua_gettop(L) - 5;
    luaL_checkany(L, 5);
    if (count > MAX_ARGUMENTS) luaL_error(L, "too many arguments");
    struct run *run = memset(lua_newuserdatauv(L, sizeof *run, 0), 0, sizeof *run);
    run->cuda = device == 2;
    run->hip_device = device;
    run->option = options[device];
    run->text = luaL_checkstring(L, 2);
    run->kernel = luaL_checkstring(L, 3);
    check_shape(L, 4, run->grid);
    check_shape(L, 5, run->block);
    for (int i = 0; i < count; i++) run->arguments[i] = check_argument(L, 6 + i, run);
    return run;
}

static int sim_run(lua_State *L) {
    struct run *run = check_run(L);
    int host_device, depth;
    HOOK(dew_sim_current)(&host_device, &depth);
    HOOK(dew_sim_set_hip_device)(run->cuda ? host_device : run->hip_device);
    if (run->cuda) HOOK(dew_sim_push_context)();
    launch(run);
    clean_up(run);
    if (run->cuda) HOOK(dew_sim_pop_context)();
    HOOK(dew_sim_set_hip_device)(host_device);

    if (run->error[0]) {
        luaL_pushfail(L);
        lua_pushstring(L, run->error);
        return 2;
    }
    luaL_checkstack(L, run->buffer_count, NULL);
    for (int i = 0; i < run->buffer_count; i++) lua_pushlstring(L, run->buffers[i].host, run->buffers[i].size);
    return run->buffer_count;
}

DEW_SIM_EXPORT int luaopen_spec_simulator(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"fail", sim_fail},
        {"calls", sim_calls},
        {"live", sim_live},
        {"memory", sim_memory},
        {"current", sim_current},
        {"set_hip_device", sim_set_hip_device},
        {"push_context", sim_push_context},
        {"pop_context", sim_pop_context},
        {"run", sim_run},
        {NULL, NULL},
    };
    if (!library) library = dlopen(SIMULATOR_PATH, RTLD_NOW | RTLD_LOCAL);
    if (!library) return luaL_error(L, "%s", dlerror());
    luaL_newlib(L, functions);
    return 1;
}

// A second module, for the simulator's own spec alone: it makes the wrong calls that sim.run never would.

// call(name, ...) reaches libc as well. It passes integers as they are, and strings and blocks by address.
// Every entry point takes at most eleven integers or pointers, and ignores any more.
static int driver_call(lua_State *L) {
    typedef size_t word;
    typedef int entry_point(word, word, word, word, word, word, word, word, word, word, word);
    entry_point *function = (entry_point *)dlsym(library, check_entry_point(L, 1));
    word w[11] = {0};
    for (int i = 0; i < 11 && i + 2 <= lua_gettop(L); i++) {
        if (lua_type(L, i + 2) == LUA_TSTRING)
            w[i] = (word)lua_tostring(L, i + 2);
        else
            w[i] = lua_isuserdata(L, i + 2) ? (word)lua_touserdata(L, i + 2) : (word)luaL_checkinteger(L, i + 2);
    }
    lua_pushinteger(L, function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]));
    return 1;
}

// block(bytes) gives writable host memory, and its address.
static int driver_block(lua_State *L) {
    size_t size;
    const char *bytes = luaL_checklstring(L, 1, &size);
    lua_pushinteger(L, (lua_Integer)memcpy(lua_newuserdatauv(L, size, 0), bytes, size));
    return 2;
}

// peek(block or address, size) gives the bytes, or nil where the host may not read. They go through a
// file, since the system refuses a bad address where a load would crash.
static int driver_peek(lua_State *L) {
    long address = lua_isuserdata(L, 1) ? (long)lua_touserdata(L, 1) : (long)luaL_checkinteger(L, 1);
    long size = (long)luaL_checkinteger(L, 2);
    luaL_Buffer buffer;
    char *bytes = luaL_buffinitsize(L, &buffer, size);
    int file = memfd_create("peek", MFD_CLOEXEC);
    if (file < 0) return luaL_error(L, "cannot make a file");
    bool readable = syscall(SYS_write, file, address, size) == size && pread(file, bytes, size, 0) == size;
    close(file);
    if (readable) luaL_pushresultsize(&buffer, size);
    return readable;
}

DEW_SIM_EXPORT int luaopen_spec_driver(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"call", driver_call}, {"block", driver_block}, {"peek", driver_peek}, {NULL, NULL}};
    luaL_requiref(L, "spec.simulator", luaopen_spec_simulator, false);
    luaL_newlib(L, functions);
    return 1;
}
