/* One call of a formula: an evaluation, a map, a reduction, or a collection into arrays.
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
    Pattern pattern;
    bool has_axis;
    int64_t axis; /* as the user gave it */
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

/* How many arrays a call with a pattern gives. */
size_t call_sink_count(const Call *call);
/* Prepares and runs such a call. It makes each of `results`: a new array, a view of what it has written to an output,
 * or one with no storage where the op has no value for no elements. */
bool call_collect(Call *call, Array *results, Status *status);

/* For collect.c. */
bool call_launch(const Call *call, Plan *plan, const Array *const *outputs, Collection *collection, Status *status);
bool call_outputs_are_apart(const Call *call, Status *status);
/* Whether the output must be written elsewhere first. `in_step` says that each element is written after its own inputs
 * are read. */
bool call_needs_detour(const Call *call, const Array *output, bool in_step);

#endif
