/* How each of a kernel's values spreads over the lanes that are worked on together. */
#ifndef DEW_DEVICE_CPU_NATIVE_SPREAD_H
#define DEW_DEVICE_CPU_NATIVE_SPREAD_H

#include "ir/code.h"

typedef enum {
    SPREAD_FIXED,  /* the same in every lane, and in every round */
    SPREAD_SAME,   /* the same in every lane */
    SPREAD_RISING, /* an integer, one more in each lane than in the one before */
    SPREAD_ANY,
} Spread;

/* Gives one for each instruction, or NULL. With `in_row`, the elements differ only along the last axis. */
uint8_t *spread_find(const Code *code, bool in_row, Status *status);

#endif
