/* Where a derivative came from.
 *
 * e:diff and e:grad write a derivative out at once, for the types that they are given or suppose. What they write may
 * lack some variables, and be wrong for other types. So each result stands under a DERIVED node, whose other operands
 * are the variables of `e`. A call takes its shape and its default types from those too, but need not bind them. And if
 * they turn out to have other structures, the derivative is taken again. */
#ifndef DEW_LANG_DERIVE_ORIGIN_H
#define DEW_LANG_DERIVE_ORIGIN_H

#include "lang/check/check.h"
#include "lang/check/coverage.h"

struct Origin {
    size_t references;
    Expr *source; /* shares no node with any other expression, so it can be listed in the middle of a walk over one */
    Table names;  /* of its variables */
    uint8_t *roles;
    uint8_t widths; /* WIDE_ flags, of its casts */
    Coverage coverage;
    uint32_t by;
    bool is_gradient;

    Variable *variables; /* that the derivative is written for */
    uint8_t structures[LIMIT_RESULTS];

    /* The same for the latest other types. This derivative is as private as the source. */
    Expr *retaken;
    Variable *retaken_variables;
    uint8_t retaken_structures[LIMIT_RESULTS];
    Charge charge;
};

/* The derivative by one of the scope's variables, which are those of `root`, with each result under a DERIVED node. */
Expr *origin_derive(Library *library, Builder *builder, Expr *root, const Scope *scope, uint32_t by, bool gradient);

/* The structure of a DERIVED node whose variables have these types, of which some may be TYPE_UNKNOWN. */
Structure origin_structure(Library *library, const Expr *derived, const Type *types, Status *status);

/* `root` with no DERIVED node: each is the derivative that is right for the scope. */
Expr *origin_resolve(Library *library, Builder *builder, Expr *root, const Scope *scope);

void origin_release(Origin *origin);
/* For expr.c, which has released its expressions. */
void origin_free(Origin *origin);

#endif
