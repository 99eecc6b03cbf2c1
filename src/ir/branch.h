/* Turns each choice that has a costly arm into a branch, which a device skips where no lane takes it. No other pass
 * knows of branches, so this one comes last. */
#ifndef DEW_IR_BRANCH_H
#define DEW_IR_BRANCH_H

#include "ir/kernel.h"

/* `branched` borrows all but its code from `kernel`, which has been pruned. The caller frees that code, whatever
 * happens. */
bool kernel_branch(const Kernel *kernel, Kernel *branched, Status *status);

#endif
