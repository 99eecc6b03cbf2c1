/* Arrays as Lua objects: their lifetime, their fields, and their methods. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/call.h"
#include "binding/device.h"
#include "binding/expr.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/tools.h"
#include "binding/traced.h"
#include "binding/value.h"

Array *push_unmade_array(lua_State *L) {
    Array *array = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    collect_if_due(L, state_of(L));
    return array;
}

Array *push_array(lua_State *L, Queue *queue, Type type, const Axes *axes) {
    Array *array = push_unmade_array(L);
    STATUS(status);
    for (unsigned tries = 0; !array_create(array, queue, type, axes, &status);)
        if (!make_room_for_retry(L, &status, &tries)) raise_status(L, &status);
    return array;
}

static Array *check_self_of(lua_State *L, const State *state, int index) {
    Array *array = object_find(L, state, index, CLASS_ARRAY);
    if (!array) raise_type(L, index, "self", "an array (call the method with ':')");
    return array;
}

static Array *check_self(lua_State *L, int index) { return check_self_of(L, lua_touserdata(L, STATE_INDEX), index); }

static Array *check_usable(lua_State *L, Array *array) {
    if (array_fate(array)) raise_error(L, "the array has been %s", array_fate(array));
    return array;
}

Array *check_array(lua_State *L, int index) { return check_usable(L, check_self_of(L, state_of(L), index)); }

static Array *check_any_self(lua_State *L, const State *state, int index) {
    Array *array = object_find(L, state, index, CLASS_ARRAY);
    if (!array) array = object_find(L, state, index, CLASS_TRACED);
    return array ? array : check_self_of(L, state, index);
}

Array *check_any_array(lua_State *L, int index) { return check_usable(L, check_any_self(L, state_of(L), index)); }

Array *check_array_method(lua_State *L, const char *name, int count) {
    Array *array = check_self_of(L, state_of(L), 1);
    check_no_more(L, 1 + count, name);
    return check_usable(L, array);
}

int array_release(lua_State *L) {
    const State *state = lua_touserdata(L, STATE_INDEX);
    Array *array = check_any_self(L, state, 1);
    if (!state->open) return 0;
    state_check(L, state);
    array_free(array);
    return 0;
}

static void push_axis_list(lua_State *L, const Array *array, bool of_strides) {
    push_record(L);
    for (unsigned i = 0; i < array->axes.rank; i++) {
        lua_pushinteger(L, of_strides ? array->strides.at[i] : (lua_Integer)array->axes.at[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static int array_index(lua_State *L) {
    if (lua_type(L, 2) == LUA_TNUMBER) return array_get_element(L);
    check_self(L, 1);
    if (push_method(L) != LUA_TNIL) return 1;
    if (lua_type(L, 2) != LUA_TSTRING) raise_type(L, 2, "an index", "a whole number");
    const char *field = lua_tostring(L, 2);
    if (!strcmp(field, "type")) {
        lua_pushstring(L, type_name(check_array(L, 1)->type).text);
    } else if (!strcmp(field, "device")) {
        push_device(L, array_queue(check_array(L, 1)));
    } else if (!strcmp(field, "readonly")) {
        lua_pushboolean(L, check_array(L, 1)->storage->read_only);
    } else if (!strcmp(field, "shape") || !strcmp(field, "strides")) {
        push_axis_list(L, check_array(L, 1), !strcmp(field, "strides"));
    } else if (swizzle_is_valid(field)) {
        push_swizzle(L, field);
    }
    return 1;
}

/* `p.x = v` fills that component. */
static int array_assign(lua_State *L) {
    if (lua_type(L, 2) != LUA_TSTRING || !swizzle_is_valid(lua_tostring(L, 2))) return array_set_element(L);
    push_swizzle(L, lua_tostring(L, 2));
    fill_array(L, -1, 3);
    return 0;
}

static int array_length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)check_array(L, 1)->axes.count);
    return 1;
}

