/* Allocation that reports to a Status, and growable lists. All of it is released with free(). */
#ifndef DEW_BASE_MEMORY_H
#define DEW_BASE_MEMORY_H

#include <stdint.h>
#include <stdlib.h>

#include "base/status.h"

/* Zeroed room for `count` items, or NULL with the status set. A count of 0 is no failure. */
void *memory_new(size_t count, size_t size, Status *status);
void *memory_copy(const void *bytes, size_t size, Status *status);
#define NEW(Type, count, status) ((Type *)memory_new(count, sizeof(Type), status))

/* A list starts zeroed, and is released with free(list.items). */
#define LIST(Type) \
    struct { \
        Type *items; \
        uint32_t count, capacity; \
    }

/* Both are false, with the status set, if there is no room. */
#define LIST_RESERVE(list, extra, status) \
    ((size_t)(list).count + (extra) <= (list).capacity || \
     memory_grow(&(list).items, &(list).capacity, (size_t)(list).count + (extra), sizeof(__typeof__(*(list).items)), \
                 status))
#define LIST_PUSH(list, item, status) (LIST_RESERVE(list, 1, status) && ((list).items[(list).count++] = (item), true))
/* Gives an empty list the items of another. */
#define LIST_COPY(list, other, status) \
    (!(other).count || ((list).items = memory_copy((other).items, (other).count * sizeof *(other).items, status), \
                        (list).count = (list).capacity = (list).items ? (other).count : 0))

bool memory_grow(void *items_address, uint32_t *capacity, size_t needed, size_t size, Status *status);

static inline size_t size_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t size_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t size_divide_up(size_t size, size_t unit) { return (size + unit - 1) / unit; }
static inline size_t size_round_up(size_t size, size_t unit) { return size_divide_up(size, unit) * unit; }

#endif
