/* Exprs as Lua objects, and the ways of making them. */
#ifndef DEW_BINDING_EXPR_H
#define DEW_BINDING_EXPR_H

#include "binding/state.h"

/* expr.c */

/* An Expr. Its formula's names are filled in when first needed, unless they are a parameter list. */
typedef struct {
    Formula formula;
    bool has_names;
    bool used;     /* its root has been asked for */
    Charge charge; /* for the names */
} Expression;

Expression *expression_new(lua_State *L);
/* Charges the host's budget for names that the Expr has been given. */
void expression_charge(lua_State *L, Expression *expression, const Table *names);
/* Gives the Expr on top of the stack what the builder made, or raises. */
void expression_finish(lua_State *L, Builder *builder, Expr *result);
Expr *expression_root(lua_State *L, Expression *expression);
Formula *expression_formula(lua_State *L, Expression *expression);
/* Replaces text, a value or a Lua function at `index` with an Expr. */
Expression *check_expression(lua_State *L, int index);
/* Refuses a Lua boolean, which is most often the result of comparing an Expr or an array by Lua's own operator. */
_Noreturn void raise_boolean(lua_State *L, const char *what, const char *constant);
/* For text that does not parse, gives NULL and the reason. */
Expression *test_expression(lua_State *L, int index, Status *status);
Expression *check_expression_self(lua_State *L);
/* Pushes an Expr like it, but without the variables that its derivatives have lost. */
Expression *push_as_written(lua_State *L, Expression *expression);
void push_variable_expression(lua_State *L, const char *name);
/* Pushes an array of the roots of the Exprs from `first` to the top, and then a new Expr. */
Expr **gather_roots(lua_State *L, int first);
/* Of the values from `first` to the top; and a call with the whole stack as its arguments. */
void push_tuple_expression(lua_State *L, int first);
void push_call_expression(lua_State *L, const char *name);
/* Pushes each part of a tuple, and gives how many. */
int push_parts(lua_State *L, Expression *self);
/* The values from `first` to the top must be able to stand beside an Expr. */
void check_operands(lua_State *L, int first);
void push_result_type(lua_State *L, const Type *types, size_t count);
void open_expressions(lua_State *L);

/* recording.c */

/* Calls the function that stands under its arguments, and leaves what it has returned in their place, as one Expr. */
void recording_call(lua_State *L, int arguments, bool in_loop);
/* Is told of each Expr that a function or an operator has built, on top of the stack. */
void recording_note(lua_State *L);

/* parameters.c */

/* What a parameter list says of one parameter. */
typedef struct {
    bool typed, array;
    Type type;
} Declaration;

typedef enum { ALLOW_NAMES, ALLOW_TYPES } Allowed;

/* Pushes an Expr like `body`, whose names are those of the list at `index`. They must cover its variables. */
Expression *push_with_parameters(lua_State *L, Expression *body, int index, Allowed allowed);
Declaration declaration_of(const Formula *formula, size_t i);
static inline bool has_declaration(const Formula *formula, size_t i) { return formula->names.entries.items[i].value; }
/* Replaces the Lua function at `index` with an Expr of what it returns, whose names are its parameters. */
Expression *trace_function(lua_State *L, int index, bool by_name);
/* Pushes an Expr that holds the string keys of the table at `index` that are not the formula's names. */
const Table *push_offered_names(lua_State *L, int index, const Formula *formula);

/* loop.c */

int expression_at(lua_State *L);
void open_loops(lua_State *L);

/* derivative.c */

int expression_diff(lua_State *L);
int expression_grad(lua_State *L);

/* function.c */

/* Gives a new Expr the names 1, 2 and so on, and builds a variable of each. */
void build_operands(Builder *builder, Expression *expression, Expr **variables, int count);
/* Pushes the Expr that calls a function on variables named 1, 2...; for no name, the variable 1 alone. */
Expression *push_function_expression(lua_State *L, const char *name, int count);
/* Adds Lua's operators to the metatable on top of the stack. */
void add_operators(lua_State *L);
void open_functions(lua_State *L);

#endif
