/* The primitives in terms of one another, for the targets that lack them or have them only in part. */
#ifndef DEW_EMIT_SUBSTITUTES_H
#define DEW_EMIT_SUBSTITUTES_H

#include "emit/target.h"

typedef struct {
    Op op;
    unsigned sources, results; /* as in a Spelling */
    const char *name;
    /* Written in dew over a, b and c. It may use its own primitive, for the operands that every target gets right. */
    const char *body;
} Substitute;

const Substitute *substitute_find(Op op, Component source, Component result);

#endif
