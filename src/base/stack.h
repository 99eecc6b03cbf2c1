/* Whether the calling thread's stack is nearly used up. A host may call dew on a small one, and both a text and a
 * script's callbacks can recurse. */
#ifndef DEW_BASE_STACK_H
#define DEW_BASE_STACK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* What is known of the stack of the thread that asked last. It starts zeroed. */
typedef struct {
    uintptr_t bottom, floor, top; /* the reserve lies between the first two */
    pthread_t thread;
} Stack;

bool stack_is_low_at(Stack *stack, uintptr_t here);

/* False on a stack that the host has made itself, such as a fiber's, since its size cannot be known. */
static inline bool stack_is_low(Stack *stack) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here - stack->floor >= stack->top - stack->floor && stack_is_low_at(stack, here);
}

#endif
