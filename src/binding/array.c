/* Arrays as Lua objects: their lifetime, their elements, and their methods. */
#include <string.h>

#include "binding/binding.h"

/* Lua's collector sees only an array's small userdata, so it is run whenever the arrays have doubled, but
 * never for less than an allowance. That grows with Lua's heap, since a collection's cost does. */
enum { LEAST_ALLOWANCE = 8 << 20, MOST_ALLOWANCE = 256 << 20, ALLOWANCE_PER_HEAP_BYTE = 128 };
enum { SHOWN_AT_EACH_END = 3, CHUNK_BYTES = 16 << 10 };

static bool collect(lua_State *L) {
    if (lua_gc(L, LUA_GCISRUNNING) != 1) return false;
    lua_gc(L, LUA_GCCOLLECT);
    state_of(L)->survived = state_of(L)->runtime.bytes;
    return true;
}

bool collect_for_retry(lua_State *L, Status *status) {
    if (status->code != STATUS_NO_MEMORY || !collect(L)) return false;
    status_clear(status);
    return true;
}

static void collect_if_due(lua_State *L) {
    State *state = state_of(L);
    size_t bytes = state->runtime.bytes;
    state->survived = size_min(state->survived, bytes);
    if (bytes < LEAST_ALLOWANCE || bytes < 2 * state->survived) return;
    size_t heap = (size_t)lua_gc(L, LUA_GCCOUNT) << 10;
    if (bytes >= MOST_ALLOWANCE || bytes / ALLOWANCE_PER_HEAP_BYTE >= heap) collect(L);
}

Array *push_array(lua_State *L, Engine *engine, Type type, size_t count) {
    Array *array = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    STATUS(status);
    collect_if_due(L);
    if (!array_create(array, engine, type, count, &status) && collect_for_retry(L, &status))
        array_create(array, engine, type, count, &status);
    raise_if_failed(L, &status);
    return array;
}

static Array *check_self(lua_State *L, int index) {
    Array *array = object_test(L, index, CLASS_ARRAY);
    if (!array) raise_type(L, index, "self", "an array (call the method with ':')");
    return array;
}

Array *check_array(lua_State *L, int index) {
    Array *array = check_self(L, index);
    state_of(L);
    if (!array->storage) raise_error(L, "the array has been freed");
    return array;
}

/* The array of a method that takes `count` arguments after it. */
static Array *check_method(lua_State *L, const char *name, int count) {
    check_self(L, 1);
    check_no_more(L, 1 + count, name);
    return check_array(L, 1);
}

static int array_release(lua_State *L) {
    Array *array = check_self(L, 1);
    if (((const State *)lua_touserdata(L, STATE_INDEX))->open) array_free(array);
    return 0;
}

static Value element_at(lua_State *L, const Array *array, size_t index) {
    STATUS(status);
    Value value;
    array_get(array, index, &value, &status);
    raise_if_failed(L, &status);
    return value;
}

static int array_get_element(lua_State *L) {
    const Array *array = check_array(L, 1);
    if (lua_gettop(L) > 2) raise_error(L, "the array has one dimension, but %d indices are given", lua_gettop(L) - 1);
    lua_Integer index = check_integer(L, 2, "an index");
    if (index < 1 || (size_t)index > array->count) return lua_pushnil(L), 1;
    Value value = element_at(L, array, (size_t)index - 1);
    return push_value(L, &value), 1;
}

static int array_set_element(lua_State *L) {
    const Array *array = check_array(L, 1);
    if (lua_gettop(L) > 3) raise_error(L, "the array has one dimension, but %d indices are given", lua_gettop(L) - 2);
    lua_Integer index = check_integer(L, 2, "an index");
    if (index < 1 || (size_t)index > array->count)
        raise_error(L, "index %I is outside the array, which has %I elements", index, (lua_Integer)array->count);
    Value value;
    const char *reason = read_element(L, 3, array->type, &value);
    if (reason) raise_error(L, "cannot set element %I: %s", index, reason);
    char bytes[sizeof value.at];
    value_pack(&value, bytes);
    STATUS(status);
    array_write(array, (size_t)index - 1, 1, bytes, &status);
    raise_if_failed(L, &status);
    return 0;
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
        push_device(L, array_engine(check_array(L, 1)));
    } else if (!strcmp(field, "shape")) {
        lua_createtable(L, 1, 0);
        lua_pushinteger(L, (lua_Integer)check_array(L, 1)->count);
        lua_rawseti(L, -2, 1);
    }
    return 1;
}

static int array_length(lua_State *L) { return lua_pushinteger(L, (lua_Integer)check_array(L, 1)->count), 1; }

static int array_tostring(lua_State *L) {
    if (!check_self(L, 1)->storage) return lua_pushliteral(L, "freed array"), 1;
    const Array *array = check_array(L, 1);
    size_t shown = shape_count(array->type.shape) > 4 ? 1 : SHOWN_AT_EACH_END;
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    lua_pushfstring(L, "%s[%I] on %s {", type_name(array->type).text, (lua_Integer)array->count,
                    array_engine(array)->device->name);
    luaL_addvalue(&text);
    for (size_t i = 0; i < array->count; i++) {
        if (i == shown && array->count > 2 * shown + 1) i = array->count - shown, luaL_addstring(&text, ", ...");
        Value value = element_at(L, array, i);
        luaL_addstring(&text, i ? ", " : "");
        add_value_text(&text, &value, false);
    }
    luaL_addstring(&text, "}");
    return luaL_pushresult(&text), 1;
}

