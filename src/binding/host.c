/* The functions of dew.h. Each runs under lua_pcall, so that no error unwinds the host's frames. */
#include <fenv.h>
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/device.h"
#include "binding/memory.h"
#include "runtime/dlpack.h"

_Static_assert((int)DEW_MAX_RANK == (int)LIMIT_AXES, "dew.h must have room for every axis");

/* A host's arguments. The function that serves it finds it at index 1, and any value at index 2. */
typedef struct {
    lua_CFunction serve;
    const void *in;
    void *out;
    const char *name;
    Owner owner; /* of lent memory, until an array has taken that over */
} Request;

static Request *request_of(lua_State *L) { return lua_touserdata(L, 1); }

static int serve_with_state(lua_State *L) {
    if (!push_state(L)) raise_error(L, "dew is not open in this Lua state");
    lua_pushcclosure(L, request_of(L)->serve, 1);
    lua_insert(L, 1);
    lua_call(L, 2, LUA_MULTRET);
    return lua_gettop(L);
}

/* `index` may be 0, for no value. */
static int protect(lua_State *L, lua_CFunction function, Request *request, int index) {
    index && !lua_isnone(L, index) ? lua_pushvalue(L, index) : lua_pushnil(L);
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, request);
    lua_rotate(L, -3, 2);
    fenv_t hosts_mode; /* which a pending array must not be computed in */
    fegetenv(&hosts_mode);
    fesetenv(FE_DFL_ENV);
    int code = lua_pcall(L, 2, LUA_MULTRET, 0);
    fesetenv(&hosts_mode);
    if (request->owner.release) request->owner.release(request->owner.argument);
    return code;
}

static int submit(lua_State *L, Request request, int index) { return protect(L, serve_with_state, &request, index); }

static void check_known(lua_State *L, uint32_t unknown_flags, const uint64_t *reserved, size_t count) {
    bool unknown = unknown_flags;
    for (size_t i = 0; i < count; i++) unknown |= reserved[i] != 0;
    if (unknown) raise_error(L, "an unknown flag or a reserved field is set: this is dew " DEW_VERSION);
}

static int serve_open(lua_State *L) {
    const dew_Limits *limits = request_of(L)->in;
    if (limits) {
        check_known(L, limits->forbidden & ~(uint32_t)(DEW_UNTRUSTED | DEW_NO_NATIVE_CODE), limits->reserved,
                    COUNT_OF(limits->reserved));
        if (push_state(L)) raise_error(L, "dew is already open in this Lua state, so its limits cannot be set");
    }
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    int loaded = lua_gettop(L);
    push_module(L, limits);
    lua_pushvalue(L, -1);
    lua_setfield(L, loaded, "dew");
    return 1;
}

int dew_open(lua_State *L, const dew_Limits *limits) { return protect(L, serve_open, &(Request){.in = limits}, 0); }

static Queue *named_queue(lua_State *L, const char *name) {
    lua_pushstring(L, name ? name : "cpu");
    return check_queue(L, -1);
}

static int push_lent(lua_State *L, const Lent *lent) {
    STATUS(status);
    array_borrow(push_unmade_array(L), lent, request_of(L)->owner, &status);
    raise_if_failed(L, &status);
    request_of(L)->owner = (Owner){0};
    return 1;
}

static int serve_pusharray(lua_State *L) {
    const dew_Array *given = request_of(L)->in;
    check_known(L, given->flags & ~(uint32_t)DEW_READ_ONLY, given->reserved, COUNT_OF(given->reserved));
    if (given->rank > LIMIT_AXES) raise_error(L, "the rank is past the limit of %d axes", LIMIT_AXES);
    lua_pushstring(L, given->type);
    Lent lent = {given->data, check_type(L, -1), .axes.rank = given->rank, .read_only = given->flags & DEW_READ_ONLY};
    memcpy(lent.axes.at, given->shape, given->rank * sizeof *given->shape);
    STATUS(status);
    size_t bytes;
    if (axes_settle(&lent.axes, &status) && array_measure(lent.type, &lent.axes, &bytes, &status) && !given->strides &&
        bytes != given->bytes)
        status_fail(&status, "%s in the shape %s comes to %zu bytes, not %zu", given->type, axes_text(&lent.axes).text,
                    bytes, given->bytes);
    raise_if_failed(L, &status);
    lent.bytes = size_min(given->bytes, PTRDIFF_MAX);
    lent.strides = strides_packed(lent.type, &lent.axes);
    if (given->strides) memcpy(lent.strides.at, given->strides, given->rank * sizeof *given->strides);
    lent.queue = named_queue(L, given->device);
    return push_lent(L, &lent);
}

