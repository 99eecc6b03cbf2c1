/* The shape of an array or of a call: the length of each axis. */
#ifndef DEW_BASE_AXES_H
#define DEW_BASE_AXES_H

#include "base/limits.h"
#include "base/status.h"

typedef struct {
    size_t count; /* of the elements: the product of the lengths */
    unsigned rank;
    size_t at[LIMIT_AXES];
} Axes;

static inline Axes axes_flat(size_t count) { return (Axes){count, 1, {count}}; }
/* The length of an axis from 1, or for 0 the count. */
static inline size_t axes_extent(const Axes *axes, unsigned axis) { return axis ? axes->at[axis - 1] : axes->count; }

static inline bool axes_equal(const Axes *a, const Axes *b) {
    if (a->rank != b->rank) return false;
    for (unsigned i = 0; i < a->rank; i++)
        if (a->at[i] != b->at[i]) return false;
    return true;
}

/* What an index outside its axis reads. */
typedef enum { EDGE_CLAMP, EDGE_WRAP, EDGE_MIRROR, EDGE_ZERO, EDGE_ERROR } Edge;

/* Sets the count from the lengths, unless it would be past what any array can hold. */
bool axes_settle(Axes *axes, Status *status);
/* Widens `axes` to what it and `other` broadcast to, as in NumPy. False, with nothing changed, if they do not. */
bool axes_broadcast(Axes *axes, const Axes *other);

typedef struct {
    char text[2 + LIMIT_AXES * 22];
} AxesText;

/* Such as "{2, 3}". */
AxesText axes_text(const Axes *axes);

#endif
