/* Source text for users: an expression or a function. Each fills in the unit's code and helpers,
 * and `types`, which has room for LIMIT_RESULTS. A function's parameters are the scope's names. */
#ifndef DEW_EMIT_EMIT_H
#define DEW_EMIT_EMIT_H

#include "emit/unit.h"
#include "lang/check/check.h"

bool emit_expression(Unit *unit, Library *library, Expr *root, const Scope *scope, Type *types);
bool emit_function(Unit *unit, Library *library, Expr *root, const Scope *scope, const char *name, Type *types);

#endif
