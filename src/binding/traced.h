/* What dew.grad needs of C. The rest of it is lua/library/gradient/.
 *
 * An array that depends on an argument is *traced*: its object has another metatable until dew.grad ends. So every
 * function refuses it, but for those that hand their call over to the tape, and no gradient is lost unseen. */
#ifndef DEW_BINDING_TRACED_H
#define DEW_BINDING_TRACED_H

#include "binding/call.h"

/* traced.c */

/* Whether the value at `index` is a traced array that stands for a number or a value. */
bool traced_is_value(lua_State *L, int index);
/* If it is one of the type's structure, replaces it with one of that type, and gives true. */
bool traced_convert(lua_State *L, int index, Type type);
/* Pushes a field of the traced arrays' metatable. */
void push_tape_function(lua_State *L, const char *name);
void open_traced(lua_State *L);
/* These add to the table of tools, which is on top of the stack. */
void add_traced_tools(lua_State *L);

/* traced_call.c */

/* Has the tape make a call that has been gathered. Pushes the results, and gives how many. */
int traced_divert(lua_State *L, Invocation *invocation, bool is_operator);
void add_call_tools(lua_State *L);
void push_shape(lua_State *L, const Axes *axes);

/* adjoint.c */

void add_adjoint_tools(lua_State *L);

#endif
