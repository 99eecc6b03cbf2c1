/* The reverse of a stencil is a stencil. Where an array has the call's shape, and every read of it is a fixed distance
 * from the position, each element can find the neighbours that have read it, and compute their shares itself. That is
 * a map, and so needs no bins and no atomics. */
#ifndef DEW_LANG_DERIVE_STENCIL_H
#define DEW_LANG_DERIVE_STENCIL_H

#include "lang/derive/adjoint.h"

typedef struct {
    const Expr *read;
    Expr *adjoint;
    int64_t offsets[LIMIT_AXES]; /* which stencil_transpose finds */
} Tap;

typedef struct {
    Tap *taps;
    size_t count;
    Type type; /* of the array */
    Edge edge;
} Stencil;

/* The adjoint of the element at the position. NULL if the reads are no stencil, or that would be too long. It lists the
 * taps' adjoints. */
Expr *stencil_transpose(Builder *builder, const Stencil *stencil, const Neighbours *neighbours);

#endif
