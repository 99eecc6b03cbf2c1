/* The functions that one Lua state knows: those its user has defined, and the built-ins' bodies and derivatives,
 * each checked once for each list of types that it is called with. */
#ifndef DEW_LANG_LIBRARY_H
#define DEW_LANG_LIBRARY_H

#include "lang/expr.h"

typedef struct {
    Table parameters;
    bool draws_once; /* it has a random number without `k`, which could not stand in a loop */
    Expr *body;      /* uses every parameter, if only as EXPR_UNUSED */
    Charge charge;
} Definition;

typedef struct Instance Instance;
typedef struct Rule Rule;

/* A library starts zeroed. */
typedef struct {
    Table names;
    LIST(Definition) definitions;
    Table signatures;
    LIST(Instance *) instances;
    Table rule_keys;
    LIST(Rule *) rules;
    unsigned open_loops; /* whose conditions or bodies are being built */
    Budget budget;
} Library;

void library_free(Library *library);

/* Takes over `parameters`, whatever happens. They cover the body's variables. */
bool library_define(Library *library, const char *name, Table *parameters, Expr *body, Status *status);

/* A call of a built-in, or the expansion of a defined function. An unknown name fails with a guess.
 * A built-in's own body has no library, and may call the hidden rows. */
Expr *library_call(const Library *library, Builder *builder, const char *name, size_t size, Expr *const *arguments,
                   size_t count);

#endif
