/* Decides which operators wait, and which pending arrays are computed rather than taken into another kernel. */
#include "runtime/pending.h"

#include "ir/passes.h"
#include "runtime/fusion.h"

enum {
    /* These bound a chain, and so a compiler's time, the registers of its kernel and the arrays that it holds. */
    MOST_OPERANDS = 48,
    MOST_COST = 256,
    /* Up to this cost, computing an element again is no worse than loading it. */
    TRIVIAL_COST = 4,
    /* Up to this cost, computing an array a second time is no worse than storing it and loading it twice. */
    MODERATE_COST = 32,
    /* So few stay in the cache, and take less time to store than a chain takes to gather. */
    FEW_ELEMENTS = 1024,
    /* A longer kernel gains little from a load less, and would be compiled again for each chain. */
    MOST_TAKER_INSTRUCTIONS = 1000,
    /* How many times its own size a chain may keep alive. */
    MOST_KEPT_SHARE = 2,
};

static size_t record_bytes(size_t count) { return sizeof(Pending) + count * sizeof(Operand); }

void pending_drop(Pending *pending) {
    pending->storage->pending = NULL;
    pending->storage->queue->runtime->library.budget.used -= record_bytes(pending->count);
    ring_leave(&pending->link);
    for (unsigned i = 0; i < pending->count; i++)
        if (pending->operands[i].is_array) reader_remove(&pending->operands[i]);
    expr_release(pending->root);
    free(pending);
}

/* Computing, and taking in */

/* What a launch would do with the chains that it takes in. */
typedef struct {
    size_t elements;
    unsigned passes; /* over each of them */
    unsigned shared; /* earlier passes that were for the sake of the array now being computed, and so do not count */
} Use;

static bool is_worth_keeping(const Pending *pending, Use use) {
    unsigned cost = pending->weight.cost;
    unsigned most_passes = cost > MODERATE_COST || pending->axes.count <= FEW_ELEMENTS ? 1 : 2;
    if (pending->axes.count < use.elements && cost > TRIVIAL_COST) return true;
    return pending->passes + use.passes > use.shared + most_passes;
}

static bool shorten_operands(const Pending *pending, Use use, Status *status);

/* Computes the last steps of a chain that are worth keeping. */
static bool shorten(const Pending *pending, Use use, Status *status) {
    if (!pending) return true;
    if (is_worth_keeping(pending, use)) return storage_compute(pending->storage, status);
    return shorten_operands(pending, use, status);
}

static bool shorten_operands(const Pending *pending, Use use, Status *status) {
    for (unsigned i = 0; i < pending->count; i++)
        if (!shorten(operand_pending(&pending->operands[i]), use, status)) return false;
    return true;
}

static bool compute_operands(const Pending *pending, Status *status) {
    for (unsigned i = 0; i < pending->count; i++)
        if (pending->operands[i].is_array && !array_compute(&pending->operands[i].array, status)) return false;
    return true;
}

static bool try_computing(Pending *pending, Status *status) {
    Storage *storage = pending->storage;
    if (!storage_allocate(storage, status)) return false;
    if (fusion_compute(pending, status)) return true;
    storage_deallocate(storage);
    return false;
}

bool storage_compute(Storage *storage, Status *status) {
    Pending *pending = storage->pending;
    Use use = {.elements = pending->axes.count, .passes = 1, .shared = pending->passes};
    if (!shorten_operands(pending, use, status)) return false;
    while (!try_computing(pending, status))
        if (!status_ok(status) || !compute_operands(pending, status)) return false;
    pending_drop(pending);
    return true;
}

/* The record of an array that is pending, and is no partial view of its storage; or NULL. */
static Pending *whole_pending(const Array *array) {
    Pending *pending = array->storage->pending;
    if (!pending || !array->is_packed) return NULL;
    return type_equal(array->type, pending->type) && axes_equal(&array->axes, &pending->axes) ? pending : NULL;
}

static bool weight_is_within(Weight weight, Weight most) {
    return weight.operands <= most.operands && weight.cost <= most.cost;
}

static Weight weight_sum(Weight a, Weight b) {
    return (Weight){.operands = a.operands + b.operands, .cost = a.cost + b.cost};
}

