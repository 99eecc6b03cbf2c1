/* The Lua module spec.embed: dew.h from Lua, as a host that links libdew.so would call it. */
#include <dew.h>
#include <lauxlib.h>
#include <lua.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/dlpack.h"

static atomic_int released, offered;
static void count_release(void *owner) { ++*(atomic_int *)owner; }
/* releases(): how many there have been, and how many calls of dew_pusharray. */
static int releases(lua_State *L) { return lua_pushinteger(L, released), lua_pushinteger(L, offered), 2; }

/* Raises the message of a function that has failed, and holds each to its promise about the stack. */
#define CHECKED(L, pushed, call) (lua_settop(L, 4), checked(L, pushed, call))
static int checked(lua_State *L, int pushed, int code) {
    if (lua_gettop(L) != 4 + (code ? 1 : pushed)) abort();
    return code ? lua_error(L) : pushed;
}

static lua_Integer integer_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    lua_Integer value = lua_tointeger(L, -1);
    return lua_pop(L, 1), value;
}

static const char *text_field(lua_State *L, const char *name) {
    lua_getfield(L, 1, name);
    const char *text = lua_tostring(L, -1);
    return lua_pop(L, 1), text;
}

/* Gives its length, or -1 if there is none. */
static int list_field(lua_State *L, const char *name, int64_t list[16]) {
    int length = lua_getfield(L, 1, name) == LUA_TTABLE ? (int)luaL_len(L, -1) : -1;
    for (int i = 0; i < length; i++) lua_geti(L, -1, i + 1), list[i] = lua_tointeger(L, -1), lua_pop(L, 1);
    return lua_pop(L, 1), length;
}

static void set_integer(lua_State *L, const char *name, lua_Integer value) {
    lua_pushinteger(L, value), lua_setfield(L, -2, name);
}

static void set_list(lua_State *L, const char *name, const int64_t *list, int length) {
    lua_newtable(L);
    for (int i = 0; i < length; i++) lua_pushinteger(L, list[i]), lua_seti(L, -2, i + 1);
    lua_setfield(L, -2, name);
}

/* Specs do arithmetic on addresses, and so hold them as integers. */
static void *address(lua_Integer number) {
    void *pointer;
    return memcpy(&pointer, &number, sizeof pointer), pointer;
}

static dew_Limits read_limits(lua_State *L) {
    return (dew_Limits){.memory = (uint64_t)integer_field(L, "memory"),
                        .rounds = (uint64_t)integer_field(L, "rounds"),
                        .threads = (uint32_t)integer_field(L, "threads"),
                        .forbidden = (uint32_t)integer_field(L, "forbidden"),
                        .operations = (uint64_t)integer_field(L, "operations"),
                        .reserved[6] = (uint64_t)integer_field(L, "reserved")};
}

/* open(limits) */
static int open_dew(lua_State *L) {
    dew_Limits limits = read_limits(L);
    return CHECKED(L, 1, dew_open(L, &limits));
}

/* fenced(bytes, writable): the address of a copy that ends just before a page which faults. It is never freed. */
static int fenced(lua_State *L) {
    size_t size, page = (size_t)sysconf(_SC_PAGESIZE);
    const char *bytes = luaL_checklstring(L, 1, &size);
    size_t room = size_round_up(size, page);
    char *start = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start += page, room, PROT_READ | PROT_WRITE)) return luaL_error(L, "no memory");
    lua_pushinteger(L, (lua_Integer)memcpy(start + room - size, bytes, size));
    if (!lua_toboolean(L, 2)) mprotect(start, room, PROT_READ);
    return 1;
}

/* protect(address, size): makes whole pages read-only. */
static int protect(lua_State *L) {
    if (mprotect(address(luaL_checkinteger(L, 1)), (size_t)luaL_checkinteger(L, 2), PROT_READ))
        return luaL_error(L, "those are not whole pages");
    return 0;
}

/* peek(address, size) */
static int peek(lua_State *L) {
    return lua_pushlstring(L, address(luaL_checkinteger(L, 1)), (size_t)luaL_checkinteger(L, 2)), 1;
}

/* lend(description), in which the fields are a dew_Array's */
static int lend(lua_State *L) {
    int64_t shape[16], strides[16];
    dew_Array array = {address(integer_field(L, "data")),
                       (size_t)integer_field(L, "bytes"),
                       text_field(L, "type"),
                       text_field(L, "device"),
                       (uint32_t)integer_field(L, "flags"),
                       (uint32_t)list_field(L, "shape", shape),
                       .strides = list_field(L, "strides", strides) < 0 ? NULL : strides,
                       .reserved[2] = (uint64_t)integer_field(L, "reserved")};
    for (uint32_t i = 0; i < array.rank && i < DEW_MAX_RANK; i++) array.shape[i] = (size_t)shape[i];
    offered++;
    return CHECKED(L, 1, dew_pusharray(L, &array, count_release, &released));
}

