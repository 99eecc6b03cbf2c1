/* Turns a Dataset into Lua tables, and Lua tables into a Dataset. */
#include <string.h>

#include "binding/arguments.h"
#include "binding/file.h"
#include "binding/hook.h"
#include "binding/memory.h"
#include "binding/owner.h"
#include "binding/tools.h"
#include "runtime/view.h"

enum { STRINGS_PER_POLL = 4096 };

static void release_dataset(void *contents) { dataset_free(contents); }

Dataset *push_dataset(lua_State *L) {
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    Dataset *dataset = owner_new(L, CLASS_TEMPORARY, sizeof(Dataset), 0, release_dataset);
    lua_toclose(L, -1);
    dataset->runtime = &state_of(L)->runtime;
    return dataset;
}

/* Adds them to the list on top of the stack. */
static void list_strings(lua_State *L, const Strings *strings) {
    const char *text = NULL;
    for (size_t i = 1; i <= strings->count; i++) {
        if (i % STRINGS_PER_POLL == 0) hook_check(L);
        text = strings_next(strings, text);
        lua_pushstring(L, text);
        lua_rawseti(L, -2, (lua_Integer)i);
    }
}

static void push_member(lua_State *L, Member *member) {
    if (member->array.storage) {
        Array *array = push_unmade_array(L);
        *array = member->array;
        member->array.storage = NULL;
        return;
    }
    lua_createtable(L, (int)size_min(member->cells.count, INT_MAX), 0);
    list_strings(L, &member->cells);
    scratch_free(&member->cells.room);
}

static bool has_field(lua_State *L, int table, const char *name) {
    bool has = lua_getfield(L, table, name) != LUA_TNIL;
    lua_pop(L, 1);
    return has;
}

void push_loaded(lua_State *L, Dataset *dataset, Holding holding) {
    lua_newtable(L);
    int table = lua_gettop(L);
    const char *name = NULL;
    for (size_t i = 0; i < dataset->count; i++) {
        push_member(L, dataset_member(dataset, i));
        if (dataset->names.count) name = strings_next(&dataset->names, name);
        if (name && *name && !has_field(L, table, name)) {
            lua_pushvalue(L, -1);
            lua_setfield(L, table, name);
        }
        if (holding == HOLDS_TABLE) lua_rawseti(L, table, (lua_Integer)i + 1);
        lua_settop(L, table);
    }
    push_record(L);
    if (dataset->names.count || holding == HOLDS_ARCHIVE) {
        push_record(L);
        list_strings(L, &dataset->names);
        lua_setfield(L, -2, "names");
    }
    if (dataset->title.count) {
        lua_pushstring(L, strings_next(&dataset->title, NULL));
        lua_setfield(L, -2, "title");
    }
}

/* Of the string on top of the stack, which it pops. */
static void add_string(lua_State *L, Dataset *dataset, Strings *strings, const char *what, Status *status) {
    const char *text = check_text(L, -1, what);
    strings_add(strings, dataset->runtime, text, lua_rawlen(L, -1), status);
    lua_pop(L, 1);
}

static Array *add_array(lua_State *L, int index, Dataset *dataset, Status *status) {
    ready_to_read(L, check_array(L, index));
    Member *member = dataset_add(dataset, status);
    if (!member) return NULL;
    member->array = array_retain(check_array(L, index));
    return &member->array;
}

/* The table's keys that are strings, sorted. Its others must be the positions up to `length`. */
static void gather_keys(lua_State *L, int table, lua_Integer length, Dataset *dataset, Status *status) {
    for (lua_pushnil(L); lua_next(L, table);) {
        lua_pop(L, 1);
        lua_Integer position = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : 0;
        if (position >= 1 && position <= length) continue;
        lua_pushvalue(L, -1);
        add_string(L, dataset, &dataset->names, "a key of what is saved", status);
    }
    if (status_ok(status)) strings_sort(&dataset->names, dataset->runtime, status);
}

void gather_archive(lua_State *L, int index, Dataset *dataset, Status *status) {
    if (!lua_istable(L, index)) raise_type(L, index, "what is saved as a .npz", "a table of arrays by name");
    gather_keys(L, index, 0, dataset, status);
    const char *name = NULL;
    for (size_t i = 0; i < dataset->names.count && status_ok(status); i++) {
        name = strings_next(&dataset->names, name);
        lua_getfield(L, index, name);
        if (!object_test(L, -1, CLASS_ARRAY)) raise_type(L, -2, lua_pushfstring(L, "'%s'", name), "an array");
        add_array(L, lua_gettop(L), dataset, status);
        lua_pop(L, 1);
    }
}

