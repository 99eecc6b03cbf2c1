/* Whether the calling thread's stack is nearly used up. A host may call dew on a small one, and both a text and a
 * script's callbacks can recurse. */
#ifndef DEW_BASE_STACK_H
#define DEW_BASE_STACK_H

#include <stdbool.h>

/* False on a stack that the host has made itself, such as a fiber's, since its size cannot be known. */
bool stack_is_low(void);

#define STACK_TOO_SMALL "stack overflow (this thread's stack is too small)"

#endif
