/* Prepares a typed graph for printing. Untyped constants are computed in 64 bits, which must not show in f32
 * source: each is rewritten in the type that it is used as. */
#ifndef DEW_EMIT_CONSTANTS_H
#define DEW_EMIT_CONSTANTS_H

#include "emit/target.h"
#include "lang/check/check.h"

/* `out` also converts vectors a component at a time, and multiplies out small powers for a target whose own are
 * partial. The caller frees it, whatever happens. */
bool settle_constants(const Graph *graph, const Scope *scope, const Target *target, Graph *out, Status *status);

#endif
