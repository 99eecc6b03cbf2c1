/* The parts of dew.load and dew.save: their options, and the Lua tables that stand for a file of several arrays. */
#ifndef DEW_BINDING_FILE_H
#define DEW_BINDING_FILE_H

#include "binding/array.h"
#include "io/io.h"

/* file_options.c */

/* The result points into `room`, and into what this leaves on the stack. */
Wanted check_load_options(lua_State *L, int index, Holding holding, ArrayOptions *room);
SaveOptions check_save_options(lua_State *L, int index);

/* file_dataset.c */

/* Pushes an owner that is to be closed, and gives its empty dataset. */
Dataset *push_dataset(lua_State *L);
/* Pushes the table that dew.load gives, which takes over the arrays, and then the table that describes it. */
void push_loaded(lua_State *L, Dataset *dataset, Holding holding);
/* These fill a dataset from what dew.save is given. They raise for a wrong argument, and otherwise fail the status. */
void gather_archive(lua_State *L, int index, Dataset *dataset, Status *status);
/* `names` is the index of that option's value, which may be nil. */
void gather_table(lua_State *L, int index, int names, Dataset *dataset, Status *status);

#endif
