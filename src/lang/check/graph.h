/* The typed graph, which the checker makes from an expression. Every conversion in it is explicit, every
 * call is resolved, and operands come before their users. */
#ifndef DEW_LANG_CHECK_GRAPH_H
#define DEW_LANG_CHECK_GRAPH_H

#include "lang/library.h"

typedef enum {
    NODE_LITERAL,
    NODE_VARIABLE,
    NODE_NAMED,     /* its operand, which a `let` has named */
    NODE_PRIMITIVE, /* on scalars, except that selections and conversions take any structure */
    NODE_CONSTRUCT, /* from all its components */
    NODE_COMPONENT,
    NODE_CALL,
    NODE_POSITION, /* from 1: flat, or along its axis */
    NODE_EXTENT,   /* of the call: in all, or along its axis */
    NODE_LENGTH,   /* the same of a variable */
    NODE_ELEMENT,  /* of a variable: (one flat index, or one for each axis) */
    NODE_PLACE,    /* the same operands, and that element's flat index or 0 */
    /* A loop's nodes stand together. These are as in an Expr, except that each state holds its initial value. */
    NODE_HEAD,  /* (first, last) */
    NODE_STATE, /* (head, initial value) */
    NODE_WHILE,
    NODE_END,
    NODE_FINAL,
} NodeKind;

/* A node's position in its graph. Node 0 is a placeholder, and stands for whatever failed. */
typedef uint32_t NodeId;

typedef struct {
    uint8_t kind, op;
    Type type;
    bool varies;  /* may differ between the elements of one call */
    bool bits;    /* written in hex, so it fits an integer type by its bits */
    uint8_t axis; /* from 1, or 0 */
    uint32_t first, count;
    const Expr *origin; /* borrowed: the expression must outlive the graph */
    union {
        Scalar value;
        uint32_t index; /* of a variable, a component or a state */
        const Instance *instance;
    };
} Node;

typedef struct {
    LIST(Node) nodes;
    LIST(NodeId) operands, results;
    Expr *settled; /* owned: what was checked in the expression's place, if that had calls of `diff` */
} Graph;

/* A built-in at one list of types. Its graph's variables are its parameters. */
struct Instance {
    const Builtin *row;
    size_t count;
    Type parameters[MOST_PARAMETERS];
    bool per_component; /* made by applying the scalar row to each component */
    Expr *body;
    Graph graph;
};

/* Fills in the node's operands and whether it varies. Gives 0 after a failure. */
NodeId graph_add(Graph *graph, Node node, const NodeId *operands, size_t count, Status *status);
/* Drops all but the first `count` nodes. */
void graph_truncate(Graph *graph, uint32_t count);
bool graph_open(Graph *graph, Status *status);
void graph_free(Graph *graph);
void instance_free(Instance *instance);

static inline const NodeId *graph_operands(const Graph *graph, const Node *node) {
    return graph->operands.items + node->first;
}

static inline Type graph_result_type(const Graph *graph, size_t i) {
    return graph->nodes.items[graph->results.items[i]].type;
}

#endif
