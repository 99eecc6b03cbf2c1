/* Selects a kernel's code: what no round changes, and then in each round its instructions in order, each for a whole
 * bundle, and its stores or folds. */
#include "device/cpu/native/x86/select.h"

#include "ir/passes.h"

enum { SHORTEST_PREFETCHED = 8 };

static bool needs_call(const Instruction *instruction) {
    return instruction->count && !arithmetic_is_inline(instruction) && !math_is_inline(instruction);
}

/* Matrices and narrow types, but for single bytes, are better shuffled within halves of AVX2's vectors. */
static bool suits_avx512(Type type) {
    return is_narrow(type.component) ? type_size(type) == 1 : structure_count(type.structure) <= 4;
}

unsigned x86_vector_bytes(const Kernel *kernel, unsigned widest) {
    for (size_t i = 0; i < kernel->arrays.count; i++)
        if (!suits_avx512(kernel->arrays.items[i].type)) return AVX2_BYTES;
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++)
        if (kernel->code.instructions.items[i].component == F16) return AVX2_BYTES;
    return widest;
}

bool x86_needs_calls(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++)
        if (needs_call(&kernel->code.instructions.items[i])) return true;
    return code_has(&kernel->code, OP_DEPOSIT);
}

Bundle select_call(Selector *selector, const Instruction *instruction, const Bundle *operands) {
    for (unsigned i = 0; i < instruction->count; i++) bundle_to_block(selector, 1 + i, operands[i]);
    Routine *routine[MOST_VECTOR_BYTES / sizeof(Routine *)] = {selector->request->routines->operation(instruction)};
    Vector address = vector_in_frame(selector, offsetof(Frame, routine));
    vector_effect(selector, X86_STORE, 0, 0, address, vector_constant(selector, routine));
    Callback callback = {.operands = instruction->count, .lane_size = operands[0].size};
    vector_effect(selector, X86_CALL, callback.array, 0, 0, 0);
    Bundle result = {.size = (uint8_t)lane_size(instruction->component)};
    for (size_t i = 0; i < bundle_count(selector, result.size); i++)
        result.at[i] = vector_op(selector, X86_MOVE, 0, vector_in_block(selector, 0, i * vector_bytes(selector)), 0, 0);
    return result;
}

static void set_leaf(Selector *selector, Ref ref, Bundle value) {
    selector->values[ref] = value;
    if (selector->arm_depth) (void)LIST_PUSH(selector->leaves, ref, selector->machine->status);
}

static bool load_one_element(const Instruction *a, const Instruction *b) {
    return a->op == b->op && a->slot == b->slot && a->operands[0] == b->operands[0];
}

void set_parts(Selector *selector, Ref ref, const Bundle *parts) {
    const Instruction *instructions = selector->instructions, *own = &instructions[ref];
    while (ref && load_one_element(&instructions[ref - 1], own)) ref--;
    for (; ref < selector->kernel->code.instructions.count && load_one_element(&instructions[ref], own); ref++)
        set_leaf(selector, ref, parts[instructions[ref].part]);
}

/* One that needs no instruction is kept, and the others are forgotten after the arm that has asked for them. */
Bundle value_of(Selector *selector, Ref ref) {
    const Instruction *leaf = &selector->instructions[ref];
    Bundle *value = &selector->values[ref];
    unsigned size = (unsigned)lane_size(leaf->component);
    if (value->size) return *value;
    if (leaf->op == OP_LOAD && kernel_streams(selector->kernel, leaf)) {
        Bundle parts[MOST_COMPONENTS] = {{0}};
        select_load(selector, leaf->slot, selector->kernel->arrays.items[leaf->slot].type, parts);
        set_parts(selector, ref, parts);
    }
    if (leaf->op == OP_POSITION) set_leaf(selector, ref, select_position(selector, size));
    if (leaf->op == OP_CONSTANT) *value = bundle_constant(selector, leaf->component, leaf->value);
    if (leaf->op == OP_UNIFORM) {
        Location home = {IN_FRAME, 0, (int32_t)frame_uniform_offset(selector->kernel, leaf->slot)};
        *value = bundle_repeat(size, vector_at(selector, home, false));
    }
    return *value;
}

