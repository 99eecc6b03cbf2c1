/* One call of a formula: an evaluation, a map or a reduction.
 *
 * A call holds its arrays by their addresses, and looks at them only inside these functions. So one that was
 * freed while the arguments were being gathered is seen to be freed. */
#ifndef DEW_RUNTIME_CALL_H
#define DEW_RUNTIME_CALL_H

#include "runtime/array.h"
#include "runtime/formula.h"

typedef struct {
    bool given;
    const Array *array; /* or NULL for a value */
    Value value;
} Argument;

typedef struct {
    Runtime *runtime;
    Formula *formula;
    Argument *arguments; /* one for each variable */
    Binding *bindings;   /* room for as many */
    const Table *offered;
    const Array *outputs[LIMIT_RESULTS];
    size_t output_count;
    Reduction ops[LIMIT_RESULTS];
    size_t op_count;
    bool has_shape; /* the user gave one, or it has been settled */
    Axes axes;
    Engine *engine; /* that the user named, or NULL */
} Call;

/* A call with no outputs, ops or options. */
void call_begin(Call *call, Runtime *runtime, Formula *formula);

/* Gives the plan, whose types are the results', and their components; or NULL. */
const Plan *call_evaluate(Call *call, const Scalar **components, Status *status);

/* Settles the call's engine and count, and gives its plan. */
Plan *call_prepare(Call *call, Status *status);

/* `plan` is fresh from call_prepare. A map needs its outputs, which may have been added since. */
bool call_map(Call *call, Plan *plan, Status *status);
/* Leaves an accumulator for each fold in the plan's totals. */
bool call_reduce(Call *call, Plan *plan, Status *status);

#endif
