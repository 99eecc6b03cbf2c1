/* Lowering: turns a typed graph into scalar instructions, expanding vectors and built-ins' bodies. */
#ifndef DEW_IR_LOWER_H
#define DEW_IR_LOWER_H

#include "ir/code.h"
#include "lang/check/check.h"

/* The instructions that give each node's components. */
typedef struct {
    LIST(uint32_t) starts; /* for each node, where its components begin in `refs` */
    LIST(Ref) refs;
} Lowered;

static inline const Ref *lowered_refs(const Lowered *lowered, NodeId id) {
    return lowered->refs.items + lowered->starts.items[id];
}

/* Arrays and the components of values are each numbered in the order of their variables. One that stands bare and is
 * indexed too counts twice. The caller frees `lowered`, whatever happens. */
bool lower_graph(Writer *writer, const Graph *graph, const Scope *scope, Lowered *lowered);
void lowered_free(Lowered *lowered);
/* Makes the code's results all the components of the graph's, in order. */
void lowered_set_results(const Lowered *lowered, const Graph *graph, Code *code, Status *status);

/* Checks and lowers an expression, and sets the results of the writer's code. `types`, with room for LIMIT_RESULTS,
 * gets their types. */
bool lower_expr(Library *library, Expr *root, const Scope *scope, Writer *writer, Type *types);

#endif
