#include "runtime/fusion.h"

#include <stdio.h>
#include <string.h>

#include "ir/splice.h"
#include "runtime/view.h"

/* The formulas are all forgotten when they come to this many. Their compiled kernels stay. */
enum { MOST_FORMULAS = 256 };

/* Where an operand comes from: a variable of the fusion, or from FIRST_STEP on the result of a step. */
typedef uint8_t Supply;
enum { FIRST_STEP = MOST_FUSED_OPERANDS, MOST_STEPS = MOST_FUSED_OPERANDS + 1 };

struct Fusion {
    Call call;
    const Call *taker; /* the call that takes the chains in; or NULL, and then the last step is the result */
    const Plan *taker_plan;
    /* The taker's come first, in their own places, so that its messages name them rightly. */
    Argument arguments[MOST_FUSED_OPERANDS];
    Variable variables[MOST_FUSED_OPERANDS];
    size_t taker_count, count;
    Pending *steps[MOST_STEPS]; /* each after those that it reads */
    size_t step_count;
    /* For each step, and then for the taker: a serial number, and the supply of each operand. */
    uint8_t structure[(MOST_STEPS + 1) * sizeof(uint64_t) + MOST_FUSED_OPERANDS];
    size_t structure_size;
};

/* Gathering */

static void add_to_structure(Fusion *fusion, uint64_t serial, const Supply *supplies, size_t count) {
    uint8_t *end = fusion->structure + fusion->structure_size;
    memcpy(end, &serial, sizeof serial);
    memcpy(end + sizeof serial, supplies, count);
    fusion->structure_size += sizeof serial + count;
}

/* An array that several steps read is loaded once. Equal values stay apart, so that new ones compile nothing. */
static Supply add_variable(Fusion *fusion, const Operand *operand) {
    for (size_t i = fusion->taker_count; operand->is_array && i < fusion->count; i++)
        if (fusion->arguments[i].array && views_are_same(fusion->arguments[i].array, &operand->array)) return (Supply)i;
    Argument *argument = &fusion->arguments[fusion->count];
    argument->given = true;
    argument->array = operand->is_array ? &operand->array : NULL;
    if (!operand->is_array) argument->value = operand->value;
    return (Supply)fusion->count++;
}

static Supply add_step(Fusion *fusion, Pending *pending) {
    for (size_t i = 0; i < fusion->step_count; i++)
        if (fusion->steps[i] == pending) return (Supply)(FIRST_STEP + i);
    Supply supplies[MOST_FUSED_OPERANDS];
    for (unsigned i = 0; i < pending->count; i++) {
        const Operand *operand = &pending->operands[i];
        Pending *earlier = operand_pending(operand);
        supplies[i] = earlier ? add_step(fusion, earlier) : add_variable(fusion, operand);
    }
    add_to_structure(fusion, pending->formula, supplies, pending->count);
    fusion->steps[fusion->step_count] = pending;
    return (Supply)(FIRST_STEP + fusion->step_count++);
}

/* A value that nothing uses keeps the place of a pending argument. */
static void add_taker(Fusion *fusion) {
    static const Argument placeholder = {.given = true, .value.type = {SCALAR, BOOL, true}};
    Supply supplies[MOST_FUSED_OPERANDS];
    for (size_t i = 0; i < fusion->taker_count; i++) {
        const Argument *argument = &fusion->taker->arguments[i];
        Pending *pending = argument->array ? argument->array->storage->pending : NULL;
        fusion->arguments[i] = pending ? placeholder : *argument;
        supplies[i] = pending ? add_step(fusion, pending) : (Supply)i;
    }
    add_to_structure(fusion, fusion->taker_plan->serial, supplies, fusion->taker_count);
}

/* Clearing all of it would cost as much as a small launch. */
static void fusion_begin(Fusion *fusion, const Call *taker, const Plan *taker_plan) {
    fusion->taker = taker;
    fusion->taker_plan = taker_plan;
    fusion->taker_count = taker ? call_variable_count(taker) : 0;
    fusion->count = fusion->taker_count;
    fusion->step_count = 0;
    fusion->structure_size = 0;
}

/* Formulas */

bool fusions_forget(Runtime *runtime) {
    bool any = runtime->fusions.count;
    for (uint32_t i = 0; i < runtime->fusions.count; i++) formula_free(&runtime->fusions.items[i]);
    free(runtime->fusions.items);
    runtime->fusions = (__typeof__(runtime->fusions)){0};
    table_free(&runtime->structures);
    return any;
}

/* The names 1, 2 and so on, which no user's variable can have. */
static bool add_numbered_names(Table *names, size_t count, Status *status) {
    while (names->entries.count < count && status_ok(status)) {
        char name[16];
        table_add(names, name, (size_t)snprintf(name, sizeof name, "%u", names->entries.count + 1), status);
    }
    return status_ok(status);
}

