/* The helpers of readable source, which are printed from the built-ins' own definitions. Each function here
 * adds to the unit what a call needs, and writes into `form` how that call is spelt. */
#ifndef DEW_EMIT_HELPER_H
#define DEW_EMIT_HELPER_H

#include "emit/unit.h"
#include "lang/check/graph.h"

/* `last` is the node of its last operand. */
void helper_for_primitive(Unit *unit, const Node *node, const Node *last, Buffer *form);
void helper_for_call(Unit *unit, const Instance *instance, Buffer *form);

#endif