static int revoke_data(lua_State *L) { return CHECKED(L, 0, dew_revoke(L, address(lua_tointeger(L, 1)))); }

/* inspect(array, with_strides) */
static int inspect(lua_State *L) {
    dew_Array array;
    ptrdiff_t strides[DEW_MAX_RANK];
    CHECKED(L, 0, lua_toboolean(L, 2) ? dew_tostrided(L, -4, &array, strides) : dew_toarray(L, -4, &array));
    lua_newtable(L);
    if (array.strides) set_list(L, "strides", array.strides, (int)array.rank);
    set_integer(L, "data", (lua_Integer)array.data);
    set_integer(L, "bytes", (lua_Integer)array.bytes);
    set_integer(L, "flags", array.flags);
    set_list(L, "shape", (const int64_t *)array.shape, (int)array.rank);
    lua_pushstring(L, array.type), lua_setfield(L, -2, "type");
    lua_pushstring(L, array.device), lua_setfield(L, -2, "device");
    return 1;
}

/* export(array): the tensor's fields, and its address as `tensor`. */
static int export_tensor(lua_State *L) {
    struct DLManagedTensorVersioned *exported;
    CHECKED(L, 0, dew_todlpack(L, 1, &exported));
    const Tensor *tensor = (Tensor *)exported;
    lua_newtable(L);
    set_integer(L, "tensor", (lua_Integer)tensor);
    set_integer(L, "data", (lua_Integer)(tensor->data + tensor->offset));
    set_integer(L, "flags", (lua_Integer)tensor->flags);
    set_list(L, "device", (int64_t[]){tensor->device_kind, tensor->device_number}, 2);
    set_list(L, "type", (int64_t[]){tensor->type.code, tensor->type.bits, tensor->type.lanes}, 3);
    set_list(L, "shape", tensor->shape, tensor->rank);
    set_list(L, "strides", tensor->strides, tensor->rank);
    return 1;
}

static void *call_deleter(void *tensor) { return ((Tensor *)tensor)->deleter(tensor), NULL; }

/* delete(address of a tensor), on another thread */
static int delete_tensor(lua_State *L) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_deleter, address(lua_tointeger(L, 1)))) return luaL_error(L, "no thread");
    return pthread_join(thread, NULL), 0;
}

static void count_deletion(Tensor *tensor) { (void)released++, free(tensor); }

/* import(the address of a tensor or the fields for one, type) */
static int import_tensor(lua_State *L) {
    int64_t shape[16], strides[16], type[16] = {0}, device[16] = {1};
    Tensor *tensor = lua_istable(L, 1) ? malloc(sizeof *tensor) : address(lua_tointeger(L, 1));
    if (tensor && lua_istable(L, 1)) {
        list_field(L, "type", type), list_field(L, "device", device);
        *tensor = (Tensor){1 + (uint32_t)integer_field(L, "newer"),
                           .deleter = count_deletion,
                           (uint64_t)integer_field(L, "flags"),
                           address(integer_field(L, "data")),
                           (int32_t)device[0],
                           (int32_t)device[1],
                           list_field(L, "shape", shape),
                           {(uint8_t)type[0], (uint8_t)type[1], (uint16_t)type[2]},
                           shape,
                           list_field(L, "strides", strides) < 0 ? NULL : strides,
                           (uint64_t)integer_field(L, "offset")};
    }
    return CHECKED(L, 1, dew_pushdlpack(L, (void *)tensor, lua_tostring(L, 2)));
}

/* setstream(device, stream), with nil for dew's own */
static int set_stream(lua_State *L) {
    return CHECKED(
        L, 0, dew_setstream(L, lua_tostring(L, 1), lua_isnil(L, 2) ? DEW_OWN_STREAM : address(lua_tointeger(L, 2))));
}

static int sync_devices(lua_State *L) { return CHECKED(L, 0, dew_sync(L)); }

DEW_API int luaopen_spec_embed(lua_State *L) {
    static const luaL_Reg functions[] = {{"open", open_dew},
                                         {"fenced", fenced},
                                         {"protect", protect},
                                         {"peek", peek},
                                         {"lend", lend},
                                         {"releases", releases},
                                         {"revoke", revoke_data},
                                         {"inspect", inspect},
                                         {"export", export_tensor},
                                         {"delete", delete_tensor},
                                         {"import", import_tensor},
                                         {"setstream", set_stream},
                                         {"sync", sync_devices},
                                         {NULL, NULL}};
    luaL_newlib(L, functions);
#define SET_FLAG(name) set_integer(L, #name, DEW_##name)
    SET_FLAG(NO_FILES), SET_FLAG(NO_POINTERS), SET_FLAG(NO_SIMULATOR), SET_FLAG(NO_KERNELS), SET_FLAG(UNTRUSTED);
    SET_FLAG(NO_NATIVE_CODE), SET_FLAG(READ_ONLY);
    return 1;
}