/* No jump may come between a deposit and this. */
static void select_queued_deposits(Selector *selector) {
    if (selector->deposits.queued) vector_effect(selector, X86_DEPOSIT, selector->deposits.array, 0, 0, 0);
    selector->deposits.queued = 0;
}

static void enqueue(Selector *selector, size_t queue, Bundle a) {
    bundle_to_frame(selector, queue + (size_t)selector->deposits.queued * selector->request->together * a.size, a);
}

/* The token is a zero, and so is what a lane deposits if it is not active. */
static Bundle select_deposit(Selector *selector, Bundle places, Bundle values) {
    Bundle zero = bundle_bits(selector, values.size, 0);
    if (selector->active.size) values = bundle_choose(selector, selector->active, values, zero);
    enqueue(selector, offsetof(Frame, places), places);
    enqueue(selector, offsetof(Frame, values), values);
    selector->deposits.place_size = places.size;
    selector->deposits.value_size = values.size;
    if (++selector->deposits.queued == MOST_QUEUED) select_queued_deposits(selector);
    return zero;
}

static Bundle select_operation(Selector *selector, const Instruction *instruction) {
    Bundle operands[3] = {{0}};
    unsigned plain = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        const Instruction *operand = &selector->instructions[instruction->operands[i]];
        operands[i] = value_of(selector, instruction->operands[i]);
        plain |= (unsigned)(operand->op == OP_CONSTANT && operand->value.real == operand->value.real) << i;
    }
    if (instruction->op == OP_DEPOSIT) return select_deposit(selector, operands[1], operands[2]);
    if (math_is_inline(instruction)) return select_math(selector, instruction, operands);
    if (needs_call(instruction)) return select_call(selector, instruction, operands);
    if (instruction->op == OP_REINTERPRET) return operands[0];
    if (instruction->op == OP_CONVERT)
        return select_conversion(selector, operands[0], instruction->source, instruction->component);
    return select_arithmetic(selector, instruction->op, instruction->source, operands, plain);
}

/* The others are selected when they are first asked for, or as the round ends. */
static bool is_selected_in_order(const Selector *selector, const Instruction *instruction) {
    return instruction->count && instruction->op != OP_STORE && !kernel_streams(selector->kernel, instruction);
}

/* Where all the lanes are alike, the instructions for the other vectors go unused, and are dropped. */
static void select_value(Selector *selector, Ref ref) {
    Bundle *value = &selector->values[ref];
    if (value->size) return;
    if (selector->instructions[ref].op == OP_LOAD)
        select_gather(selector, ref);
    else
        *value = select_operation(selector, &selector->instructions[ref]);
    if (spread_at(selector, ref) <= SPREAD_SAME) *value = bundle_repeat(value->size, value->at[0]);
}

static void select_fixed(Selector *selector) {
    for (Ref ref = 0; ref < selector->kernel->code.instructions.count; ref++)
        if (is_selected_in_order(selector, &selector->instructions[ref]) && spread_at(selector, ref) == SPREAD_FIXED)
            select_value(selector, ref);
}

/* An output may be an input, so whatever is stored must be out of memory before the first store. */
static void load_stored_values(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    for (uint32_t i = 0; i < kernel->code.results.count && status_ok(selector->machine->status); i++) {
        Ref ref = kernel_result(kernel, i)->operands[1];
        Bundle value = value_of(selector, ref);
        if (selector->machine->vectors.items[value.at[0]].home.kind == IN_STREAM)
            selector->values[ref] = bundle_op1(selector, X86_MOVE, 0, value);
    }
}

static void select_stores(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    load_stored_values(selector);
    for (uint32_t i = 0; i < kernel->code.results.count;) {
        const Instruction *store = kernel_result(kernel, i);
        Type type = kernel->arrays.items[store->slot].type;
        Bundle parts[MOST_COMPONENTS] = {{0}};
        for (unsigned part = 0; part < structure_count(type.structure); part++)
            parts[part] = value_of(selector, kernel_result(kernel, i++)->operands[1]);
        select_store(selector, store->slot, type, parts);
    }
}

static void select_folds(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        select_fold(selector, i, value_of(selector, kernel_result(kernel, i)->operands[1]));
}

