/* Splits a grid into an interior and a rim. In the interior every index that follows a coordinate is inside its axis,
 * so its code needs no clamp, wrap or test, and neighbours' elements are plain loads. */
#ifndef DEW_IR_INTERIOR_H
#define DEW_IR_INTERIOR_H

#include "ir/analysis.h"

/* An index that the interior takes to be inside its axis. */
typedef struct {
    Ref index, length;
    uint32_t along;
} Assumption;

/* It starts zeroed. */
typedef struct {
    LIST(Assumption) assumptions;
    Code code; /* empty if nothing is assumed */
} Interior;

/* `code` has been pruned. The caller frees the interior, whatever happens. */
bool interior_make(const Code *code, Interior *interior, Status *status);
void interior_free(Interior *interior);

/* Narrows a box to where the assumptions hold, which may leave an interval empty. `intervals` has room for one for each
 * instruction of `code`, from which the interior was made. */
void interior_narrow(const Interior *interior, const Code *code, Box *box, Interval *intervals);

#endif
