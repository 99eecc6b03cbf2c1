/* From a call and its plan to a launch: runs the prologue on the call's values, lengths and strides, and gathers the
 * addresses of its arrays. */
#include <inttypes.h>

#include "runtime/pending.h"

/* A call, with the array behind each of its kernel's. */
typedef struct {
    const Call *call;
    const Kernel *kernel;
    const Array *arrays[MOST_KERNEL_ARRAYS];
    uint32_t variables[LIMIT_INPUTS]; /* of those that are indexed */
    bool has_pending;
} Operands;

static ptrdiff_t stride_in_bytes(const Call *call, const Array *array, bool is_indexed, uint32_t axis) {
    if (axis == AXIS_OF_PARTS) return array->strides.part;
    if (axis == AXIS_OF_COLUMNS) return array->strides.column;
    if (!is_indexed) return iteration_stride(&call->iteration, &call->axes, array, axis);
    return axis ? array->strides.at[axis - 1] : array_flat_stride(array);
}

static int64_t measure(const void *argument, const Instruction *leaf) {
    const Operands *operands = argument;
    const Call *call = operands->call;
    if (leaf->slot == OF_CALL) return (int64_t)axes_extent(&call->axes, leaf->part);
    if (leaf->slot == OF_TRAVERSAL && leaf->op == OP_EXTENT)
        return (int64_t)axes_extent(&call->iteration.axes, leaf->part);
    if (leaf->slot == OF_TRAVERSAL) return iteration_index_stride(&call->iteration, &call->axes, leaf->part);

    const Array *array = operands->arrays[leaf->slot - OF_FIRST_ARRAY];
    if (leaf->op == OP_EXTENT) return (int64_t)axes_extent(&array->axes, leaf->part);
    KernelArray seen = operands->kernel->arrays.items[leaf->slot - OF_FIRST_ARRAY];
    ptrdiff_t unit = seen.scale * (ptrdiff_t)component_size(seen.type.component);
    return stride_in_bytes(call, array, seen.is_indexed, leaf->part) / unit;
}

/* An evaluation is the one element of a call of any rank. */
static int64_t measure_one(const void *argument, const Instruction *leaf) {
    (void)argument;
    (void)leaf;
    return 1;
}

static Scalar *run_prologue(const Call *call, Plan *plan, const Operands *operands, Status *status) {
    const Context *context = &call->runtime->context;
    Scalar *next = plan_arguments(plan);
    for (size_t i = 0, count = call_variable_count(call); i < count; i++) {
        const Argument *argument = &call->arguments[i];
        if (argument->array) continue;
        unsigned width = structure_count(plan->signature.variables[i].type.structure);
        for (unsigned part = 0; part < width; part++)
            *next++ = argument->given ? argument->value.at[part] : (Scalar){0};
    }
    Facts facts = {.measure = operands ? measure : measure_one,
                   .call = operands,
                   .poll = &context->poll,
                   .most_rounds = context->limits.rounds};
    return plan_run_prologue(plan, &facts, status);
}

const Plan *call_evaluate(Call *call, const Scalar **components, Status *status) {
    Plan *plan = call_prepare_evaluation(call, status);
    return plan && (*components = run_prologue(call, plan, NULL, status)) ? plan : NULL;
}

/* Every read lands on an element, so an indexed array needs one. */
static bool check_indexed(const Operands *operands, uint32_t number, Status *status) {
    const Code *code = &operands->kernel->code;
    if (operands->arrays[number]->axes.count || !operands->call->axes.count) return true;
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == OP_LOAD && code->instructions.items[i].slot == number)
            return status_fail(status, "%s is indexed, but has no elements",
                               call_title(operands->call, operands->variables[number]).text);
    return true;
}

