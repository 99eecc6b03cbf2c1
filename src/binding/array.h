/* Arrays as Lua objects. */
#ifndef DEW_BINDING_ARRAY_H
#define DEW_BINDING_ARRAY_H

#include "binding/state.h"

/* array.c, array_element.c, array_new.c */

/* What the functions that make arrays may be told. `queue` may be NULL. */
typedef struct {
    bool has_type, has_shape;
    Type type;
    Axes axes;
    Queue *queue;
} ArrayOptions;

ArrayOptions check_array_options(lua_State *L, int index);
Array *check_array(lua_State *L, int index);
/* Pushes a new array, collecting garbage first if that is due. */
Array *push_array(lua_State *L, Queue *queue, Type type, const Axes *axes);
/* The same with no storage, for the caller to fill in. */
Array *push_unmade_array(lua_State *L);
/* Sets every element of the array at `index` to the value at `value`, which may be an array. */
void fill_array(lua_State *L, int index, int value);
/* The array of a method that takes `count` arguments after it. */
Array *check_array_method(lua_State *L, const char *name, int count);
/* The methods and metamethods that read and write elements. */
int array_get_element(lua_State *L);
int array_set_element(lua_State *L);
int array_totable(lua_State *L);
int array_tostring(lua_State *L);
void open_arrays(lua_State *L);
void open_array_constructors(lua_State *L);

/* array_view.c */

/* Of the array at index 1. */
void push_swizzle(lua_State *L, const char *letters);
void add_view_methods(lua_State *L);

/* file.c */

void open_files(lua_State *L);

#endif