/* Adds to `weight` that of the call's pending arguments, and computes those that are indexed, partial or too heavy. */
static bool admit_arguments(const Call *call, Weight *weight, Weight most, Status *status) {
    for (size_t i = 0; i < call_variable_count(call); i++) {
        const Array *array = call->arguments[i].array;
        if (!array || !array->storage->pending) continue;
        const Pending *pending = call->formula->roles[i] & ROLE_TABLE ? NULL : whole_pending(array);
        if (pending && weight_is_within(weight_sum(*weight, pending->weight), most))
            *weight = weight_sum(*weight, pending->weight);
        else if (!storage_compute(array->storage, status))
            return false;
    }
    return true;
}

static bool compute_arguments(const Call *call, Status *status) {
    for (size_t i = 0; i < call_variable_count(call); i++)
        if (call->arguments[i].array && !array_compute(call->arguments[i].array, status)) return false;
    return true;
}

/* Gives whether any argument is still pending. */
static bool choose_arguments(const Call *call, Use use, Status *status) {
    size_t count = call_variable_count(call);
    Weight weight = {.operands = (unsigned)count};
    if (!admit_arguments(call, &weight, (Weight){.operands = MOST_FUSED_OPERANDS, .cost = 2 * MOST_COST}, status))
        return false;
    for (size_t i = 0; i < count; i++)
        if (call->arguments[i].array && !shorten(call->arguments[i].array->storage->pending, use, status)) return false;
    for (size_t i = 0; i < count; i++)
        if (call->arguments[i].array && call->arguments[i].array->storage->pending) return true;
    return false;
}

bool pending_launch(const Call *call, Plan *plan, bool is_in_place, Collection *collection, Status *status) {
    bool goes_twice = call->pattern == PATTERN_SCAN || call->pattern == PATTERN_FILTER;
    Use use = {.elements = call->axes.count, .passes = goes_twice ? 2 : 1};
    bool fuses = use.elements && plan->guards.size <= MOST_TAKER_INSTRUCTIONS && choose_arguments(call, use, status);
    if (fuses && fusion_launch(call, plan, use.passes, is_in_place, collection, status)) return true;
    if (!status_ok(status) || !compute_arguments(call, status)) return false;
    return call_launch(call, plan, is_in_place, collection, status);
}

/* Operators */

/* A loop has no cost that could be known, and the rest depend on the shape of their own call. */
bool pending_can_wait_for(const Expr *expr) {
    if (expr->kind != EXPR_CALL) return expr->kind != EXPR_HEAD && expr->kind != EXPR_DERIVED;
    Form form = expr->builtin->form;
    if (builtin_takes_array(expr->builtin) || form == FORM_DERIVATIVE) return false;
    return form != FORM_SIZE && form != FORM_INDEX && form != FORM_RANDOM;
}

/* A compiler might work out a function of a constant more exactly than it would that of a loaded number. */
static bool stores_only_what_varies(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->code.results.count; i++) {
        Op op = kernel->code.instructions.items[kernel_result(kernel, i)->operands[1]].op;
        if (op == OP_CONSTANT || op == OP_UNIFORM) return false;
    }
    return true;
}

static unsigned cost_of(const Code *code) {
    unsigned cost = 0;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        Op op = code->instructions.items[i].op;
        if (op_class(op) != OPS_MEMORY) cost += op_traits[op].cost;
    }
    return cost;
}

static bool judge_step(Expr *root, Plan *plan, Status *status) {
    ExprList list = {0};
    bool listed = expr_list(root, &list, status), may_wait = stores_only_what_varies(&plan->kernel);
    for (uint32_t i = 0; listed && i < list.count; i++) may_wait &= pending_can_wait_for(list.items[i]);
    free(list.items);
    unsigned cost = cost_of(&plan->kernel.code);
    plan->step = (StepTraits){.is_known = listed,
                              .may_wait = may_wait && cost <= MOST_COST,
                              .may_fail = code_has(&plan->prologue, OP_FIT) || code_has(&plan->prologue, OP_FIT_BITS),
                              .cost = cost};
    return listed;
}