static inline __attribute__((always_inline)) bool find_inputs(Operands *operands, const Plan *plan, void **addresses,
                                                              Status *status) {
    const Argument *arguments = operands->call->arguments;
    size_t count = call_variable_count(operands->call);
    operands->has_pending = false;
    for (uint32_t i = 0, number = 0; i < count; i++) {
        const Array *array = arguments[i].array;
        const Variable *variable = &plan->signature.variables[i];
        if (!array) continue;
        if (array->storage->pending) operands->has_pending = true;
        for (unsigned uses = variable_array_count(variable); uses--; number++) {
            operands->arrays[number] = array;
            addresses[number] = array_memory(array);
        }
        if (!variable->indexed) continue;
        operands->variables[number - 1] = i;
        if (!check_indexed(operands, number - 1, status)) return false;
    }
    return true;
}

static bool fail_outside(const Operands *operands, Fault fault, Status *status) {
    const Axes *axes = &operands->arrays[fault.array]->axes;
    Title title = call_title(operands->call, operands->variables[fault.array]);
    status_fail(status, "%s %" PRId64 " is outside ",
                llabs(fault.index) == MOST_FAULTY_INDEX ? "an index past" : "index", fault.index);
    if (fault.axis)
        status_append(status, "axis %u of %s, which has the shape %s", fault.axis, title.text, axes_text(axes).text);
    else
        status_append(status, "%s, which has %zu element%s", title.text, axes->count, axes->count == 1 ? "" : "s");
    return false;
}

static size_t find_pitch(const Operands *operands) {
    const Call *call = operands->call;
    const Kernel *kernel = operands->kernel;
    size_t pitch = 0;
    for (uint32_t i = 0; call->iteration.axes.rank > 1 && !pitch && i < kernel->arrays.count; i++) {
        KernelArray array = kernel->arrays.items[i];
        /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): each of the kernel's arrays has been found */
        if (!array.is_streamed && !array.is_indexed && operands->arrays[i])
            pitch = iteration_pitch(&call->iteration, &call->axes, operands->arrays[i]);
    }
    return pitch;
}

bool call_launch(const Call *call, Plan *plan, bool is_in_place, Collection *collection, Status *status) {
    const Kernel *kernel = &plan->kernel;
    Queue *queue = call->queue;
    Operands operands; /* clearing it would cost as much as a small launch */
    operands.call = call;
    operands.kernel = kernel;
    void *arrays[MOST_KERNEL_ARRAYS];
    if (!find_inputs(&operands, plan, arrays, status)) return false;
    if (operands.has_pending) return pending_launch(call, plan, is_in_place, collection, status);
    for (uint32_t i = kernel->input_count; i < kernel->arrays.count; i++) {
        const Array *output = operands.arrays[i] = collection ? NULL : call->outputs[i - kernel->input_count];
        arrays[i] = output ? array_memory(output) : NULL;
        if (output) array_note_change(output);
    }
    const Launch launch = {.arrays = arrays,
                           .uniforms = run_prologue(call, plan, &operands, status),
                           .count = call->axes.count,
                           .axes = &call->iteration.axes,
                           .pitch = find_pitch(&operands),
                           .is_in_place = is_in_place,
                           .totals = plan->totals,
                           .collection = collection};
    Fault fault;
    if (!launch.uniforms) return false;
    if (guards_launch(&plan->guards, queue, &launch, &fault, status)) return true;
    /* A kernel's code and scratch space need device memory too, which the pool may be holding. */
    if (pool_make_room(&queue->pool, queue->device, status) &&
        guards_launch(&plan->guards, queue, &launch, &fault, status))
        return true;
    return status_ok(status) && fail_outside(&operands, fault, status);
}

bool call_rehearse(const Call *call, Plan *plan, Status *status) {
    Operands operands;
    operands.call = call;
    operands.kernel = &plan->kernel;
    void *addresses[LIMIT_INPUTS];
    return find_inputs(&operands, plan, addresses, status) && run_prologue(call, plan, &operands, status);
}

bool call_reduce(Call *call, Plan *plan, Status *status) { return call_launch(call, plan, false, NULL, status); }