static int array_totable(lua_State *L) {
    const Array *array = check_method(L, "totable", 0);
    size_t size = type_size(array->type);
    if (array->count > INT32_MAX)
        raise_error(L, "%I elements are past the limit of %d for a table", (lua_Integer)array->count, INT32_MAX);
    lua_createtable(L, (int)array->count, 0);
    for (size_t first = 0, count; first < array->count; first += count) {
        char chunk[CHUNK_BYTES];
        STATUS(status);
        count = size_min(array->count - first, sizeof chunk / size);
        array_read(array, first, count, chunk, &status);
        raise_if_failed(L, &status);
        for (size_t i = 0; i < count; i++) {
            Value value;
            value_unpack(&value, array->type, chunk + i * size);
            push_value(L, &value);
            lua_rawseti(L, -2, (lua_Integer)(first + i) + 1);
        }
    }
    return 1;
}

static int array_to_bytes(lua_State *L) {
    const Array *array = check_method(L, "bytes", 0);
    luaL_Buffer bytes;
    STATUS(status);
    array_read(array, 0, array->count, luaL_buffinitsize(L, &bytes, array_bytes(array)), &status);
    raise_if_failed(L, &status);
    return luaL_pushresultsize(&bytes, array_bytes(array)), 1;
}

static int push_copy(lua_State *L, const Array *array, Engine *engine) {
    STATUS(status);
    array_copy(push_array(L, engine, array->type, array->count), array, &status);
    raise_if_failed(L, &status);
    return 1;
}

static int array_to(lua_State *L) {
    const Array *array = check_method(L, "to", 1);
    return push_copy(L, array, check_engine(L, 2));
}

static int array_duplicate(lua_State *L) {
    const Array *array = check_method(L, "copy", 0);
    return push_copy(L, array, array_engine(array));
}

static int array_cut(lua_State *L) {
    lua_Integer count = (lua_Integer)check_method(L, "view", 2)->count;
    lua_Integer first = check_integer(L, 2, "the first index"),
                last = lua_isnoneornil(L, 3) ? count : check_integer(L, 3, "the last index");
    if (first < 1 || last > count || last < first - 1)
        raise_error(L, "the view from %I to %I is outside the array, which has %I elements", first, last, count);
    Array *view = object_new(L, CLASS_ARRAY, sizeof(Array), 0);
    *view = array_view(check_array(L, 1), (size_t)first - 1, (size_t)(last - first + 1));
    return 1;
}

void fill_array(lua_State *L, int index, int value) {
    index = lua_absindex(L, index);
    Type type = check_array(L, index)->type;
    Invocation invocation;
    invocation_begin(L, &invocation, push_function_expression(L, "", 1));
    Argument *argument = invocation.call.arguments;
    *argument = (Argument){.given = true};
    /* A scalar serves for every component of a vector and as the real part of a complex number, and 0 for anything. */
    Value number;
    bool spreads = test_value(L, value, false, &number) && number.type.shape == SCALAR &&
                   (is_vector(type.shape) || type.shape == COMPLEX ||
                    (is_float(number.type.component) ? number.at[0].real == 0 : number.at[0].whole == 0));
    const char *reason = read_element(L, value, spreads ? type_of(SCALAR, type.component) : type, &argument->value);
    if (reason) raise_error(L, "cannot fill the array: %s", reason);
    for (unsigned i = 1; spreads && type.shape != COMPLEX && i < shape_count(type.shape); i++)
        argument->value.at[i] = argument->value.at[0];
    argument->value.type = type;
    invocation_set_outputs(L, &invocation, index);
    invocation_map(L, &invocation);
}

static int array_fill(lua_State *L) {
    check_method(L, "fill", 1);
    return fill_array(L, 1, 2), 1;
}

static int array_pointer(lua_State *L) {
    const Array *array = check_method(L, "pointer", 0);
    Device *device = array_engine(array)->device;
    STATUS(status);
    device->methods->sync(device, &status);
    raise_if_failed(L, &status);
    array->storage->exposed = true;
    return lua_pushlightuserdata(L, array_memory(array)), 1;
}

void open_arrays(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__index", array_index},
                                           {"__newindex", array_set_element},
                                           {"__len", array_length},
                                           {"__tostring", array_tostring},
                                           {"__gc", array_release},
                                           {"__close", array_release},
                                           {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"get", array_get_element}, {"set", array_set_element}, {"totable", array_totable}, {"bytes", array_to_bytes},
        {"to", array_to},           {"copy", array_duplicate},  {"view", array_cut},        {"fill", array_fill},
        {"pointer", array_pointer}, {"map", array_map},         {"free", array_release},    {NULL, NULL}};
    add_class(L, CLASS_ARRAY, "dew.Array", metamethods, methods);
}
