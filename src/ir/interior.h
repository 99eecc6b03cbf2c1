/* Splits the positions of a launch into an interior and a rim. In the interior every index that follows the position or
 * a loop's counter is inside its axis, so its code needs no clamp, wrap or test, and neighbours' elements are plain
 * loads. */
#ifndef DEW_IR_INTERIOR_H
#define DEW_IR_INTERIOR_H

#include "ir/analysis.h"

/* An index that the interior takes to be inside its axis. */
typedef struct {
    Ref index, length;
    bool has_position; /* added to a part that is the same for every element */
} Assumption;

typedef LIST(Assumption) Assumptions;

/* `code` has been pruned, and its first `settled` uniforms are the same throughout a launch. The other two start
 * zeroed, and the caller frees them, whatever happens. There is no interior's code if nothing is assumed. */
bool interior_make(const Code *code, uint32_t settled, Assumptions *assumptions, Code *interior, Status *status);

/* The positions at which the assumptions hold, which may be none. `intervals` has room for one for each instruction of
 * `code`, from which they were made. */
Interval interior_find(const Assumptions *assumptions, const Code *code, const Scalar *uniforms, Interval *intervals);

#endif
