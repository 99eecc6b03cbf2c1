/* Kernels as Lua objects, and their source. */
#ifndef DEW_BINDING_KERNEL_H
#define DEW_BINDING_KERNEL_H

#include "binding/expr.h"
#include "emit/unit.h"

/* The pointer spares each call a look at the user value that keeps it alive. */
typedef struct {
    Expression *expression;
    bool has_options;
} Callable;

Callable *check_kernel(lua_State *L, State *state);
void push_kernel_expression(lua_State *L, int index);
int kernel_tostring(lua_State *L);
int kernel_source(lua_State *L);
void open_kernels(lua_State *L);
/* Each is an f32 that varies, and an array to index if the expression uses it so. */
Variable *push_bindings(lua_State *L, Formula *formula);
/* Pushes a unit that is released when the running function ends, however it does. */
Unit *push_unit(lua_State *L, const Target *target, const char *prefix, Status *status);
/* Every variable may vary. With no table of types at `index`, all are f32. */
Scope push_typed_scope(lua_State *L, Formula *formula, int index);
int expression_type(lua_State *L);
void open_sources(lua_State *L);

#endif
