// Where in its code a waiting thread stands, so that the lanes of a warp can be kept in step.

#ifndef DEW_SIM_LOCKSTEP_H
#define DEW_SIM_LOCKSTEP_H

#include "abi.h"
#include "fiber.h"

#include <stdint.h>

// The return addresses on its stack, the innermost first.
struct place {
    unsigned depth;
    uintptr_t calls[DEW_SIM_MOST_CALLS];
};

void place_read(struct place *place, const struct fiber *fiber, const struct dew_sim_request *request);
// Negative if `a` comes first in the text, 0 if they are the same, and else positive.
int place_compare(const struct place *a, const struct place *b);

#endif
