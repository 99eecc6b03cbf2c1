/* m:launch, which holds each argument against its parameter. Once the arrays are ready, Lua is given no cause to run a
 * finalizer until the launch is queued, except on the way to an error. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/handwritten.h"
#include "binding/kernel.h"
#include "binding/memory.h"
#include "binding/value.h"

enum { OPTIONS = 3, FIRST_ARGUMENT = 4 };
/* The limits that hold on both vendors. Dynamic shared memory has the device's own. */
enum { BLOCK_THREADS = 1024 };
static const lua_Integer grid_limits[3] = {INT32_MAX, UINT16_MAX, UINT16_MAX};
static const lua_Integer block_limits[3] = {BLOCK_THREADS, BLOCK_THREADS, 64};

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
    if (threads > BLOCK_THREADS)
        raise_error(L, "a block of %d threads is past the limit of %d", (int)threads, BLOCK_THREADS);
    lua_Integer shared = lua_getfield(L, OPTIONS, "shared") == LUA_TNIL ? 0 : check_integer(L, -1, "shared");
    if (shared < 0 || shared > INT32_MAX) raise_type(L, -1, "shared", "a count of bytes");
    geometry.shared_bytes = (unsigned)shared;
    lua_pop(L, 1);
    return geometry;
}

static size_t component_bytes(const PortableParameter *parameter) { return parameter->size / parameter->count; }

/* Of a parameter that holds numbers. An i64 stands for unsigned integers of its size too. */
static Component component_of(const PortableParameter *parameter) {
    NumberKind kind = parameter->kind == KIND_SIGNED ? NUMBER_SIGNED : NUMBER_UNSIGNED;
    if (parameter->kind == KIND_BOOL) kind = NUMBER_BOOL;
    if (parameter->kind == KIND_FLOAT) kind = NUMBER_FLOAT;
    Component component;
    return component_find(kind, component_bytes(parameter), &component) ? component : I64;
}

/* Any array may hold structs or shorts, and bytes are bytes whatever their sign. */
static bool holds_elements(const PortableParameter *parameter, Type type) {
    bool integers = parameter->kind == KIND_SIGNED || parameter->kind == KIND_UNSIGNED;
    if (!integers && parameter->kind != KIND_BOOL && parameter->kind != KIND_FLOAT) return true;
    if (integers && (component_bytes(parameter) == 2 || component_bytes(parameter) > 8)) return true;
    if (parameter->count > 1 && structure_count(type.structure) != parameter->count) return false;
    if (integers && component_bytes(parameter) == 1) return type.component == U8 || type.component == I8;
    return type.component == component_of(parameter);
}

static const char *wanted_instead(lua_State *L, int index, const char *wanted) {
    const Array *array = object_test(L, index, CLASS_ARRAY);
    return lua_pushfstring(L, "%s is needed, not %s", wanted,
                           array ? lua_pushfstring(L, "an array of %s", type_name(array->type).text)
                                 : describe_value(L, index));
}

/* Each of these packs an argument, or gives the reason that it does not fit its parameter. */

static const char *pack_array(lua_State *L, int index, const PortableParameter *parameter, const Device *device,
                              void *bytes) {
    const Array *array = object_test(L, index, CLASS_ARRAY);
    if (lua_isboolean(L, index) && !lua_toboolean(L, index)) {
        memset(bytes, 0, sizeof(void *));
        return NULL;
    }
    if (parameter->kind == KIND_POINTER) return "no array holds pointers";
    if (!array) return wanted_instead(L, index, "an array");
    if (array_fate(array)) return lua_pushfstring(L, "the array has been %s", array_fate(array));
    if (array->storage->read_only && !parameter->is_constant)
        return "the array is read-only, and the pointer is not to const";
    if (array_queue(array)->device != device)
        return lua_pushfstring(L, "the array is on %s, but the module is on %s", array_queue(array)->device->name,
                               device->name);
    if (!array->is_packed) return "the view is strided, and a pointer is to packed elements (use a:copy())";
    Type type = type_of(vector_structure(parameter->count), component_of(parameter));
    if (!holds_elements(parameter, array->type))
        return wanted_instead(L, index, lua_pushfstring(L, "an array of %s", type_name(type).text));
    if (array_bytes(array) % parameter->size)
        return lua_pushfstring(L, "the array's %I bytes are not a whole number of elements of %d",
                               (lua_Integer)array_bytes(array), (int)parameter->size);
    void *memory = array_memory(array);
    if ((uintptr_t)memory % parameter->alignment)
        return lua_pushfstring(L, "the view does not start at a multiple of %d bytes", (int)parameter->alignment);
    array_note_change(array); /* even behind const, which a kernel can cast away */
    array->storage->is_pinned = true;
    memcpy(bytes, (void *)&memory, sizeof memory);
    return NULL;
}

