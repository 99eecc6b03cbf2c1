/* Reading and writing an array's elements from Lua: one at a time, as nested lists, and as text. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/array.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/value.h"

enum { SHOWN_AT_EACH_END = 3, MOST_SHOWN_NUMBERS = 200, CHUNK_BYTES = 16 << 10 };

static Value element_at(lua_State *L, const Array *array, size_t index) {
    ready_to_read(L, array);
    STATUS(status);
    Value value;
    array_get(array, index, &value, &status);
    raise_if_failed(L, &status);
    return value;
}

/* The indices are from stack index 2 on: one flat one, or one for each axis. Gives the number of the first that is
 * outside the array, or 0. */
static int find_element(lua_State *L, const Axes *axes, int count, size_t *offset) {
    if (count < 1 && axes->rank) count = 1;
    if (count != 1 && count != (int)axes->rank)
        raise_error(L, "the array has the shape %s, but %d indices are given", axes_text(axes).text, count);
    int outside = 0;
    *offset = 0;
    for (int i = 1; i <= count; i++) {
        size_t index = (size_t)check_integer(L, 1 + i, "an index") - 1,
               length = axes_extent(axes, count == 1 ? 0 : (unsigned)i);
        if (index >= length && !outside) outside = i;
        *offset = *offset * length + index;
    }
    return outside;
}

int array_get_element(lua_State *L) {
    const Array *array = check_array(L, 1);
    size_t offset;
    if (find_element(L, &array->axes, lua_gettop(L) - 1, &offset)) {
        lua_pushnil(L);
        return 1;
    }
    Value value = element_at(L, array, offset);
    push_value(L, &value);
    return 1;
}

int array_set_element(lua_State *L) {
    const Array *array = check_array(L, 1);
    size_t offset;
    if (lua_gettop(L) < 2 + (array->axes.rank > 0)) lua_settop(L, 3);
    int count = lua_gettop(L) - 2, outside = find_element(L, &array->axes, count, &offset);
    if (outside && count == 1)
        raise_error(L, "index %I is outside the array, which has %I elements", lua_tointeger(L, 2),
                    (lua_Integer)array->axes.count);
    if (outside)
        raise_error(L, "index %I is outside axis %d of the array, which has the shape %s",
                    lua_tointeger(L, 1 + outside), outside, axes_text(&array->axes).text);
    Value value;
    const char *reason = read_element(L, count + 2, array->type, &value);
    if (reason) raise_error(L, "cannot set element %I: %s", (lua_Integer)offset + 1, reason);
    char bytes[sizeof value.at];
    value_pack(&value, bytes);
    ready_to_write(L, array);
    STATUS(status);
    array_write(array, offset, 1, bytes, &status);
    raise_if_failed(L, &status);
    return 0;
}

/* Hands out an array's elements in order, reading many at a time. */
typedef struct {
    const Array *array;
    size_t next;
    char chunk[CHUNK_BYTES];
} Reader;

static void push_nested(lua_State *L, Reader *reader, unsigned axis) {
    const Array *array = reader->array;
    if (axis < array->axes.rank) {
        lua_createtable(L, (int)array->axes.at[axis], 0);
        for (size_t i = 1; i <= array->axes.at[axis]; i++) {
            push_nested(L, reader, axis + 1);
            lua_rawseti(L, -2, (lua_Integer)i);
        }
        return;
    }
    size_t size = type_size(array->type), held = sizeof reader->chunk / size, at = reader->next % held;
    if (!at) {
        if (reader->next) hook_check(L);
        STATUS(status);
        array_read(array, reader->next, size_min(array->axes.count - reader->next, held), reader->chunk, &status);
        raise_if_failed(L, &status);
    }
    Value value;
    value_unpack(&value, array->type, reader->chunk + at * size);
    push_value(L, &value);
    reader->next++;
}

int array_totable(lua_State *L) {
    Reader reader = {.array = check_array_method(L, "totable", 0)};
    const Axes *axes = &reader.array->axes;
    for (size_t i = 0, entries = 1; i < axes->rank; i++)
        if ((entries *= axes->at[i]) > INT32_MAX)
            raise_error(L, "%I elements are past the limit of %d for a table", (lua_Integer)entries, INT32_MAX);
    ready_to_read(L, reader.array);
    hook_begin(L, state_of(L));
    push_nested(L, &reader, 0);
    return 1;
}

/* How many entries a long axis shows at each end. With none it shows its first alone. */
static size_t shown_entries(const Array *array) {
    size_t width = structure_count(array->type.structure), each = width > 4 ? 1 : SHOWN_AT_EACH_END;
    for (; each; each--) {
        size_t numbers = width;
        for (unsigned i = 0; i < array->axes.rank; i++)
            numbers *= size_min(size_max(array->axes.at[i], 1), 2 * each + 1);
        if (numbers <= MOST_SHOWN_NUMBERS) break;
    }
    return each;
}

/* Adds the part along `axis` and the later ones that is `number`th among its like. */
static void add_rows(luaL_Buffer *text, const Array *array, unsigned axis, size_t number, size_t shown) {
    if (axis == array->axes.rank) {
        Value value = element_at(text->L, array, number);
        add_value_text(text, &value, false);
        return;
    }
    size_t length = array->axes.at[axis], head = size_max(shown, 1);
    luaL_addstring(text, "{");
    for (size_t i = 0; i < length; i++) {
        if (i == head && length > 2 * shown + 1) {
            luaL_addstring(text, ", ...");
            i = length - shown;
            if (i == length) break;
        }
        luaL_addstring(text, i ? ", " : "");
        add_rows(text, array, axis + 1, number * length + i, shown);
    }
    luaL_addstring(text, "}");
}

int array_tostring(lua_State *L) {
    const Array *array = object_test(L, 1, CLASS_ARRAY);
    if (array && array_fate(array)) {
        lua_pushfstring(L, "%s array", array_fate(array));
        return 1;
    }
    array = check_array(L, 1);
    AxesText shape = axes_text(&array->axes);
    shape.text[strlen(shape.text) - 1] = ']';
    const char *device = array_queue(array)->device->name;
    luaL_Buffer text;
    luaL_buffinit(L, &text);
    lua_pushfstring(L, "%s[%s on %s %s", type_name(array->type).text, shape.text + 1, device,
                    array->axes.rank ? "" : "{");
    luaL_addvalue(&text);
    add_rows(&text, array, 0, 0, shown_entries(array));
    luaL_addstring(&text, array->axes.rank ? "" : "}");
    luaL_pushresult(&text);
    return 1;
}
