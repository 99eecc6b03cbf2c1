/* Slips: habits from Lua, C and NumPy that would mean something else here. Each is refused with what to write. */
#ifndef DEW_LANG_CHECK_SLIPS_H
#define DEW_LANG_CHECK_SLIPS_H

#include "lang/check/checker.h"

/* Fails the checker's status if the call, whose operands have been checked, is a slip. */
void slips_check(Checker *checker, const Expr *call, const NodeId *operands);

/* What to write in place of a function that the language lacks, or NULL. */
const char *slip_for_function(const char *name);

/* Whether `^` with this exponent is a power, whatever the types. */
bool slip_is_plain_exponent(const Expr *exponent);

#endif
