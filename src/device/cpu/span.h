/* What an engine is given to run: neighbouring elements, whose streams each lie packed. */
#ifndef DEW_DEVICE_CPU_SPAN_H
#define DEW_DEVICE_CPU_SPAN_H

#include "device/cpu/tile/bins.h"
#include "ir/kernel.h"

typedef struct {
    char *const *addresses; /* for each array: of a stream, the span's first element; of any other, the offset 0 */
    size_t position;        /* of the first element */
    size_t count;
    bool is_in_place; /* as in a Launch */
    const Bins *bins; /* if the kernel deposits, and so must do each element just once; or NULL */
} Span;

/* The bytes that an offset of 1 stands for. */
static inline size_t offset_unit(KernelArray array) { return array.scale * component_size(array.type.component); }

#endif