void select_range(Selector *selector, Ref first, Ref end) {
    for (Ref ref = first; ref < end && status_ok(selector->machine->status); ref++) {
        const Instruction *instruction = &selector->instructions[ref];
        if (op_class(instruction->op) == OPS_LOOP || instruction->op == OP_WHEN) select_queued_deposits(selector);
        if (op_class(instruction->op) == OPS_LOOP) {
            ref = select_loop_part(selector, ref);
        } else if (instruction->op == OP_WHEN) {
            ref = select_branch(selector, ref);
        } else if (is_selected_in_order(selector, instruction) && spread_at(selector, ref) != SPREAD_FIXED) {
            select_value(selector, ref);
            select_word(selector, ref);
        }
    }
}

static void select_together(Selector *selector) {
    Ref count = selector->kernel->code.instructions.count;
    for (Ref ref = 0; ref < count; ref++)
        if (spread_at(selector, ref) != SPREAD_FIXED) selector->values[ref].size = 0;
    select_range(selector, 0, count);
    select_queued_deposits(selector);
    (selector->request->folds ? select_folds : select_stores)(selector);
}

void select_prefetch(Selector *selector, size_t stream, size_t bytes) {
    for (size_t offset = 0; selector->request->distance != IN_OWN_CACHE && offset < bytes; offset += CACHE_LINE) {
        Location ahead = {IN_STREAM, (uint16_t)stream, (int32_t)(offset + PREFETCH_DISTANCE)};
        vector_effect(selector, X86_PREFETCH, 0, 0, vector_at(selector, ahead, true), 0);
    }
}

/* The processor's own prefetching keeps up with a loop that does little but load, and falls behind a longer one,
 * or on a processor with AVX-512 one that stops to fold. */
static void select_prefetches(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    bool pays = kernel_size(kernel) >= SHORTEST_PREFETCHED || (kernel->folds.count && has_avx512(selector));
    for (uint32_t i = 0; pays && i < kernel->input_count; i++)
        if (selector->request->is_prefetched[i])
            select_prefetch(selector, i, round_size(selector->request) * stream_step(kernel, i));
}

static bool *find_finals(const Code *code, Status *status) {
    const Instruction *instructions = code->instructions.items;
    bool *has_final = NEW(bool, code->instructions.count, status);
    for (const Instruction *at = instructions; has_final && at < instructions + code->instructions.count; at++)
        if (at->op == OP_FINAL) has_final[instructions[at->operands[0]].operands[0] + 1 + at->slot] = true;
    return has_final;
}

bool x86_select(Machine *machine, const Request *request, Status *status) {
    const Kernel *kernel = request->kernel;
    *machine = (Machine){status,
                         .constants = buffer_new(status),
                         .register_count = x86_registers(request),
                         .vector_bytes = request->vector_bytes,
                         .frame_bytes = (uint32_t)frame_uniform_offset(kernel, kernel->uniforms.count),
                         .load = X86_MOVE,
                         .store = X86_STORE};
    Selector selector = {.machine = machine,
                         .request = request,
                         .kernel = kernel,
                         .instructions = kernel->code.instructions.items,
                         .spreads = spreads_find(&kernel->code, status),
                         .values = NEW(Bundle, kernel->code.instructions.count, status),
                         .words = NEW(Vector, kernel->code.instructions.count, status)};
    selector.lanes = memory_new(kernel->folds.count, sizeof *selector.lanes, status);
    selector.is_read_afterwards = find_finals(&kernel->code, status);
    vector_at(&selector, (Location){0}, false);
    if (selector.is_read_afterwards && selector.spreads && selector.values && selector.words && selector.lanes &&
        status_ok(status)) {
        select_fixed(&selector);
        vector_effect(&selector, X86_BEGIN_TILE, 0, 0, 0, 0);
        select_fold_starts(&selector);
        vector_effect(&selector, X86_BEGIN_ROUND, 0, 0, 0, 0);
        select_prefetches(&selector);
        for (; selector.first < round_size(request); selector.first += request->together) select_together(&selector);
        vector_effect(&selector, X86_END_ROUND, 0, 0, 0, 0);
        select_fold_ends(&selector);
        vector_effect(&selector, X86_END_TILE, 0, 0, 0, 0);
        if (has_avx512(&selector) && status_ok(status)) x86_keep_masks(machine);
    }
    table_free(&selector.constants);
    free(selector.leaves.items);
    free(selector.is_read_afterwards);
    free(selector.spreads);
    free(selector.values);
    free(selector.words);
    free(selector.lanes);
    return status_ok(status);
}