/* An array that the device could not hold is refused by the attempt to make it. */
static bool may_wait(const Call *call, const Plan *plan) {
    const Queue *queue = call->queue;
    if (!plan->step.may_wait || !call->axes.count || call_variable_count(call) > MOST_OPERANDS) return false;
    for (size_t i = 0; i < call_variable_count(call); i++)
        if (call->arguments[i].array && call->arguments[i].array->storage->exposed) return false;
    return call->axes.count <= room_under(queue->device->memory, queue->pool.taken_bytes) / type_size(plan->types[0]);
}

static bool map_at_once(Call *call, Plan *plan, Array *result, Status *status) {
    if (!array_create(result, call->queue, plan->types[0], &call->axes, status)) return false;
    call->outputs[0] = result;
    call->output_count = 1;
    if (!call_map(call, plan, status)) array_free(result);
    call->output_count = 0;
    return status_ok(status);
}

static void record_operands(Pending *pending, const Call *call) {
    for (unsigned i = 0; i < pending->count; i++) {
        const Argument *argument = &call->arguments[i];
        Operand *operand = &pending->operands[i];
        operand->reader = pending;
        operand->is_array = argument->array;
        if (argument->array)
            reader_add(operand, argument->array);
        else
            operand->value = argument->value;
        if (operand_pending(operand)) ring_leave(&operand_pending(operand)->link);
    }
}

static bool record(const Call *call, Weight weight, const Array *result, Status *status) {
    Runtime *runtime = call->runtime;
    size_t count = call_variable_count(call);
    Pending *pending = malloc(record_bytes(count)); /* calloc would cost a tenth of a small operator */
    if (!pending) return status_no_memory(status);
    if (!call->formula->serial) call->formula->serial = ++runtime->serials;
    pending->storage = result->storage;
    pending->root = expr_retain(call->formula->root);
    pending->formula = call->formula->serial;
    pending->type = result->type;
    pending->axes = result->axes;
    pending->weight = weight;
    pending->passes = 0;
    pending->count = (unsigned)count;
    record_operands(pending, call);
    ring_append(&runtime->unread, &pending->link);
    runtime->library.budget.used += record_bytes(count);
    result->storage->pending = pending;
    return true;
}

bool pending_apply(Call *call, Array *result, Status *status) {
    Plan *plan = call_prepare(call, status);
    if (!plan || (!plan->step.is_known && !judge_step(call->formula->root, plan, status))) return false;
    if (!may_wait(call, plan)) return map_at_once(call, plan, result, status);

    Weight weight = {.operands = (unsigned)call_variable_count(call), .cost = plan->step.cost};
    if (plan->step.may_fail && !call_rehearse(call, plan, status)) return false;
    if (!guards_check_size(&plan->guards, call->queue, status)) return false;
    if (!admit_arguments(call, &weight, (Weight){.operands = MOST_OPERANDS, .cost = MOST_COST}, status)) return false;
    if (!array_promise(result, call->queue, plan->types[0], &call->axes, status)) return false;
    if (!record(call, weight, result, status)) array_free(result);
    return status_ok(status);
}

/* Memory */

static bool is_held_by_readers_alone(const Storage *storage) { return storage->references == storage->reader_count; }

static size_t bytes_kept_alive(const Pending *pending) {
    size_t bytes = 0;
    for (unsigned i = 0; i < pending->count; i++) {
        const Storage *storage = pending->operands[i].is_array ? pending->operands[i].array.storage : NULL;
        if (storage && is_held_by_readers_alone(storage))
            bytes += storage->pending ? bytes_kept_alive(storage->pending) : storage->bytes;
    }
    return bytes;
}

/* Under a limit every step counts, and computing takes nothing more. */
static bool should_release(const Storage *storage, bool is_short) {
    if (!storage->pending || is_held_by_readers_alone(storage)) return false;
    if (is_short && storage->queue->runtime->memory_limit) return true;
    return bytes_kept_alive(storage->pending) > (is_short ? 0 : MOST_KEPT_SHARE * storage->bytes);
}

bool pending_release_memory(Runtime *runtime, bool is_short, Status *status) {
    bool any = false;
    for (Storage *storage = runtime->storages; storage && status_ok(status); storage = storage->next)
        if (should_release(storage, is_short)) any |= storage_compute(storage, status);
    if (is_short) any |= fusions_forget(runtime);
    return any;
}
