/* Builds expressions as one would write them by hand: with no zero terms, no factors of 1, and no arithmetic on
 * literals. That can change a value, since 0 * x becomes 0 even for an infinite x, so it is only for derivatives. */
#ifndef DEW_LANG_DERIVE_ALGEBRA_H
#define DEW_LANG_DERIVE_ALGEBRA_H

#include "lang/expr.h"

typedef struct {
    Expr *expr; /* NULL for zero */
    Type type;
} Term;

/* A zero is written out in its structure. */
Expr *term_expr(Builder *builder, Term term);
bool term_is_literal(Term term);
/* An integer or a bool, other than a literal. */
static inline bool term_is_whole(Term term) { return !is_float(term.type.component) && !term_is_literal(term); }

/* Each gives NULL for zero. `type` is the result's, and a call has at most MOST_COMPONENTS operands. */
Expr *algebra_number(Builder *builder, double value);
Expr *algebra_call(Builder *builder, const Builtin *row, const Term *operands, size_t count, Type type);
Expr *algebra_swizzle(Builder *builder, const char *letters, Term operand);
Expr *algebra_construct(Builder *builder, const Term *parts, size_t count, Type type);
/* A scalar becomes every component of a vector, or the real part of a complex number. */
Expr *algebra_widen(Builder *builder, Term term, Structure structure);
/* In the order of memory. A scalar serves for every component. */
Term algebra_component(Builder *builder, Term term, unsigned index);

#endif
