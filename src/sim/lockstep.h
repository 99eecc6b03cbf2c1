// Where in its code a waiting thread stands, so that the lanes of a warp can be kept in step.

#ifndef DEW_SIM_LOCKSTEP_H
#define DEW_SIM_LOCKSTEP_H

#include "fiber.h"

#include <stdint.h>

enum { MOST_CALLS = 32 };

// The return addresses on its stack, the innermost first.
struct place {
    unsigned depth;
    uintptr_t calls[MOST_CALLS];
};

// `frame` is the address of the thread's latest stack frame.
void place_read(struct place *place, const struct fiber *fiber, uintptr_t frame);
// Negative if `a` comes first in the text, 0 if they are the same, and else positive.
int place_compare(const struct place *a, const struct place *b);

#endif