/* With no expression to find them from, its roles and its coverage are known from the start. */
static bool fill_formula(const Fusion *fusion, Formula *formula, Status *status) {
    const Formula *own = fusion->taker ? fusion->taker->formula : NULL;
    formula->coverage = own ? own->coverage : (Coverage){.known = true};
    formula->roles = NEW(uint8_t, fusion->count, status);
    if (!formula->roles) return false;
    memset(formula->roles, ROLE_VALUE, fusion->count);
    for (uint32_t i = 0; own && i < fusion->taker_count; i++) {
        formula->roles[i] = own->roles[i];
        table_add(&formula->names, table_key(&own->names, i), own->names.entries.items[i].size, status);
    }
    return add_numbered_names(&formula->names, fusion->count, status);
}

static Formula *add_formula(Runtime *runtime, const Fusion *fusion, Status *status) {
    Formula formula = {0};
    if (fill_formula(fusion, &formula, status) && LIST_RESERVE(runtime->fusions, 1, status))
        table_add(&runtime->structures, fusion->structure, fusion->structure_size, status);
    if (!status_ok(status)) {
        formula_free(&formula);
        return NULL;
    }
    runtime->fusions.items[runtime->fusions.count] = formula;
    return &runtime->fusions.items[runtime->fusions.count++];
}

/* A fusion's plan is never refused under a host's cap, so the others make way once that is passed. */
static Formula *find_formula(Runtime *runtime, const Fusion *fusion, Status *status) {
    const Budget *budget = &runtime->library.budget;
    if (!room_under(budget->limit, budget->used)) fusions_forget(runtime);
    uint32_t number = table_find(&runtime->structures, fusion->structure, fusion->structure_size);
    if (number != NOT_FOUND) return &runtime->fusions.items[number];
    if (runtime->fusions.count == MOST_FORMULAS) fusions_forget(runtime);
    return add_formula(runtime, fusion, status);
}

/* Plans */

typedef struct {
    const Fusion *fusion;
    const Signature *whole;
    Library *library;
    Splicer splicer;
    const uint8_t *next; /* in the structure */
    /* For each variable of the whole, and after the last: where its arrays start, and where its uniforms do. */
    uint32_t first_array[MOST_FUSED_OPERANDS + 1], first_argument[MOST_FUSED_OPERANDS + 1];
    Ref values[MOST_STEPS][MOST_COMPONENTS];
    /* Of the kernel that is being made. */
    Variable variables[MOST_FUSED_OPERANDS];
    Feed feeds[2 * MOST_FUSED_OPERANDS];
    uint32_t arguments[MOST_FUSED_OPERANDS * MOST_COMPONENTS];
} Assembly;

static void number_variables(Assembly *assembly) {
    for (size_t i = 0; i < assembly->fusion->count; i++) {
        const Variable *variable = &assembly->whole->variables[i];
        unsigned components = variable_is_array(variable) ? 0 : structure_count(variable->type.structure);
        assembly->first_array[i + 1] = assembly->first_array[i] + variable_array_count(variable);
        assembly->first_argument[i + 1] = assembly->first_argument[i] + components;
    }
}

/* Binds the next kernel's variables. It sees an earlier step as a packed array of the whole call's shape. */
static void bind_supplies(Assembly *assembly, size_t count) {
    const Supply *supplies = assembly->next + sizeof(uint64_t);
    Feed *feed = assembly->feeds;
    uint32_t *argument = assembly->arguments;
    for (size_t i = 0; i < count; i++) {
        Supply supply = supplies[i];
        if (supply >= FIRST_STEP) {
            Type type = assembly->fusion->steps[supply - FIRST_STEP]->type;
            assembly->variables[i] = (Variable){.kind = VARIABLE_ARRAY, .type = type};
            *feed++ = (Feed){.values = assembly->values[supply - FIRST_STEP]};
            continue;
        }
        assembly->variables[i] = assembly->whole->variables[supply];
        for (uint32_t at = assembly->first_array[supply]; at < assembly->first_array[supply + 1]; at++)
            *feed++ = (Feed){.input = at};
        for (uint32_t at = assembly->first_argument[supply]; at < assembly->first_argument[supply + 1]; at++)
            *argument++ = at;
    }
    assembly->next = supplies + count;
}

static Splice splice_of(const Assembly *assembly, Plan *plan) {
    return (Splice){.kernel = &plan->kernel,
                    .prologue = &plan->prologue,
                    .feeds = assembly->feeds,
                    .arguments = assembly->arguments};
}

/* Makes the kernel of the next step or of the taker, as if it were called alone, in the traversal of the whole. */
static bool make_part(Assembly *assembly, const Formula *formula, Signature signature, Plan *plan, Status *status) {
    bind_supplies(assembly, formula->names.entries.count);
    signature.variables = assembly->variables;
    Type types[LIMIT_RESULTS];
    Made made = {.kernel = &plan->kernel, .prologue = &plan->prologue, .types = types};
    return formula_make_code(formula, assembly->library, &signature, NULL, made, status);
}

