/* The thread's floating-point mode: its rounding, its flushing of denormals, and the exceptions that trap. */
#ifndef DEW_BASE_FLOAT_MODE_H
#define DEW_BASE_FLOAT_MODE_H

#include <stdbool.h>
#include <stdint.h>

/* Cheap enough to ask in every call, which fegetenv is not. Where it cannot tell, it says no. */
static inline bool float_mode_is_default(void) {
#if defined(__x86_64__)
    enum { RAISED_FLAGS = 0x3f, ALL_MASKED = 0x1f80 };
    return (__builtin_ia32_stmxcsr() & ~(uint32_t)RAISED_FLAGS) == ALL_MASKED;
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return !control;
#else
    return false;
#endif
}

#endif