static void gather_matrix(lua_State *L, int index, Dataset *dataset, Status *status) {
    Array *array = add_array(L, index, dataset, status);
    if (!array) return;
    if (array->axes.rank == 1 && is_vector(array->type.structure) && !view_components(array, status)) return;
    if (array->type.structure == SCALAR && (array->axes.rank == 1 || array->axes.rank == 2)) return;
    status_fail(status, "a table is made of scalars in one or two axes, or vectors in one, not of %s in the shape %s",
                type_name(array->type).text, axes_text(&array->axes).text);
}

/* Of the value on top of the stack, which it pops. */
static void gather_column(lua_State *L, Dataset *dataset, Status *status) {
    int index = lua_gettop(L);
    size_t number = dataset->count + 1;
    const char *what = lua_pushfstring(L, "column %I", (lua_Integer)number);
    if (object_test(L, index, CLASS_ARRAY)) {
        const Array *array = add_array(L, index, dataset, status);
        if (array && (array->type.structure != SCALAR || array->axes.rank != 1))
            status_fail(status, "a column is made of scalars in one axis, but column %zu is of %s in the shape %s",
                        number, type_name(array->type).text, axes_text(&array->axes).text);
    } else {
        if (!lua_istable(L, index)) raise_type(L, index, what, "an array or a list of strings");
        size_t count = check_list(L, index, what);
        what = lua_pushfstring(L, "each cell of %s, which is no array,", what);
        Member *member = dataset_add(dataset, status);
        for (size_t i = 1; i <= count && status_ok(status); i++) {
            if (i % STRINGS_PER_POLL == 0) hook_check(L);
            lua_rawgeti(L, index, (lua_Integer)i);
            add_string(L, dataset, &member->cells, what, status);
        }
    }
    lua_settop(L, index - 1);
}

/* A loaded table has each column under both its position and its name, which shows their order. */
static void name_positions(lua_State *L, int table, lua_Integer length, Dataset *dataset, Status *status) {
    const char *name = NULL;
    lua_newtable(L);
    int names_by_column = lua_gettop(L);
    for (size_t i = 0; i < dataset->names.count; i++) {
        name = strings_next(&dataset->names, name);
        lua_getfield(L, table, name);
        lua_pushstring(L, name);
        lua_rawset(L, names_by_column);
    }
    bool is_matched = dataset->names.count == (size_t)length;
    dataset->names.count = dataset->names.size = 0;
    for (lua_Integer i = 1; i <= length && is_matched; i++) {
        lua_rawgeti(L, table, i);
        is_matched = lua_rawget(L, names_by_column) == LUA_TSTRING;
        if (is_matched) add_string(L, dataset, &dataset->names, "a name", status);
    }
    if (!is_matched) raise_error(L, "the table has other columns by name than by position, so give the option 'names'");
    lua_settop(L, names_by_column - 1);
}

/* A name that is repeated stands for its first column only. Where the table lacks a name, the position serves. */
static void gather_named(lua_State *L, int table, lua_Integer length, Dataset *dataset, Status *status) {
    lua_newtable(L);
    int seen = lua_gettop(L);
    lua_Integer count = (lua_Integer)dataset->names.count;
    const char *name = NULL;
    for (lua_Integer i = 1; i <= count && status_ok(status); i++) {
        name = strings_next(&dataset->names, name);
        bool is_named = has_field(L, table, name) && !(length && has_field(L, seen, name));
        if (!is_named && length != count)
            raise_error(L, "the table has no column '%s', and %I by position for %I names", name, length, count);
        lua_pushboolean(L, true);
        lua_setfield(L, seen, name);
        if (is_named)
            lua_getfield(L, table, name);
        else
            lua_rawgeti(L, table, i);
        gather_column(L, dataset, status);
    }
    lua_pop(L, 1);
}

void gather_table(lua_State *L, int index, int names, Dataset *dataset, Status *status) {
    size_t count = lua_isnil(L, names) ? 0 : check_list(L, names, "names");
    for (size_t i = 1; i <= count && status_ok(status); i++) {
        lua_rawgeti(L, names, (lua_Integer)i);
        add_string(L, dataset, &dataset->names, "each of the names", status);
    }
    if (object_test(L, index, CLASS_ARRAY)) {
        gather_matrix(L, index, dataset, status);
        return;
    }
    if (!lua_istable(L, index)) raise_type(L, index, "what is saved as a table", "an array or a table of columns");
    lua_Integer length = (lua_Integer)lua_rawlen(L, index);
    if (!count) {
        gather_keys(L, index, length, dataset, status);
        if (length && dataset->names.count && status_ok(status)) name_positions(L, index, length, dataset, status);
    }
    gather_named(L, index, length, dataset, status);
    for (lua_Integer i = 1; !dataset->names.count && i <= length && status_ok(status); i++) {
        lua_rawgeti(L, index, i);
        gather_column(L, dataset, status);
    }
}