static bool make_step(Assembly *assembly, const Pending *pending, Plan *plan, Status *status) {
    const Signature *whole = assembly->whole;
    Signature signature = {.outline = whole->outline, .traversal = whole->traversal, .queue = whole->queue};
    Formula formula = {.root = pending->root};
    if (add_numbered_names(&formula.names, pending->count, status))
        make_part(assembly, &formula, signature, plan, status);
    table_free(&formula.names);
    return status_ok(status);
}

static bool splice_earlier_step(Assembly *assembly, size_t step, Status *status) {
    Plan part = {0};
    if (make_step(assembly, assembly->fusion->steps[step], &part, status))
        splice_step(&assembly->splicer, splice_of(assembly, &part), assembly->values[step]);
    kernel_free(&part.kernel);
    code_free(&part.prologue);
    return status_ok(status);
}

static bool folds_floats(const Kernel *kernel) {
    bool any = false;
    for (uint32_t i = 0; i < kernel->folds.count; i++) any |= is_float(kernel->folds.items[i].component);
    for (uint32_t i = 0; kernel->pattern != PATTERN_FILTER && i < kernel->sinks.count; i++)
        any |= is_float(kernel->sinks.items[i].fold.component);
    return any;
}

static bool assemble(Assembly *assembly, Plan *plan, Status *status) {
    const Fusion *fusion = assembly->fusion;
    size_t earlier = fusion->taker ? fusion->step_count : fusion->step_count - 1;
    for (size_t i = 0; i < earlier; i++)
        if (!splice_earlier_step(assembly, i, status)) return false;
    bool made = fusion->taker ? make_part(assembly, fusion->taker->formula, *assembly->whole, plan, status)
                              : make_step(assembly, fusion->steps[earlier], plan, status);
    if (!made) return false;
    /* The taker's plan is part of the structure, so this plan is not found once that has gone. */
    if (fusion->taker && folds_floats(&plan->kernel)) plan->kernel.folds_like = &fusion->taker_plan->kernel;
    return splice_last(&assembly->splicer, splice_of(assembly, plan));
}

bool fusion_make_code(const Fusion *fusion, Plan *plan, Status *status) {
    Assembly *assembly = NEW(Assembly, 1, status);
    if (!assembly) return false;
    assembly->fusion = fusion;
    assembly->whole = &plan->signature;
    assembly->library = &fusion->call.runtime->library;
    assembly->next = fusion->structure;
    number_variables(assembly);
    if (splicer_open(&assembly->splicer, assembly->first_array[fusion->count], status))
        assemble(assembly, plan, status);
    splicer_close(&assembly->splicer);
    free(assembly);
    return status_ok(status);
}

/* Launching */

/* The call has all but its formula and its arguments. */
static Plan *prepare(Fusion *fusion, Status *status) {
    Call *call = &fusion->call;
    call->arguments = fusion->arguments;
    call->variables = fusion->variables;
    call->formula = find_formula(call->runtime, fusion, status);
    if (!call->formula) return NULL;
    call->formula->fusion = fusion;
    Plan *plan = call_prepare(call, status);
    call->formula->fusion = NULL;

    uint64_t most = call->runtime->context.limits.operations;
    bool is_divisible = fusion->taker || fusion->step_count > 1;
    return plan && most && plan->guards.size > most && is_divisible ? NULL : plan;
}

static void note_passes(const Fusion *fusion, unsigned passes) {
    for (size_t i = 0; i < fusion->step_count; i++) {
        fusion->steps[i]->passes += passes;
        ring_leave(&fusion->steps[i]->link);
    }
}

bool fusion_compute(Pending *pending, Status *status) {
    Queue *queue = pending->storage->queue;
    Fusion fusion;
    fusion_begin(&fusion, NULL, NULL);
    add_step(&fusion, pending);
    Call *call = &fusion.call;
    call_begin(call, queue->runtime, NULL);
    call->queue = queue;
    call->has_shape = true;
    call->axes = pending->axes;
    Plan *plan = prepare(&fusion, status);
    if (!plan) return false;

    Array output = array_over(pending->storage, pending->type, &pending->axes);
    call->outputs[call->output_count++] = &output;
    if (!call_launch(call, plan, false, NULL, status)) return false;
    note_passes(&fusion, 1);
    return true;
}

bool fusion_launch(const Call *call, Plan *plan, unsigned passes, bool is_in_place, Collection *collection,
                   Status *status) {
    if (!plan->serial) plan->serial = ++call->runtime->serials;
    Fusion fusion;
    fusion_begin(&fusion, call, plan);
    add_taker(&fusion);
    fusion.call = *call;
    /* Outputs that were made after the plan have no say in the types. */
    fusion.call.output_count = plan->signature.output_count;
    Plan *fused = prepare(&fusion, status);
    if (!fused) return false;

    fusion.call.output_count = call->output_count;
    if (!call_launch(&fusion.call, fused, is_in_place, collection, status)) return false;
    memcpy(plan->totals, fused->totals, plan->kernel.folds.count * sizeof *plan->totals);
    note_passes(&fusion, passes);
    return true;
}
