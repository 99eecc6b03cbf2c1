/* Refuses a[(index() - 2) % size() + 1] and its like. A remainder keeps its dividend's sign, so that index does not
 * wrap round, but falls below 1 and is clamped. The first and the last element are tried, and only a read that one of
 * them is seen to make is refused. */
#ifndef DEW_IR_REMAINDER_H
#define DEW_IR_REMAINDER_H

#include "ir/analysis.h"

/* Whether the code has both a remainder of signed integers and an index. */
bool remainders_may_index(const Code *code);

/* With `is_guarded`, the other results are needed only where the last is true. */
bool remainders_check(const Code *code, const Box *box, bool is_guarded, Status *status);
/* For code that knows no shape and no value. */
bool remainders_check_source(const Code *code, Status *status);

#endif
