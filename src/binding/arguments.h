/* Checking the arguments that many functions share. */
#ifndef DEW_BINDING_ARGUMENTS_H
#define DEW_BINDING_ARGUMENTS_H

#include "binding/state.h"

/* A string without a zero byte. */
const char *check_text(lua_State *L, int index, const char *what);
const char *check_name(lua_State *L, int index, const char *what);
Type check_type(lua_State *L, int index);
lua_Integer check_integer(lua_State *L, int index, const char *what);
size_t check_count(lua_State *L, int index, const char *what);
Axes check_shape(lua_State *L, int index);
/* The length of a table that has no other keys. */
size_t check_list(lua_State *L, int index, const char *what);
/* Whether options are given. They must be a table with only the `known` names, each with a space on both sides. */
bool check_options(lua_State *L, int index, const char *known);
/* An option that is true or false. */
bool check_switch(lua_State *L, int options, const char *name, bool otherwise);
/* One whole number, or a list with one for each of some axes. Gives how many. */
unsigned check_integers(lua_State *L, int index, const char *what, int64_t numbers[LIMIT_AXES]);
void check_no_more(lua_State *L, int count, const char *function);
size_t check_reductions(lua_State *L, int index, Pattern pattern, Reduction ops[LIMIT_RESULTS]);

#endif
