/* A call that has only indexed arrays takes their shape. This finds the expressions for which that must be a slip,
 * since clamped indices would hide it. */
#ifndef DEW_LANG_CHECK_COVERAGE_H
#define DEW_LANG_CHECK_COVERAGE_H

#include "base/axes.h"
#include "lang/expr.h"

/* Each set has a bit for each of the call's axes, from 1, and bit 0 for its flat position. */
typedef struct {
    bool known;
    uint16_t used;                    /* that something depends on */
    uint16_t indices[1 + LIMIT_AXES]; /* that stand alone as a flat index, and as an index along each axis */
} Coverage;

bool coverage_find(Expr *root, Coverage *coverage, Status *status);
/* `axes` are those of the call, and of every array that it indexes. */
bool coverage_check(const Coverage *coverage, const Axes *axes, Status *status);

#endif
