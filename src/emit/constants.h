/* Prepares a typed graph for printing. Untyped constants are computed in 64 bits, which must not show in f32
 * source: each is rewritten in the type that it is used as. */
#ifndef DEW_EMIT_CONSTANTS_H
#define DEW_EMIT_CONSTANTS_H

#include "lang/check.h"

/* `out` also converts vectors a component at a time. The caller frees it, whatever happens. */
bool settle_constants(const Graph *graph, const Scope *scope, Graph *out, Status *status);

#endif
