/* Holds Lua's values against the types of a hand-written kernel's parameters and variables. */
#include <string.h>

#include "binding/handwritten.h"
#include "binding/value.h"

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

bool find_element_type(const PortableParameter *parameter, Type *type) {
    *type = type_of(vector_structure(parameter->count), component_of(parameter));
    return parameter->kind >= KIND_BOOL && parameter->kind <= KIND_FLOAT && type_size(*type) == parameter->size;
}

const char *check_elements(lua_State *L, int index, const PortableParameter *parameter) {
    const Array *array = object_test(L, index, CLASS_ARRAY);
    Type type = type_of(vector_structure(parameter->count), component_of(parameter));
    if (!holds_elements(parameter, array->type))
        return wanted_instead(L, index, lua_pushfstring(L, "an array of %s", type_name(type).text));
    if (array_bytes(array) % parameter->size)
        return lua_pushfstring(L, "the array's %I bytes are not a whole number of elements of %d",
                               (lua_Integer)array_bytes(array), (int)parameter->size);
    return NULL;
}

const char *pack_array(lua_State *L, int index, const PortableParameter *parameter, const Device *device, void *bytes) {
    const Array *array = object_test(L, index, CLASS_ARRAY);
    if (lua_isboolean(L, index) && !lua_toboolean(L, index)) {
        memset(bytes, 0, sizeof(void *));
        return NULL;
    }
    if (parameter->kind >= KIND_POINTER) return "no array holds pointers";
    if (!array) return wanted_instead(L, index, "an array");
    if (array_fate(array)) return lua_pushfstring(L, "the array has been %s", array_fate(array));
    if (array->storage->read_only && !parameter->is_constant)
        return "the array is read-only, and the pointer is not to const";
    if (array_queue(array)->device != device)
        return lua_pushfstring(L, "the array is on %s, but the module is on %s", array_queue(array)->device->name,
                               device->name);
    if (!array->is_packed) return "the view is strided, and a pointer is to packed elements (use a:copy())";
    const char *reason = check_elements(L, index, parameter);
    if (reason) return reason;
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

const char *pack_value(lua_State *L, int index, const PortableParameter *parameter, void *bytes) {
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
