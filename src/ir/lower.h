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

/* Inputs, tables and the components of values are each numbered in the order of their bindings. The caller frees
 * `lowered`, whatever happens. */
bool lower_graph(Writer *writer, const Graph *graph, const Scope *scope, Lowered *lowered);
void lowered_free(Lowered *lowered);

/* Checks and lowers an expression. The code's results are all the components of its results, in order;
 * `types`, with room for LIMIT_RESULTS, gets their types. The caller frees the code, whatever happens. */
bool lower_expr(Library *library, Expr *root, const Scope *scope, Code *code, Type *types, Status *status);

#endif
