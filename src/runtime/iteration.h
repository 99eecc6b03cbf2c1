/* The order in which a launch visits a call's elements, and how each array lies along it.
 *
 * A call's axes are put in an order, and neighbours are merged where every array's strides allow, so packed arrays of
 * any shape make one axis. An array that is broadcast has a stride of zero. */
#ifndef DEW_RUNTIME_ITERATION_H
#define DEW_RUNTIME_ITERATION_H

#include "base/access.h"
#include "runtime/array.h"

typedef struct {
    Axes axes;
    uint8_t inner[LIMIT_AXES]; /* for each, the innermost axis of the call in it, from 0: it has that one's strides */
    Traversal traversal;
} Iteration;

/* What decides one. */
typedef struct {
    const Axes *axes;
    unsigned order[LIMIT_AXES];
    unsigned indices; /* a bit for each `index(d)` that is used, with bit 0 for the flat one */
    unsigned breaks;  /* a bit for each place in the order that cannot merge with the one before */
} Survey;

/* With the axes in their own order. */
Survey survey_of(const Axes *axes, unsigned indices);
/* These change the order, and come before any array is added. The first makes an array's densest axis the last. The
 * second brings a set of axes together, in the place of the last of them. */
void survey_follow(Survey *survey, const Array *array);
void survey_bring_together(Survey *survey, unsigned axes);
void survey_add(Survey *survey, const Array *array);

void iteration_make(Iteration *iteration, const Survey *survey);
/* Along an axis from 1: in bytes for an array, and in elements for the flat index. */
ptrdiff_t iteration_stride(const Iteration *iteration, const Axes *call, const Array *array, unsigned axis);
ptrdiff_t iteration_index_stride(const Iteration *iteration, const Axes *call, unsigned axis);

/* If an array is denser along some other axis than along the last, how many elements a step along that passes; or 0. */
size_t iteration_pitch(const Iteration *iteration, const Axes *call, const Array *array);

/* How a kernel sees an array that stands bare or is written, and one that is indexed. */
Access access_along(const Iteration *iteration, const Axes *call, const Array *array);
Access access_by_index(const Array *array);
/* The one stride of an array that is ACCESS_FLAT. */
ptrdiff_t array_flat_stride(const Array *array);

#endif
