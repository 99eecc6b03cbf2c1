/* Rebuilding an expression with some of its nodes replaced. */
#ifndef DEW_LANG_REWRITE_H
#define DEW_LANG_REWRITE_H

#include "lang/expr.h"

/* Gives what replaces a node, whose operands have become these; or NULL to keep it. It must not list an expression that
 * shares a node with the one being rewritten. */
typedef Expr *Rewriter(const void *context, Builder *builder, Expr *expr, Expr *const *operands);

/* `list` is the latest that holds its nodes. Gives what the last of them has become. */
Expr *build_rewrite(Builder *builder, const ExprList *list, Rewriter *rewriter, const void *context);

/* `root` with each variable that is in `names` replaced by the value of the same number. */
Expr *build_substitution(Builder *builder, Expr *root, const Table *names, Expr *const *values);
/* The same, sharing no node with `root`. */
Expr *build_instance(Builder *builder, Expr *root, const Table *names, Expr *const *values);

/* `root` with each derivative as it is written. The caller releases it. NULL on failure. */
Expr *expr_as_written(Expr *root, Status *status);

#endif
