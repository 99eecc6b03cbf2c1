/* The printer of readable source: a typed graph as one expression, or as a function with locals. */
#ifndef DEW_EMIT_FUNCTION_H
#define DEW_EMIT_FUNCTION_H

#include "base/limits.h"
#include "emit/unit.h"
#include "lang/arms.h"
#include "lang/check/check.h"
#include "lang/nest.h"

typedef struct {
    uint32_t uses, depth;
    uint32_t form; /* of a primitive or a call */
    uint32_t name; /* 1 + its number among the names, once its local is written */
    bool local;
    bool trivial;  /* short enough to repeat */
    bool hoisted;  /* a loop uses it, and does not change it */
    bool branches; /* it is a choice that is written as a statement */
    NodeId label;  /* the `let` that is its only user, or 0 */
} Note;

/* The parameters that stand for a length or a position, by axis: 1 + the number of each one's name, or 0. */
typedef uint32_t FactNames[1 + LIMIT_AXES];

typedef struct {
    Unit *unit;
    Graph graph;
    Note *notes;
    Nest nest;
    NodeId *order;        /* in which the loops nest */
    Arms arms;            /* of the nodes in that order */
    const Table *symbols; /* the variables' names in the expression */
    const Variable *variables;
    Table names;              /* of the variables and locals, as printed */
    uint32_t *variable_names; /* each variable's number among them */
    FactNames *facts;         /* of each variable's lengths, then of the position, then of the call's size */
    Table forms;              /* how each call is written, as a Spelling's text */
} Function;

/* Adds every helper that the graph needs to the unit. The caller closes the function, whatever happens. */
bool function_open(Function *function, Unit *unit, const Graph *graph, const Table *symbols, const Variable *variables);
void function_close(Function *function);

/* Has the variables printed as $0, $1..., so that the expression is a Spelling's text. */
void function_use_placeholders(Function *function);

/* False, with nothing written, if it would need statements. */
bool function_write_expression(Function *function, Buffer *out);

/* branches.c. The last follows the choice of the other locals, and gives whether there is any `if` statement. */
bool function_find_choice(const Function *function, NodeId id, Choice *choice);
bool function_find_arms(Function *function);
bool function_choose_branches(Function *function);

/* The rest is in definition.c, which writes statements by these. */
bool function_choose_locals(Function *function, bool keep_lets);
void function_write_node(Function *function, Buffer *out, NodeId id);
/* Even if it has a name. */
void function_write_value(Function *function, Buffer *out, NodeId id);
/* With commas between, for a call's arguments or a tuple's parts. */
void function_write_list(Function *function, Buffer *out, const NodeId *ids, size_t count);
void function_write_results(Function *function, Buffer *out);

/* A function's text, but for its name. With `only_used`, unused variables are left out. */
typedef struct {
    bool only_used;
    Buffer parameters, arguments; /* the latter are what a call would pass */
    Buffer statements, results;
} Draft;

Draft draft_make(Function *function, bool only_used);
/* `header` is the syntax's function or helper. Several results may be a struct `name`_result, added as a helper. */
void draft_write(const Draft *draft, Function *function, Buffer *out, const char *header, const char *name);
void draft_free(Draft *draft);
/* All three. */
void function_write_definition(Function *function, Buffer *out, const char *header, const char *name);

#endif
