/* One call of a formula: an evaluation, a map, a reduction, or a collection into arrays.
 *
 * A call holds its arrays by their addresses, and looks at them only inside these functions. So one that was
 * freed while the arguments were being gathered is seen to be freed. */
#ifndef DEW_RUNTIME_CALL_H
#define DEW_RUNTIME_CALL_H

#include "runtime/formula.h"
#include "runtime/iteration.h"

typedef struct {
    bool given;
    const Array *array; /* or NULL for a value */
    Value value;
} Argument;

typedef struct {
    Runtime *runtime;
    Formula *formula;
    Argument *arguments; /* one for each variable */
    Variable *variables; /* room for as many */
    const Table *offered;
    const Array *outputs[LIMIT_RESULTS];
    size_t output_count;
    Reduction ops[LIMIT_RESULTS];
    size_t op_count;
    bool has_shape; /* the user gave one, or it has been settled */
    Axes axes;
    Queue *queue; /* that the user named, or NULL */
    Pattern pattern;
    bool keeps_axes, is_exclusive;
    bool has_axes;
    unsigned axis_count;
    int64_t axes_given[LIMIT_AXES]; /* to fold or scan along */
    unsigned folded;                /* a bit for each of those, from 0, once the shape is settled */
    Iteration iteration;
} Call;

/* A call with no outputs, ops or options. */
void call_begin(Call *call, Runtime *runtime, Formula *formula);

/* Gives the plan, whose types are the results', and their components; or NULL. */
const Plan *call_evaluate(Call *call, const Scalar **components, Status *status);

/* Settles the call's queue and count, and gives its plan. */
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

/* The rest is for the files behind those. Arrays are numbered with the variables first, and then the outputs. */

static inline size_t call_variable_count(const Call *call) { return call->formula->names.entries.count; }

typedef struct {
    char text[48];
} Title;

/* What a message calls an array, or for SIZE_MAX the option `shape`. */
Title call_title(const Call *call, size_t array);

Plan *call_prepare_evaluation(Call *call, Status *status);

/* launch.c. A map's outputs are the call's, and have been claimed. `is_in_place` is as in a Launch. */
bool call_launch(const Call *call, Plan *plan, bool is_in_place, Collection *collection, Status *status);
/* Runs only the prologue, of a call that has no output, to find the values that do not fit. */
bool call_rehearse(const Call *call, Plan *plan, Status *status);

/* outputs.c */

/* Fails if two outputs, or two elements of one, overlap. */
bool call_check_outputs(const Call *call, Status *status);

typedef enum {
    OVERLAP_NONE,
    OVERLAP_IN_STEP, /* each element overlaps only what is read for it */
    OVERLAP_ANY,     /* it must be written elsewhere first */
} Overlap;

Overlap call_overlap(const Call *call, const Plan *plan, const Array *output);

#endif
