/* A kernel's instructions as text, for people. The CPU's engines both start from them. */
#ifndef DEW_IR_LISTING_H
#define DEW_IR_LISTING_H

#include "ir/kernel.h"

void kernel_list(const Kernel *kernel, Buffer *out);

#endif
