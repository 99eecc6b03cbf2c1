/* Writes out each round of the short loops whose bounds are constants. The indices of a filter's taps then follow from
 * the coordinates alone, and its weights are the same for every element. */
#ifndef DEW_IR_UNROLL_H
#define DEW_IR_UNROLL_H

#include "ir/code.h"

/* `code` has been pruned, and so is the result. */
bool code_unroll(Code *code, Status *status);

#endif