int dew_pusharray(lua_State *L, const dew_Array *array, dew_Release release, void *owner) {
    return submit(L, (Request){serve_pusharray, array, .owner = {release, owner}}, 0);
}

static int serve_revoke(lua_State *L) {
    STATUS(status);
    runtime_revoke(&state_of(L)->runtime, request_of(L)->in, &status);
    raise_if_failed(L, &status);
    return 0;
}

int dew_revoke(lua_State *L, const void *data) { return submit(L, (Request){serve_revoke, .in = data}, 0); }

/* The host is about to use it. */
static const Array *check_handed_array(lua_State *L) {
    if (!object_test(L, 2, CLASS_ARRAY)) raise_type(L, 2, "the value", "an array");
    const Array *array = check_array(L, 2);
    ready_to_write(L, array);
    Device *device = array_queue(array)->device;
    STATUS(status);
    if (!device->on_host_stream) device->methods->sync(device, &status);
    raise_if_failed(L, &status);
    array->storage->exposed = true;
    return array;
}

static size_t reach_forward(const Array *array) {
    if (array->is_packed) return array_bytes(array);
    Lattice lattice = array_lattice(array);
    return (size_t)lattice_reach(&lattice).high;
}

/* The request's `in` is the host's room for the strides, or NULL. */
static int serve_toarray(lua_State *L) {
    const Array *array = check_handed_array(L);
    ptrdiff_t *strides = (ptrdiff_t *)request_of(L)->in;
    if (!array->is_packed && !strides)
        raise_error(L, "the view is strided, so it needs dew_tostrided, or a:copy() to pack it");
    if (!array->is_packed && array_is_split(array))
        raise_error(L, "the components of the view's elements are not side by side (use a:copy())");
    TypeName *name = &state_of(L)->type_names[array->type.structure][array->type.component];
    *name = type_name(array->type);
    dew_Array *out = request_of(L)->out;
    *out = (dew_Array){.data = array_memory(array),
                       .bytes = reach_forward(array),
                       .type = name->text,
                       .device = array_queue(array)->device->name,
                       .flags = array->storage->read_only ? DEW_READ_ONLY : 0,
                       .rank = array->axes.rank,
                       .strides = strides};
    memcpy(out->shape, array->axes.at, out->rank * sizeof *out->shape);
    if (strides) memcpy(strides, array->strides.at, out->rank * sizeof *strides);
    return 0;
}

int dew_toarray(lua_State *L, int index, dew_Array *array) {
    return submit(L, (Request){serve_toarray, .out = array}, index);
}

int dew_tostrided(lua_State *L, int index, dew_Array *array, ptrdiff_t strides[DEW_MAX_RANK]) {
    return submit(L, (Request){serve_toarray, .in = strides, .out = array}, index);
}

static int serve_pushdlpack(lua_State *L) {
    STATUS(status);
    Lent lent;
    if (!tensor_read(&state_of(L)->runtime, request_of(L)->in, request_of(L)->name, &lent, &status))
        raise_status(L, &status);
    return push_lent(L, &lent);
}

static void delete_tensor(void *argument) {
    Tensor *tensor = argument;
    if (tensor->deleter) tensor->deleter(tensor);
}

int dew_pushdlpack(lua_State *L, struct DLManagedTensorVersioned *tensor, const char *type) {
    return submit(L, (Request){serve_pushdlpack, tensor, .name = type, .owner = {delete_tensor, tensor}}, 0);
}

static int serve_todlpack(lua_State *L) {
    STATUS(status);
    *(struct DLManagedTensorVersioned **)request_of(L)->out = (void *)tensor_of(check_handed_array(L), &status);
    raise_if_failed(L, &status);
    return 0;
}

int dew_todlpack(lua_State *L, int index, struct DLManagedTensorVersioned **tensor) {
    return submit(L, (Request){serve_todlpack, .out = (void *)tensor}, index);
}

static int serve_setstream(lua_State *L) {
    Device *device = named_queue(L, request_of(L)->name)->device;
    if (device->is_host) raise_error(L, "%s has no streams", device->name);
    STATUS(status);
    gpu_set_stream(device, request_of(L)->out, &status);
    raise_if_failed(L, &status);
    return 0;
}

int dew_setstream(lua_State *L, const char *device, void *stream) {
    return submit(L, (Request){serve_setstream, .out = stream, .name = device}, 0);
}

static int serve_sync(lua_State *L) {
    finish_work(L);
    return 0;
}

int dew_sync(lua_State *L) { return submit(L, (Request){.serve = serve_sync}, 0); }
