/* m:launch, which holds each argument against its parameter. Once the arrays are ready, Lua is given no cause to run a
 * finalizer until the launch is queued, except on the way to an error. */
#include "binding/arguments.h"
#include "binding/handwritten.h"
#include "binding/kernel.h"
#include "binding/memory.h"

enum { OPTIONS = 3, FIRST_ARGUMENT = 4 };
/* The limits that hold on both vendors. Dynamic shared memory has the device's own. */
static const lua_Integer grid_limits[3] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
static const lua_Integer block_limits[3] = {MODULE_BLOCK_THREADS, MODULE_BLOCK_THREADS, 64};

static void check_extents(lua_State *L, const char *name, const lua_Integer limits[3], unsigned extents[3]) {
    int type = lua_getfield(L, OPTIONS, name), given = lua_gettop(L);
    if (type == LUA_TNIL) raise_error(L, "the option '%s' is needed: a count, or a list of up to three", name);
    size_t count = type == LUA_TTABLE ? check_list(L, given, name) : 1;
    if (count < 1 || count > 3) raise_error(L, "%s must have one to three counts, not %I", name, (lua_Integer)count);
    extents[1] = extents[2] = 1;
    for (size_t i = 0; i < count; i++) {
        if (type == LUA_TTABLE) lua_geti(L, given, (lua_Integer)i + 1);
        lua_Integer extent = check_integer(L, -1, name);
        if (extent < 1 || extent > limits[i])
            raise_error(L, "%s must be from 1 to %I along %c, not %I", name, limits[i], "xyz"[i], extent);
        extents[i] = (unsigned)extent;
    }
    lua_settop(L, given - 1);
}

static ModuleGeometry check_geometry(lua_State *L) {
    ModuleGeometry geometry = {0};
    if (!check_options(L, OPTIONS, " grid block shared "))
        raise_type(L, OPTIONS, "the options", "a table with grid and block");
    check_extents(L, "grid", grid_limits, geometry.grid);
    check_extents(L, "block", block_limits, geometry.block);
    unsigned threads = geometry.block[0] * geometry.block[1] * geometry.block[2];
    if (threads > MODULE_BLOCK_THREADS)
        raise_error(L, "a block of %d threads is past the limit of %d", (int)threads, MODULE_BLOCK_THREADS);
    lua_Integer shared = lua_getfield(L, OPTIONS, "shared") == LUA_TNIL ? 0 : check_integer(L, -1, "shared");
    if (shared < 0 || shared > INT32_MAX) raise_type(L, -1, "shared", "a count of bytes");
    geometry.shared_bytes = (unsigned)shared;
    lua_pop(L, 1);
    return geometry;
}

/* Finalizers may have run since the kernel was found, and freed the module. */
_Noreturn static void raise_argument(lua_State *L, size_t index, const char *reason) {
    STATUS(status);
    const char *name = lua_tostring(L, 2);
    Unit *unit = push_unit(L, NULL, "", &status);
    ModuleKernel *kernel = gpu_module_find(check_module(L), name, 1, &status);
    if (kernel && kernel->spelling) portable_spell_parameter(&unit->code, kernel->spelling, index, kernel->count);
    const char *spelt = buffer_size(&unit->code) ? lua_pushfstring(L, " (%s)", buffer_text(&unit->code)) : "";
    raise_error(L, "argument %d of '%s'%s: %s", (int)index + 1, name, spelt, reason);
}

int module_launch(lua_State *L) {
    check_module(L);
    const char *name = check_text(L, 2, "the kernel's name");
    ModuleGeometry geometry = check_geometry(L);
    ready_to_write_all(L, FIRST_ARGUMENT);
    GpuModule *module = check_module(L);
    STATUS(status);
    ModuleKernel *kernel =
        gpu_module_find(module, name, geometry.block[0] * geometry.block[1] * geometry.block[2], &status);
    if (!kernel) raise_status(L, &status);
    int count = lua_gettop(L) - FIRST_ARGUMENT + 1;
    if ((size_t)count != kernel->count)
        raise_error(L, "the kernel '%s' takes %d argument%s, not %d", name, (int)kernel->count,
                    kernel->count == 1 ? "" : "s", count);

    _Alignas(16) char packed[MODULE_ARGUMENT_BYTES];
    void *arguments[MODULE_PARAMETERS];
    arguments[0] = packed;
    for (size_t i = 0, used = 0; i < kernel->count; i++) {
        const PortableParameter *parameter = &kernel->parameters[i];
        int index = FIRST_ARGUMENT + (int)i;
        used = gpu_module_place(parameter, used);
        arguments[i] = packed + used;
        used += gpu_module_size(parameter);
        const char *reason = parameter->is_pointer ? pack_array(L, index, parameter, module->device, arguments[i])
                                                   : pack_value(L, index, parameter, arguments[i]);
        if (reason) raise_argument(L, i, reason);
    }
    gpu_module_launch(module, kernel, &geometry, arguments, &status);
    raise_if_failed(L, &status);
    return 0;
}
