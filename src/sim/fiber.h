// Fibers: functions with stacks of their own, which can stop halfway and be resumed. One runs at a time.

#ifndef DEW_SIM_FIBER_H
#define DEW_SIM_FIBER_H

#include <stdbool.h>
#include <stddef.h>

struct fiber;

struct stack {
    const char *start;
    size_t size;
};

// A fiber that will call body(arguments) when first resumed, or NULL if the host has no room for one.
struct fiber *fiber_new(void (*body)(void **), void **arguments);
// Runs it until it yields or returns. True means that it returned, and is gone.
bool fiber_resume(struct fiber *fiber);
void fiber_yield(void);
struct stack fiber_stack(const struct fiber *fiber);
// Drops a fiber that has not returned.
void fiber_discard(struct fiber *fiber);

#endif
