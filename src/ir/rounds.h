/* How many rounds of loops one element of a kernel takes: all its loops together, nested ones too. */
#ifndef DEW_IR_ROUNDS_H
#define DEW_IR_ROUNDS_H

#include "ir/code.h"

/* Whether the loops' bounds alone keep every element within `limit`. The code has been pruned. */
bool rounds_are_within(const Code *code, const Scalar *uniforms, uint64_t limit);

/* Makes two codes that count rounds, and leave every loop once the count is past `limit`. `counted` has the results of
 * `code`, and `probe` has only the count. The caller frees both, whatever happens. */
bool rounds_count(const Code *code, uint64_t limit, Code *counted, Code *probe, Status *status);

#endif
