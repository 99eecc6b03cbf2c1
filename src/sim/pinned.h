// Pinned host memory. A copy from it really is asynchronous on a GPU, so the streams watch over it.

#ifndef DEW_SIM_PINNED_H
#define DEW_SIM_PINNED_H

#include "call.h"

struct pinned {
    struct pinned *next;
    size_t size;
    size_t copies; // that use it, and have not been waited for
    _Alignas(16) unsigned char bytes[];
};

enum status pinned_allocate(size_t size, unsigned flags, void **data);
enum status pinned_free(void *data);
// The allocation that holds this byte, or NULL.
struct pinned *pinned_find(const void *address);
size_t pinned_count(void);

#endif
