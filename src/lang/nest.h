/* Finds the loop that each node of a graph belongs in, and an order in which the loops nest.
 *
 * A loop is a head, the nodes that depend on it, and an end. Each node goes in the innermost loop that it depends on,
 * so whatever a loop does not change stands before it. Expressions, typed graphs and the IR are all put in order by
 * this: pair every head with its end, give each node's operands in the nodes' own order, and then arrange. */
#ifndef DEW_LANG_NEST_H
#define DEW_LANG_NEST_H

#include "base/memory.h"

#define NO_LOOP UINT32_MAX

typedef struct {
    uint32_t loop;             /* the head of the loop that it is in; a head and an end are in their own */
    uint32_t position;         /* in the new order */
    uint32_t end, outer, size; /* of a head */
} Nested;

typedef struct {
    Nested *nodes;
    uint32_t count;
    Status *status;
} Nest;

/* The caller frees `nodes`, whatever happens. */
bool nest_open(Nest *nest, uint32_t count, Status *status);
void nest_pair(Nest *nest, uint32_t head, uint32_t end);
void nest_use(Nest *nest, uint32_t user, uint32_t operand);
bool nest_arrange(Nest *nest);

/* The loop in which a node's value is to be had: for an end, the one around its own. */
uint32_t nest_home(const Nest *nest, uint32_t node);

#endif
