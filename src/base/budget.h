/* A host's cap on memory, and how much of it is taken. Whatever a script can pile up out of sight of Lua's allocator
 * is charged to it. */
#ifndef DEW_BASE_BUDGET_H
#define DEW_BASE_BUDGET_H

#include "base/memory.h"
#include "base/status.h"

typedef struct {
    size_t limit; /* or 0 */
    size_t used;
} Budget;

/* What is left under a limit, of which 0 is none. */
static inline size_t room_under(size_t limit, size_t used) {
    if (!limit) return SIZE_MAX;
    return limit - size_min(used, limit);
}

static inline bool budget_check(const Budget *budget, size_t more, Status *status) {
    return !budget->limit || budget->used + more <= budget->limit ||
           status_fail_as(status, STATUS_NO_MEMORY,
                          "not enough memory: arrays and expressions would hold %zu bytes, and the host allows %zu",
                          budget->used + more, budget->limit);
}

/* What one object has taken. It starts zeroed. */
typedef struct {
    Budget *budget;
    size_t bytes;
} Charge;

static inline void charge_add(Charge *charge, Budget *budget, size_t bytes) {
    *charge = (Charge){budget, charge->bytes + bytes};
    budget->used += bytes;
}

static inline void charge_refund(Charge *charge) {
    if (charge->budget) charge->budget->used -= charge->bytes;
    *charge = (Charge){0};
}

#endif
