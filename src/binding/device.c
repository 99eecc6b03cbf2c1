/* Devices, settings and statistics. A device is a table, made once, and known again by its name. */
#include <math.h>

#include "binding/arguments.h"
#include "binding/device.h"
#include "binding/memory.h"
#include "binding/tools.h"

static void set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

static void set_integer(lua_State *L, const char *key, uint64_t value) {
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, key);
}

void push_device(lua_State *L, const Queue *queue) {
    const Device *device = queue->device;
    push_slot(L, SLOT_DEVICES);
    if (lua_getfield(L, -1, device->name) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_createtable(L, 0, 6);
        set_string(L, "name", device->name);
        set_string(L, "backend", device->backend);
        set_string(L, "model", device->model);
        set_string(L, "arch", device->arch);
        set_integer(L, "warp_size", (uint64_t)device->warp_size);
        set_integer(L, "memory", device->memory);
        push_slot(L, CLASS_DEVICE + 1);
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, device->name);
    }
    lua_remove(L, -2);
}

static Queue *test_queue(lua_State *L, int index, Status *status) {
    if (class_of(L, index) == CLASS_DEVICE)
        lua_getfield(L, index, "name");
    else if (lua_type(L, index) == LUA_TSTRING)
        lua_pushvalue(L, index);
    else
        raise_type(L, index, "the device", "a device or its name");
    Queue *queue = runtime_queue(&state_of(L)->runtime, check_text(L, -1, "a device's name"), status);
    lua_pop(L, 1);
    return queue;
}

Queue *check_queue(lua_State *L, int index) {
    STATUS(status);
    Queue *queue = test_queue(L, index, &status);
    raise_if_failed(L, &status);
    return queue;
}

Queue *current_queue(lua_State *L) {
    STATUS(status);
    Queue *queue = runtime_current(&state_of(L)->runtime, &status);
    raise_if_failed(L, &status);
    return queue;
}

static int dew_device(lua_State *L) {
    check_no_more(L, 1, "device");
    STATUS(status);
    const Queue *queue = lua_isnil(L, 1) ? current_queue(L) : test_queue(L, 1, &status);
    if (queue) {
        push_device(L, queue);
        return 1;
    }
    lua_pushnil(L);
    lua_pushstring(L, status.message);
    return 2;
}

/* Pops a device into a place in the list at index 1, which has `count`. */
static void insert(lua_State *L, lua_Integer place, lua_Integer count) {
    for (lua_Integer at = count; at >= place; at--) {
        lua_rawgeti(L, 1, at);
        lua_rawseti(L, 1, at + 1);
    }
    lua_rawseti(L, 1, place);
}

/* Discrete GPUs come before integrated ones, so that the first is the default. */
static int dew_devices(lua_State *L) {
    check_no_more(L, 0, "devices");
    push_record(L);
    push_record(L);
    lua_Integer listed = 0, discrete = 0;
    for (Vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        STATUS(status);
        int count = gpu_count(vendor, &status);
        lua_Integer before = listed;
        for (int number = 0; number < count; number++) {
            status_clear(&status);
            const Queue *queue = runtime_gpu(&state_of(L)->runtime, vendor, number, &status);
            if (!queue) {
                lua_pushfstring(L, "%s:%d", vendor_names[vendor], number);
                lua_pushstring(L, status.message);
                lua_rawset(L, 2);
                continue;
            }
            push_device(L, queue);
            insert(L, queue->device->is_integrated ? listed + 1 : ++discrete, listed);
            listed++;
        }
        if (listed == before) set_string(L, vendor_names[vendor], status.message);
    }
    lua_pushliteral(L, "cpu");
    push_device(L, check_queue(L, -1));
    lua_rawseti(L, 1, ++listed);
    lua_settop(L, 2);
    return 2;
}

