/* Selects a kernel's code: what no round changes, and then in each round its instructions in order, each for a whole
 * bundle, and its stores or folds. */
#include "device/cpu/native/x86/select.h"

enum { CACHE_LINE = 64, PREFETCH_DISTANCE = 1024, SHORTEST_PREFETCHED = 8 };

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
    return false;
}

static Bundle select_call(Selector *selector, const Instruction *instruction, const Bundle *operands) {
    for (unsigned i = 0; i < instruction->count; i++) bundle_to_block(selector, 1 + i, operands[i]);
    /* A routine of one operand may still look at the second. */
    if (instruction->count == 1) bundle_to_block(selector, 2, operands[0]);
    Routine *routine[MOST_VECTOR_BYTES / sizeof(Routine *)] = {selector->request->routines->operation(instruction)};
    vector_effect(selector, X86_CALL, 0, 0, vector_address(selector, routine), 0);
    Bundle result = {.size = (uint8_t)lane_size(instruction->component)};
    for (size_t j = 0; j < bundle_count(selector, result.size); j++)
        result.at[j] = vector_op(selector, X86_MOVE, 0,
                                 vector_in_frame(selector, offsetof(Frame, blocks) + j * vector_bytes(selector)), 0, 0);
    return result;
}

void set_parts(Selector *selector, Ref ref, const Bundle *parts) {
    const Instruction *own = &selector->instructions[ref];
    size_t end = size_min(ref + MOST_COMPONENTS, selector->kernel->code.instructions.count);
    for (size_t i = ref - size_min(ref, MOST_COMPONENTS); i < end; i++) {
        const Instruction *other = &selector->instructions[i];
        if (other->op == own->op && other->slot == own->slot && other->operands[0] == own->operands[0])
            selector->values[i] = parts[other->part];
    }
}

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
    if (leaf->op == OP_POSITION) *value = select_position(selector, size);
    if (leaf->op == OP_CONSTANT) *value = bundle_constant(selector, leaf->component, leaf->value);
    if (leaf->op == OP_UNIFORM) {
        Location home = {IN_FRAME, 0, (int32_t)frame_uniform_offset(selector->kernel, leaf->slot)};
        *value = bundle_repeat(size, vector_at(selector, home, false));
    }
    return *value;
}

static Bundle select_operation(Selector *selector, const Instruction *instruction) {
    Bundle operands[3] = {{0}};
    unsigned plain = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        const Instruction *operand = &selector->instructions[instruction->operands[i]];
        operands[i] = value_of(selector, instruction->operands[i]);
        plain |= (unsigned)(operand->op == OP_CONSTANT && operand->value.real == operand->value.real) << i;
    }
    if (math_is_inline(instruction)) return select_math(selector, instruction, operands);
    if (needs_call(instruction)) return select_call(selector, instruction, operands);
    if (instruction->op == OP_COORDINATE) return select_coordinate(selector, instruction, operands);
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

static bool is_column(const Selector *selector, Ref ref) {
    return selector->instructions[ref].op == OP_COORDINATE && spread_at(selector, ref) == SPREAD_RISING;
}

/* Within a row, a column is the position less a fixed amount, which is left in `shifts`. */
static void select_fixed(Selector *selector, Bundle *shifts) {
    for (Ref ref = 0; ref < selector->kernel->code.instructions.count; ref++) {
        const Instruction *instruction = &selector->instructions[ref];
        if (is_selected_in_order(selector, instruction) && spread_at(selector, ref) == SPREAD_FIXED)
            select_value(selector, ref);
        if (!is_column(selector, ref)) continue;
        Bundle position = value_of(selector, instruction->operands[0]);
        Bundle shift =
            bundle_op2(selector, SIZED(MINUS, position.size), position, select_operation(selector, instruction));
        shifts[position.size == 8] = bundle_repeat(shift.size, shift.at[0]);
    }
    select_rare_test(selector);
}

/* An output may be an input, so whatever is stored must be out of memory before the first store. */
static void load_stored_values(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    for (uint32_t i = 0; i < kernel->code.results.count && status_ok(selector->machine->status); i++) {
        Ref ref = kernel_result(kernel, i)->operands[1];
        Bundle value = value_of(selector, ref);
        if (selector->machine->vectors.items[value.at[0]].home.region == IN_STREAM)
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
        if (kernel_streams(kernel, store))
            select_store(selector, store->slot, type, parts);
        else
            select_scatter(selector, store, parts);
    }
}

static void select_results(Selector *selector) {
    const Kernel *kernel = selector->kernel;
    if (!kernel->folds.count) select_stores(selector);
    for (uint32_t i = 0; i < kernel->folds.count; i++)
        select_fold(selector, i, value_of(selector, kernel->code.results.items[i]));
}

static void select_together(Selector *selector, const Bundle *shifts) {
    Ref count = selector->kernel->code.instructions.count;
    for (Ref ref = 0; ref < count; ref++)
        if (spread_at(selector, ref) != SPREAD_FIXED) selector->values[ref].size = 0;
    for (Ref ref = 0; ref < count && status_ok(selector->machine->status); ref++) {
        const Instruction *instruction = &selector->instructions[ref];
        if (op_class(instruction->op) == OPS_LOOP) {
            ref = select_loop_part(selector, ref);
        } else if (is_column(selector, ref)) {
            Bundle position = value_of(selector, instruction->operands[0]);
            selector->values[ref] =
                bundle_op2(selector, SIZED(MINUS, position.size), position, shifts[position.size == 8]);
            if (position.size == 4)
                selector->words[ref] = vector_word_op(selector, X86_WORD_MINUS,
                                                      word_of(selector, instruction->operands[0]), shifts[0].at[0]);
        } else if (is_selected_in_order(selector, instruction) && spread_at(selector, ref) != SPREAD_FIXED) {
            select_value(selector, ref);
            select_word(selector, ref);
        }
    }
    select_rare_test(selector);
    select_results(selector);
}

void select_prefetch(Selector *selector, size_t stream, size_t bytes) {
    for (size_t offset = 0; selector->request->beyond_cache && offset < bytes; offset += CACHE_LINE) {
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
        select_prefetch(selector, i, round_size(selector->request) * stream_step(kernel, i));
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
    Selector selector = {machine,
                         request,
                         kernel,
                         kernel->code.instructions.items,
                         trends_find(&kernel->code, request->in_row, status),
                         .values = NEW(Bundle, kernel->code.instructions.count, status)};
    selector.words = NEW(Vector, kernel->code.instructions.count, status);
    selector.lanes = memory_new(kernel->folds.count, sizeof *selector.lanes, status);
    vector_at(&selector, (Location){0}, false);
    if (selector.trends && selector.values && selector.words && selector.lanes && status_ok(status)) {
        Bundle shifts[2] = {{0}};
        select_fixed(&selector, shifts);
        vector_effect(&selector, X86_BEGIN_TILE, 0, 0, 0, 0);
        select_fold_starts(&selector);
        vector_effect(&selector, X86_BEGIN_ROUND, 0, 0, 0, 0);
        select_prefetches(&selector);
        for (; selector.first < round_size(request); selector.first += request->together)
            select_together(&selector, shifts);
        vector_effect(&selector, X86_END_ROUND, 0, 0, 0, 0);
        select_fold_ends(&selector);
        vector_effect(&selector, X86_END_TILE, 0, 0, 0, 0);
    }
    table_free(&selector.constants);
    free(selector.trends);
    free(selector.values);
    free(selector.words);
    free(selector.lanes);
    return status_ok(status);
}
