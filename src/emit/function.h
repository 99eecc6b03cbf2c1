/* The printer of readable source: a typed graph as one expression, or as a function with locals. */
#ifndef DEW_EMIT_FUNCTION_H
#define DEW_EMIT_FUNCTION_H

#include "emit/unit.h"
#include "lang/check.h"

typedef struct Note Note;

typedef struct {
    Unit *unit;
    Graph graph;
    Note *notes;
    const Table *variables;
    const Binding *bindings;
    Table names;              /* of the variables and locals, as printed */
    uint32_t *variable_names; /* each variable's number among them */
    Table forms;              /* how each call is written, as a Spelling's text */
} Function;

/* Adds every helper that the graph needs to the unit. The caller closes the function, whatever happens. */
bool function_open(Function *function, Unit *unit, const Graph *graph, const Table *variables, const Binding *bindings);
void function_close(Function *function);

/* Has the variables printed as $0, $1..., so that the expression is a Spelling's text. */
void function_use_placeholders(Function *function);

/* False, with nothing written, if it would need statements. */
bool function_write_expression(Function *function, Buffer *out);

/* Writes the parameter list and the body. With `arguments`, unused variables are left out, and it gets
 * the list that a call would pass. */
void function_write_definition(Function *function, Buffer *out, Buffer *arguments);

/* The name of its result's type. Several results are a struct called `name`_result, defined as a helper. */
void function_write_result_type(Function *function, Buffer *out, const char *name);

#endif
