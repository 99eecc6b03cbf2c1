/* A kernel's instructions as text, for people. The CPU's engines both start from them. */
#ifndef DEW_IR_LISTING_H
#define DEW_IR_LISTING_H

#include "ir/kernel.h"

typedef struct {
    char text[16];
} ArrayName;

/* Such as in0, table0 or out0: each kind is numbered by itself. */
ArrayName kernel_array_name(const Kernel *kernel, uint32_t number);

void kernel_list(const Kernel *kernel, Buffer *out);

#endif
