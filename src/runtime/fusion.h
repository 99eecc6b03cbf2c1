/* Launches chains of pending arrays as one kernel, alone or within a call that reads them.
 *
 * A fusion is an ordinary call, whose arguments are the arrays and values at the start of the chains. Its formula has
 * no expression. It is found by the chains' structure, and its plans are spliced from a kernel for each step. */
#ifndef DEW_RUNTIME_FUSION_H
#define DEW_RUNTIME_FUSION_H

#include "runtime/pending.h"

/* Of all the steps of a fusion, with the variables of the call that takes them in. */
enum { MOST_FUSED_OPERANDS = 96 };

/* These two fail with no status, having done nothing, if several steps together would pass the host's cap on
 * operations. */

/* Writes a pending array's elements to the memory that its storage has been given. */
bool fusion_compute(Pending *pending, Status *status);
/* As call_launch. No pending argument is indexed or a partial view. `passes` are noted in each step. */
bool fusion_launch(const Call *call, Plan *plan, unsigned passes, bool is_in_place, Collection *collection,
                   Status *status);

/* Makes the kernel and the prologue for the signature of a plan of the fusion's formula. */
bool fusion_make_code(const Fusion *fusion, Plan *plan, Status *status);

/* Frees the formulas of all fusions, and gives whether there were any. */
bool fusions_forget(Runtime *runtime);

#endif
