/* Derivatives in reverse mode. The *adjoint* of a part of an expression is the derivative of some later scalar by that
 * part. Given those of the results, which are the *seeds*, these write those of the variables, as ordinary expressions
 * that compute again whatever they need. A built-in's share comes from its rule for forward mode. */
#ifndef DEW_LANG_DERIVE_ADJOINT_H
#define DEW_LANG_DERIVE_ADJOINT_H

#include "lang/check/check.h"

typedef struct {
    Library *library;
    Builder *builder;
    Expr *root;
    const Scope *scope;
    Expr *const *seeds; /* for each result, in its structure; NULL for zero */
} Primal;

/* Sets the adjoint of each variable that is wanted, due to where it stands bare; NULL for zero. Both lists have an
 * entry for each of the scope's variables. */
bool adjoint_of_values(const Primal *primal, const bool *wanted, Expr **adjoints);

/* How to compute an element's code for one of its neighbours instead. */
typedef struct {
    unsigned rank; /* of the call */
    const Table *names;
    Expr *const *tables; /* for each of the variables that vary, one to index in its place: it has the call's rank */
} Neighbours;

/* An indexed array whose adjoint is wanted. */
typedef struct {
    uint32_t variable;
    /* Variables for arrays with its edge mode, and with its components as last axes: after its own, and after one. */
    Expr *bins, *flat_bins;
    const Neighbours *neighbours; /* NULL unless it has the call's shape */
} Indexed;

/* The adjoint due to the reads of an array; NULL for zero. Where they make a stencil, it is that of the array's element
 * at the position. Otherwise it is a token, and a scatter of that deposits the whole adjoint into the bins. */
Expr *adjoint_of_reads(const Primal *primal, const Indexed *indexed, bool *is_stencil);

#endif
