/* What a kernel knows of how an array lies in memory: a class for each stride, but not the stride itself. Those are
 * uniforms, so one kernel serves every slice of a kind. All zeros stand for a packed array. */
#ifndef DEW_BASE_ACCESS_H
#define DEW_BASE_ACCESS_H

#include <stdint.h>

#include "base/limits.h"

typedef enum { STRIDE_ANY, STRIDE_ZERO, STRIDE_UNIT } StrideClass;

enum {
    ACCESS_STRIDED = 1,      /* the elements are not side by side in the order in which they are visited */
    ACCESS_BY_COMPONENT = 2, /* some stride is not a whole number of elements, so offsets count components */
    ACCESS_SPLIT = 4,        /* an element's own components are not side by side */
    ACCESS_FAR = 8,          /* some offset does not fit an i32 */
    ACCESS_FLAT = 16,        /* one stride leads through all the elements in order */
};

typedef struct {
    uint16_t classes; /* two bits for each axis */
    uint8_t flags;
    uint8_t rank; /* of the lattice of an array that a pattern writes to; 0 if that is packed */
} Access;

/* Axes count from 1. */
static inline StrideClass access_class(Access access, unsigned axis) { return access.classes >> 2 * (axis - 1) & 3; }

/* The same of the axes that a launch goes through. They are the call's, reordered and merged. */
typedef struct {
    uint32_t rank;
    uint8_t places[LIMIT_AXES]; /* for each axis of the call whose index is used, which of these it is */
    Access position;            /* of the flat index, as if that were an array */
} Traversal;

#endif