static const char *pack_struct(lua_State *L, int index, const PortableParameter *parameter, void *bytes) {
    Value value;
    if (lua_type(L, index) == LUA_TSTRING && lua_rawlen(L, index) == parameter->size) {
        memcpy(bytes, lua_tostring(L, index), parameter->size);
        return NULL;
    }
    if (test_value(L, index, false, &value) && value.type.structure != SCALAR) {
        Type type = type_of(value.type.structure, value.type.component);
        if (value.type.untyped && is_float(type.component) && type_size(type) != parameter->size) type.component = F32;
        if (type_size(type) == parameter->size && !convert_value(L, &value, type)) {
            value_pack(&value, bytes);
            return NULL;
        }
    }
    return wanted_instead(L, index, lua_pushfstring(L, "a string or a dew value of %d bytes", (int)parameter->size));
}

/* C++ has more kinds of integer than dew. */
static const char *pack_integer(lua_State *L, Value *value, const PortableParameter *parameter, void *bytes) {
    const char *reason = convert_value(L, value, type_of(SCALAR, I64));
    if (reason) return reason;
    int64_t whole = value->at[0].whole;
    int bits = 8 * (int)parameter->size, is_signed = parameter->kind == KIND_SIGNED;
    if (whole < 0 && !is_signed)
        return lua_pushfstring(L, "%I is negative, and the parameter is unsigned", (lua_Integer)whole);
    if (bits < 64 && (whole < 0 ? ~whole : whole) >> (bits - is_signed))
        return lua_pushfstring(L, "%I does not fit %s integer of %d bits", (lua_Integer)whole,
                               is_signed ? "a signed" : "an unsigned", bits);
    memcpy(bytes, &whole, parameter->size); /* GPUs and their hosts are little-endian */
    return NULL;
}

static const char *pack_value(lua_State *L, int index, const PortableParameter *parameter, void *bytes) {
    if (parameter->kind == KIND_OTHER) return pack_struct(L, index, parameter, bytes);
    Value value;
    Type type = type_of(vector_structure(parameter->count), component_of(parameter));
    if (!test_value(L, index, parameter->count > 1, &value))
        return wanted_instead(L, index,
                              parameter->count > 1     ? lua_pushfstring(L, "a %s", type_name(type).text)
                              : type.component == BOOL ? "a boolean"
                                                       : "a number");
    if (parameter->count == 1 && (parameter->kind == KIND_SIGNED || parameter->kind == KIND_UNSIGNED))
        return pack_integer(L, &value, parameter, bytes);
    if (structure_count(value.type.structure) == parameter->count)
        value.type.structure = type.structure; /* a complex is a float2 */
    const char *reason = convert_value(L, &value, type);
    if (!reason) value_pack(&value, bytes);
    return reason;
}

/* Finalizers may have run since the kernel was found, and freed the module. */
_Noreturn static void raise_argument(lua_State *L, size_t index, const char *reason) {
    STATUS(status);
    const char *name = lua_tostring(L, 2);
    Unit *unit = push_unit(L, NULL, "", &status);
    ModuleKernel *kernel = gpu_module_find(check_module(L), name, &status);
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
    ModuleKernel *kernel = gpu_module_find(module, name, &status);
    if (!kernel) raise_status(L, &status);
    int count = lua_gettop(L) - FIRST_ARGUMENT + 1;
    if ((size_t)count != kernel->count)
        raise_error(L, "the kernel '%s' takes %d argument%s, not %d", name, (int)kernel->count,
                    kernel->count == 1 ? "" : "s", count);

    _Alignas(16) char packed[MODULE_ARGUMENT_BYTES + 16 * MODULE_PARAMETERS];
    void *arguments[MODULE_PARAMETERS];
    for (size_t i = 0, used = 0; i < kernel->count; i++) {
        const PortableParameter *parameter = &kernel->parameters[i];
        int index = FIRST_ARGUMENT + (int)i;
        arguments[i] = packed + used;
        used += size_round_up(parameter->is_pointer ? sizeof(void *) : parameter->size, 16);
        const char *reason = parameter->is_pointer ? pack_array(L, index, parameter, module->device, arguments[i])
                                                   : pack_value(L, index, parameter, arguments[i]);
        if (reason) raise_argument(L, i, reason);
    }
    gpu_module_launch(module, kernel, &geometry, arguments, &status);
    raise_if_failed(L, &status);
    return 0;
}
