/* The derivative of one call of a built-in, given those of its operands: by its row's rule, or through its body. */
#ifndef DEW_LANG_DERIVE_TANGENT_H
#define DEW_LANG_DERIVE_TANGENT_H

#include "lang/derive/algebra.h"
#include "lang/library.h"

/* A value and its derivative, which have one structure. NULL is zero. */
typedef struct {
    Expr *value, *tangent;
    Type type;
} Dual;

static inline Term dual_value(Dual dual) { return (Term){dual.value, dual.type}; }
static inline Term dual_tangent(Dual dual) { return (Term){dual.tangent, type_of(dual.type.structure, F32)}; }

/* Whether a call that gives `type` can have a derivative due to this operand. */
bool tangent_passes(const Builtin *row, size_t operand, Type type);

Expr *tangent_of_call(Library *library, Builder *builder, const Builtin *row, const Dual *operands, size_t count,
                      Term result);

void rule_free(Rule *rule);

#endif
