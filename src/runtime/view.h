/* Views. Each function changes a description of an array into that of a view of it, or fails and leaves it in doubt.
 * None takes a reference. Positions and axes are as users give them. */
#ifndef DEW_RUNTIME_VIEW_H
#define DEW_RUNTIME_VIEW_H

#include "runtime/array.h"

/* What a slice takes of one axis. */
typedef struct {
    enum { PART_ALL, PART_ONE, PART_RANGE } kind;
    int64_t first, last, step; /* from 1, or from the end if negative */
} Part;

bool view_slice(Array *view, const Part *parts, unsigned count, Status *status);
/* Keeps `count` positions of an axis, from `first`. Both count from 0, and must be inside. */
void view_cut(Array *view, unsigned axis, size_t first, size_t count);
/* `order` has each axis once, from 0. */
void view_transpose(Array *view, const unsigned *order);
/* False, with nothing changed, if no view has that shape. It has as many elements. */
bool view_reshape(Array *view, const Axes *axes);

/* Of the components that a swizzle such as "x" or "bgr" picks. */
bool view_swizzle(Array *view, const char *letters, Status *status);
bool view_components(Array *view, Status *status);
bool view_group(Array *view, Type type, Status *status);

/* Whatever their edge modes. */
bool views_are_same(const Array *a, const Array *b);

bool views_overlap_by_address(const Array *a, const Array *b);

/* Whether they may share a byte. A host may lend the same memory twice. */
static inline bool views_overlap(const Array *a, const Array *b) {
    return (a->storage == b->storage || a->storage->lent || b->storage->lent) && views_overlap_by_address(a, b);
}

/* Whether two of its own elements may. */
bool view_repeats(const Array *view);

#endif
