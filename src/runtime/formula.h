/* A formula is an expression with its variables in order, and the plans that calls of it have needed. A plan
 * serves one list of argument types, so a repeated call checks and lowers nothing. */
#ifndef DEW_RUNTIME_FORMULA_H
#define DEW_RUNTIME_FORMULA_H

#include "base/limits.h"
#include "lang/check/check.h"
#include "lang/check/coverage.h"
#include "runtime/guard.h"

/* All that decides a plan. */
typedef struct {
    const Variable *variables; /* one for each variable */
    const Type *outputs;       /* or NULL */
    const Access *accesses;    /* of the outputs */
    size_t output_count;
    const Reduction *ops; /* or NULL */
    size_t op_count;
    Outline outline;
    Traversal traversal;
    Queue *queue; /* NULL to evaluate */
    Pattern pattern;
    unsigned variant;
} Signature;

/* How a plan serves as a step of a pending array. It is judged when that is first asked. */
typedef struct {
    bool is_known, may_wait;
    bool may_fail; /* its prologue converts a number that might not fit */
    unsigned cost;
} StepTraits;

typedef struct {
    Signature signature;
    Code prologue; /* run on the host at each call. Its results are the kernel's uniforms, or the evaluated ones */
    Kernel kernel;
    Guards guards;
    bool is_plain;   /* it serves any packed arrays of one shape, whatever that is */
    Type *types;     /* of the expression's results */
    Scalar *scratch; /* for the prologue's arguments, values and results */
    size_t argument_count;
    Accumulator *totals; /* for a reduction */
    Charge charge;
    StepTraits step;
    uint64_t serial; /* 0 until a fusion needs to tell it from every other plan, past or future */
} Plan;

typedef struct Fusion Fusion;

enum { MOST_PLANS = 8 };

struct Formula {
    Expr *root;
    Table names;
    uint8_t *roles;          /* of each name, once they have been asked for */
    Coverage coverage;       /* likewise */
    Plan *plans[MOST_PLANS]; /* the most recently used first */
    uint64_t serial;         /* as a plan's */
    const Fusion *fusion;    /* which makes the plans of a formula with no root, while that is being called */
};

void formula_free(Formula *formula);
/* Both give NULL on failure. */
const uint8_t *formula_roles(Formula *formula, Status *status);
const Coverage *formula_coverage(Formula *formula, Status *status);

/* Valid until the formula is next asked for one. `offered` is as in a Scope. */
Plan *formula_plan(Formula *formula, Library *library, const Signature *signature, const Table *offered,
                   Status *status);

/* Where code goes as it is made. The caller frees it, whatever happens. */
typedef struct {
    Kernel *kernel;
    Code *prologue;
    Type *types; /* of the expression's results */
} Made;

/* What a plan would hold. Of the formula it needs only the root and the names. */
bool formula_make_code(const Formula *formula, Library *library, const Signature *signature, const Table *offered,
                       Made made, Status *status);

/* Sets the WIDE_ flags of each result's default types. */
bool formula_find_defaults(const Formula *formula, const Signature *signature, uint8_t *widths, Status *status);

/* Where the components of the bound values go, in order, before the prologue is run. */
static inline Scalar *plan_arguments(Plan *plan) { return plan->scratch; }
/* Gives the prologue's results, with room for one more; or NULL. It sets the uniforms of `facts`. */
Scalar *plan_run_prologue(Plan *plan, Facts *facts, Status *status);

#endif