static int dew_use(lua_State *L) {
    check_no_more(L, 1, "use");
    Queue *queue = check_queue(L, 1);
    state_of(L)->runtime.current = queue;
    push_device(L, queue);
    return 1;
}

static int dew_wait(lua_State *L) {
    check_no_more(L, 0, "sync");
    finish_work(L);
    return 0;
}

static bool is_false(lua_State *L, int index) { return lua_isboolean(L, index) && !lua_toboolean(L, index); }

static void check_cap(lua_State *L, const char *name, uint64_t wanted, uint64_t cap) {
    if (cap && wanted > cap) raise_error(L, "the host does not allow %s above %I", name, (lua_Integer)cap);
}

/* All are checked before any is set. */
static void apply_settings(lua_State *L, Runtime *runtime) {
    lua_Integer threads = runtime->context.threads;
    size_t limit = runtime->memory_limit;
    const dew_Limits *caps = &runtime->context.limits;
    if (lua_getfield(L, 1, "threads") != LUA_TNIL) threads = check_integer(L, -1, "threads");
    if (threads < 1 || threads > LIMIT_THREADS)
        raise_error(L, "threads must be from 1 to the limit of %d, not %I", LIMIT_THREADS, threads);
    int type = lua_getfield(L, 1, "memory_limit");
    if (is_false(L, -1) || (type == LUA_TNUMBER && lua_tonumber(L, -1) > (lua_Number)LIMIT_ARRAY_BYTES))
        limit = 0;
    else if (type != LUA_TNIL)
        limit = check_count(L, -1, "memory_limit");
    check_cap(L, "threads", (uint64_t)threads, caps->threads);
    check_cap(L, "a memory_limit", limit, caps->memory);
    STATUS(status);
    if (lua_getfield(L, 1, "cache_dir") != LUA_TNIL) {
        const char *folder = is_false(L, -1) ? "" : check_text(L, -1, "cache_dir");
        if (*folder) check_allowed(L, DEW_NO_FILES, "a cache_dir");
        runtime_set_cache_folder(runtime, folder, &status);
    }
    raise_if_failed(L, &status);
    runtime->context.threads = (unsigned)threads;
    runtime->memory_limit = limit ? limit : caps->memory;
}

static int dew_config(lua_State *L) {
    check_no_more(L, 1, "config");
    Runtime *runtime = &state_of(L)->runtime;
    if (check_options(L, 1, " threads memory_limit cache_dir ")) apply_settings(L, runtime);
    push_record(L);
    set_integer(L, "threads", runtime->context.threads);
    runtime->memory_limit ? lua_pushinteger(L, (lua_Integer)runtime->memory_limit) : lua_pushnumber(L, HUGE_VAL);
    lua_setfield(L, -2, "memory_limit");
    *runtime->context.cache_folder ? (void)lua_pushstring(L, runtime->context.cache_folder) : lua_pushboolean(L, false);
    lua_setfield(L, -2, "cache_dir");
    return 1;
}

static int dew_stats(lua_State *L) {
    check_no_more(L, 0, "stats");
    const Runtime *runtime = &state_of(L)->runtime;
    push_record(L);
    set_integer(L, "compiles", runtime->context.compiles);
    set_integer(L, "cache_hits", runtime->context.cache_hits);
    set_integer(L, "launches", runtime->context.launches);
    set_integer(L, "bytes", runtime->bytes);
    set_integer(L, "peak_bytes", runtime->peak_bytes);
    return 1;
}

static int device_tostring(lua_State *L) {
    lua_getfield(L, 1, "name");
    return 1;
}

void open_devices(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"device", dew_device}, {"devices", dew_devices}, {"use", dew_use}, {"sync", dew_wait},
        {"config", dew_config}, {"stats", dew_stats},     {NULL, NULL}};
    add_class(L, CLASS_DEVICE, "dew.Device", (const luaL_Reg[]){{"__tostring", device_tostring}, {NULL, NULL}}, NULL);
    add_functions(L, functions);
}
