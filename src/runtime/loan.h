/* Memory that no pool owns: a host's, or dew's own once a host shares it. It needs no Lua state, and any thread may
 * be the last to let go. */
#ifndef DEW_RUNTIME_LOAN_H
#define DEW_RUNTIME_LOAN_H

#include <stdatomic.h>

#include "device/device.h"

typedef struct {
    atomic_size_t holders;
    Owner owner;
} Loan;

static inline Loan *loan_retain(Loan *loan) {
    (void)loan->holders++;
    return loan;
}

static inline void loan_release(Loan *loan) {
    if (--loan->holders) return;
    if (loan->owner.release) loan->owner.release(loan->owner.argument);
    free(loan);
}

#endif
