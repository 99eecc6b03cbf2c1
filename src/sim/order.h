// Which of a launch's accesses to memory a GPU would keep in order: those of one thread, and those that a barrier, or a
// fence and an atomic, stand between. Threads are numbered within their block, and one block runs at a time.

#ifndef DEW_SIM_ORDER_H
#define DEW_SIM_ORDER_H

#include "abi.h"

#include <stdbool.h>
#include <stdint.h>

// When an access was made, and by whom. No time is 0.
struct moment {
    uint32_t time, thread;
};

void order_start(unsigned warp_size);
void order_finish(void);
// Whether it has run out of time or memory, and can no longer answer.
bool order_is_lost(void);

// What the scheduler does. A warp's barrier is passed by some `lanes` of the warp that starts at thread `first`.
void order_start_block(unsigned threads);
void order_switch(unsigned thread);
void order_pass_barrier(void);
void order_pass_warp_barrier(unsigned first, unsigned long long lanes);

// What the running thread does. An atomic write releases what it has fenced, and reading one acquires that.
void order_fence(enum dew_sim_scope scope);
bool order_has_unreleased(bool beyond_block);
void order_release(void);
void order_acquire(struct moment write);

// These compare with the running thread, now.
struct moment order_now(void);
bool order_is_in_block(struct moment moment);
bool order_is_in_warp(struct moment moment);
bool order_is_before(struct moment moment);

#endif
