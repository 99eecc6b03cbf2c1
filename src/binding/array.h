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
/* The same, but it may be traced. */
Array *check_any_array(lua_State *L, int index);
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
int array_release(lua_State *L);
void open_arrays(lua_State *L);
void open_array_constructors(lua_State *L);

/* What array_new.c shares with array_line.c. */

/* Unless the options give a type, the value at `index` does: its own, or its structure of f32 if it is untyped. */
void take_type_from(lua_State *L, int index, bool lists, ArrayOptions *options);
/* Raises if the type is f32 only by default, and cannot hold the value at `index`. */
void check_default_holds(lua_State *L, int index, ArrayOptions options);
/* push_array, in the options' shape if they have one. */
Array *create_array(lua_State *L, ArrayOptions options, Axes axes);
/* Gives element `i`, of the array's type, or the reason that it cannot. */
typedef const char *Generator(lua_State *L, const void *source, size_t i, Type type, Value *value);
/* Pushes an array whose elements are made on the host, one at a time. */
int generate_array(lua_State *L, ArrayOptions options, Axes axes, Generator *generator, const void *source);
void open_lines(lua_State *L);

/* array_view.c */

/* Of the array at index 1. */
void push_swizzle(lua_State *L, const char *letters);
const char *edge_name(Edge edge);
void add_view_methods(lua_State *L);

/* file.c */

void open_files(lua_State *L);

#endif
