#include "base/stack.h"

#include "base/memory.h"

/* About twice what any call takes between two checks. */
enum { RESERVE = 128 << 10 };

bool stack_is_low_at(Stack *stack, uintptr_t here) {
    pthread_attr_t attributes;
    if (!stack->top || !pthread_equal(stack->thread, pthread_self())) {
        void *bottom = NULL;
        size_t size = 1;
        if (!pthread_getattr_np(pthread_self(), &attributes)) {
            pthread_attr_getstack(&attributes, &bottom, &size);
            pthread_attr_destroy(&attributes);
        }
        uintptr_t start = (uintptr_t)bottom;
        *stack = (Stack){start, start + size_min(RESERVE, size / 2), start + size, pthread_self()};
    }
    return here >= stack->bottom && here < stack->floor;
}
