/* Where a derivative may meet zero times infinity, or zero over zero. It is judged from the form of the factors alone,
 * so that the derivatives of polynomials and the like stay as one would write them. */
#ifndef DEW_LANG_DERIVE_STEEPNESS_H
#define DEW_LANG_DERIVE_STEEPNESS_H

#include "lang/expr.h"

/* Whether a call may be infinite, though the variables are of ordinary size. Its operands must have been judged. */
bool call_is_steep(const Expr *call);

bool product_needs_guard(const Expr *a, const Expr *b);
bool quotient_needs_guard(const Expr *dividend, const Expr *divisor);

#endif