static int array_to_bytes(lua_State *L) {
    const Array *array = check_array_method(L, "bytes", 0);
    ready_to_read(L, array);
    luaL_Buffer bytes;
    STATUS(status);
    array_read(array, 0, array->axes.count, luaL_buffinitsize(L, &bytes, array_bytes(array)), &status);
    raise_if_failed(L, &status);
    luaL_pushresultsize(&bytes, array_bytes(array));
    return 1;
}

static int push_copy(lua_State *L, const Array *array, Queue *queue) {
    ready_to_read(L, array);
    const Array *copy = push_array(L, queue, array->type, &array->axes);
    STATUS(status);
    hook_begin(L, state_of(L));
    array_copy(copy, array, &status);
    raise_if_failed(L, &status);
    return 1;
}

static int array_to(lua_State *L) {
    const Array *array = check_array_method(L, "to", 1);
    return push_copy(L, array, check_queue(L, 2));
}

static int array_duplicate(lua_State *L) {
    const Array *array = check_array_method(L, "copy", 0);
    return push_copy(L, array, array_queue(array));
}

/* A scalar serves for every component of a vector and as the real part of a complex number, and 0 for anything. */
static void read_filling(lua_State *L, int index, Type type, Value *value) {
    Value number;
    bool spreads = test_value(L, index, false, &number) && number.type.structure == SCALAR &&
                   (is_vector(type.structure) || type.structure == COMPLEX ||
                    scalar_real(number.at[0], number.type.component) == 0);
    const char *reason = read_element(L, index, spreads ? type_of(SCALAR, type.component) : type, value);
    if (reason) raise_error(L, "cannot fill the array: %s", reason);
    for (unsigned i = 1; spreads && type.structure != COMPLEX && i < structure_count(type.structure); i++)
        value->at[i] = value->at[0];
    value->type = type;
}

void fill_array(lua_State *L, int index, int value) {
    index = lua_absindex(L, index);
    Type type = check_array(L, index)->type;
    value = lua_absindex(L, value);
    if (type.structure != SCALAR) traced_convert(L, value, type);
    Invocation invocation;
    invocation_begin(L, state_of(L), &invocation, push_function_expression(L, "", 1));
    Argument *argument = invocation.call.arguments;
    *argument = (Argument){.given = true};
    if (any_array_test(L, value))
        invocation_set_argument(L, &invocation, 0, value);
    else
        read_filling(L, value, type, &argument->value);
    invocation_set_outputs(L, &invocation, index);
    invocation_map(L, &invocation);
}

static int array_fill(lua_State *L) {
    check_array_method(L, "fill", 1);
    fill_array(L, 1, 2);
    return 1;
}

static int array_pointer(lua_State *L) {
    const Array *array = check_array_method(L, "pointer", 0);
    check_allowed(L, DEW_NO_POINTERS, "a:pointer");
    if (!array->is_packed)
        raise_error(L, "the view is strided, and an address alone would say that it is packed (use a:copy())");
    ready_to_write(L, array);
    Device *device = array_queue(array)->device;
    STATUS(status);
    device->methods->sync(device, &status);
    raise_if_failed(L, &status);
    array->storage->exposed = true;
    lua_pushlightuserdata(L, array_memory(array));
    return 1;
}

void open_arrays(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__index", array_index},
                                           {"__newindex", array_assign},
                                           {"__len", array_length},
                                           {"__tostring", array_tostring},
                                           {"__gc", array_release},
                                           {"__close", array_release},
                                           {NULL, NULL}};
    static const luaL_Reg methods[] = {{"get", array_get_element},
                                       {"set", array_set_element},
                                       {"totable", array_totable},
                                       {"bytes", array_to_bytes},
                                       {"to", array_to},
                                       {"copy", array_duplicate},
                                       {"fill", array_fill},
                                       {"pointer", array_pointer},
                                       {"map", array_map},
                                       {"free", array_release},
                                       {NULL, NULL}};
    add_class(L, CLASS_ARRAY, "dew.Array", metamethods, methods);
    add_view_methods(L);
}
