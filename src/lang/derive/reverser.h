/* What the parts of the reverse pass share. adjoint.c goes back through the nodes, adjoint_loop.c through a loop's
 * rounds, and adjoint_read.c turns reads of an array into deposits. After a failure they go on harmlessly. */
#ifndef DEW_LANG_DERIVE_REVERSER_H
#define DEW_LANG_DERIVE_REVERSER_H

#include "lang/derive/adjoint.h"
#include "lang/derive/algebra.h"

typedef struct {
    Type type;
    bool is_active;  /* it depends on what is wanted, with a derivative that may be other than zero */
    uint8_t role;    /* for adjoint_loop.c */
    uint32_t seen;   /* likewise */
    Expr *value;     /* itself; or inside a loop, its latest copy */
    Expr **adjoint;  /* of each component so far, with NULL for zero */
    const Expr *end; /* of a loop's head */
} Trace;

typedef struct {
    Library *library;
    Builder *builder;
    const Scope *scope;
    const bool *wanted;     /* or NULL */
    const Indexed *indexed; /* or NULL */
    Parts parts;
    Trace *traces;
    Expr **adjoints;
    unsigned deepest, depth; /* of the expression's loops, and of those that are being gone through */
    Expr *token;             /* of the latest deposit */
    bool has_deposits;
    ExprList reads; /* that stand outside every loop, and have an adjoint */
} Reverser;

static inline Trace *trace_of(const Reverser *reverser, const Expr *expr) { return &reverser->traces[expr->index]; }

/* Whether an operand's derivative is part of that of its user, or of a state of its user's loop. */
bool reverser_passes(const Reverser *reverser, const Expr *user, uint32_t operand);
bool reverser_has_adjoint(const Reverser *reverser, const Expr *expr);
/* Hands on the adjoints of the nodes from `first` up to `end`, starting with the last. */
void reverser_pull(Reverser *reverser, uint32_t first, uint32_t end);

/* A node's adjoint as one term, which may be added to or take the place of one. A scalar takes its share of a vector
 * or a complex number that it has become. */
Term reverser_adjoint(const Reverser *reverser, const Expr *expr);
void reverser_add(const Reverser *reverser, const Expr *expr, Term adjoint);
void reverser_set(const Reverser *reverser, const Expr *expr, Expr *adjoint);

/* Hands on the adjoints that its states have from their final values. */
void reverse_loop(Reverser *reverser, const Expr *end);

bool is_wanted_read(const Reverser *reverser, const Expr *expr);
Expr *first_token(const Reverser *reverser);
void deposit_read(Reverser *reverser, const Expr *read);

#endif
