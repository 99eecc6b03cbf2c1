/* The checker: gives an expression its types. */
#ifndef DEW_LANG_CHECK_H
#define DEW_LANG_CHECK_H

#include "lang/graph.h"

typedef enum {
    BINDING_NONE,
    BINDING_VALUE, /* the same for every element */
    BINDING_ARRAY,
} BindingKind;

typedef struct {
    uint8_t kind;
    Type type; /* an untyped one is I64, F64 or BOOL */
} Binding;

typedef struct {
    const Table *names;
    const Binding *bindings; /* one for each name */
    const Table *offered;    /* other names that the user gave, for guessing at a misspelt one; or NULL */
    const char *unbound;     /* what is said of a variable with no binding, such as "has no value" */
    const Type *outputs;     /* what each result must be converted to, or NULL */
    size_t output_count;
    bool evaluating; /* with only untyped variables, the default types are 64-bit and results stay untyped */
} Scope;

bool scope_is_untyped(const Scope *scope);

/* Fails at the first variable that is not among the parameters. */
bool check_parameters_cover(Expr *root, const Table *parameters, Status *status);

/* The caller frees the graph, whatever happens. */
bool check_expr(Library *library, Expr *root, const Scope *scope, Graph *graph, Status *status);

#endif
