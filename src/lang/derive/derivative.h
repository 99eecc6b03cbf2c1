/* Derivatives of whole expressions, in forward mode: each part gets its own beside it, and a loop gets further states.
 *
 * Writing one out needs the structure of every part. Until those are known it stands as a call of `diff`, whose second
 * operand is a named node inside its first. The checker has such calls written out. */
#ifndef DEW_LANG_DERIVE_DERIVATIVE_H
#define DEW_LANG_DERIVE_DERIVATIVE_H

#include "lang/check/check.h"

/* By one of the scope's variables, or the gradient of each result by it. Fills in the structure of each result. */
Expr *derivative_build(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t variable,
                       bool gradient, uint8_t *structures);

/* As origin_derive, by a scalar, in a scope that only supposes the other variables to be scalars. If the expression
 * gives cause to doubt that, the derivative is deferred. */
Expr *derivative_suppose(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t by);

/* Each result as a call of `diff`, by a variable or by a value that `let` has named. */
Expr *derivative_defer(Builder *builder, Expr *root, Expr *by);

/* `root` with every call of `diff` written out, and no DERIVED node. */
Expr *derivative_settle(Library *library, Builder *builder, Expr *root, const Scope *scope);

#endif
