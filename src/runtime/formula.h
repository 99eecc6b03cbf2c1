/* A formula is an expression with its variables in order, and the plans that calls of it have needed. A plan
 * serves one list of argument types, so a repeated call checks and lowers nothing. */
#ifndef DEW_RUNTIME_FORMULA_H
#define DEW_RUNTIME_FORMULA_H

#include "base/limits.h"
#include "lang/check/check.h"
#include "lang/check/coverage.h"
#include "runtime/runtime.h"

/* All that decides a plan. */
typedef struct {
    const Binding *bindings; /* one for each variable */
    const Type *outputs;     /* or NULL */
    size_t output_count;
    const Reduction *ops; /* or NULL */
    size_t op_count;
    Outline outline;
    Engine *engine; /* NULL to evaluate */
    Pattern pattern;
} Signature;

/* What runs in place of a kernel whose loops might pass the host's limit. Each owns only its code. */
typedef struct {
    Kernel probe;   /* reduces to the most rounds that an element takes */
    Kernel counted; /* the kernel itself, which stops at the limit even if the host changes the inputs meanwhile */
    Ticket probe_ticket, counted_ticket;
    Fold fold;
} Guarded;

typedef struct {
    Signature signature;
    Code prologue; /* run on the host at each call. Its results are the kernel's uniforms, or the evaluated ones */
    Kernel kernel;
    Ticket ticket;
    Type *types;     /* of the expression's results */
    Scalar *scratch; /* for the prologue's arguments, values and results */
    size_t argument_count;
    Accumulator *totals; /* for a reduction */
    Guarded *guarded;    /* once it has been needed */
    Charge charge;
} Plan;

enum { MOST_PLANS = 8 };

typedef struct {
    Expr *root;
    Table names;
    uint8_t *roles;          /* of each name, once they have been asked for */
    Coverage coverage;       /* likewise */
    Plan *plans[MOST_PLANS]; /* the most recently used first */
} Formula;

void formula_free(Formula *formula);
/* NULL on failure. */
const uint8_t *formula_roles(Formula *formula, Status *status);

/* Valid until the formula is next asked for one. `offered` is as in a Scope. */
Plan *formula_plan(Formula *formula, Library *library, const Signature *signature, const Table *offered,
                   Status *status);

/* Where the components of the bound values go, in order, before the prologue is run. */
static inline Scalar *plan_arguments(Plan *plan) { return plan->scratch; }
/* Gives the prologue's results, or NULL. */
const Scalar *plan_run_prologue(Plan *plan, const Axes *const *shapes, const Context *context, Status *status);
/* NULL on failure. */
Guarded *plan_guard(Plan *plan, uint64_t limit, Status *status);

#endif
