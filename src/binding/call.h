/* A call of an Expr, from its Lua arguments to its results. */
#ifndef DEW_BINDING_CALL_H
#define DEW_BINDING_CALL_H

#include "binding/expr.h"

enum { FEW_ARGUMENTS = 32 };

/* A call, with room for its arguments. */
typedef struct {
    Call call;
    State *state;
    Argument arguments[FEW_ARGUMENTS];
    Variable variables[FEW_ARGUMENTS];
    int outputs;    /* the stack index of the first */
    bool is_traced; /* an argument is, so the call goes to the tape of dew.grad instead */
} Invocation;

/* These may leave things on the stack, which keep what the call points to alive. */
void invocation_begin(lua_State *L, State *state, Invocation *invocation, Expression *expression);
void invocation_set_argument(lua_State *L, Invocation *invocation, size_t i, int index);
void invocation_set_outputs(lua_State *L, Invocation *invocation, int index);
void invocation_set_options(lua_State *L, Invocation *invocation, int index);
/* Sets the variables from the table after the expression at `index`, and the options from the one after that. */
void invocation_gather(lua_State *L, Invocation *invocation, int index);
/* Settles the call's shape and device, and finds its mistakes. The plan lasts until Lua is next called. */
const Plan *invocation_prepare(lua_State *L, Invocation *invocation);
/* Each pushes the results, and gives how many. */
int invocation_map(lua_State *L, Invocation *invocation);
/* The map of an operator or a function, whose result may be left pending. */
int invocation_apply(lua_State *L, Invocation *invocation);
/* Also of a scan, a filter or a scatter. */
int invocation_reduce(lua_State *L, Invocation *invocation);
int invocation_evaluate(lua_State *L, Invocation *invocation, bool keep_typed);
int expression_eval(lua_State *L);
int array_map(lua_State *L);
void open_calls(lua_State *L);

#endif
