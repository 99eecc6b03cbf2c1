/* Selects a kernel's loop: its instructions in order, each for a whole bundle, and then its stores or folds. */
#include <stddef.h>
#include <string.h>

#include "device/cpu/native/x86_select.h"

/* Folds keep their lanes in registers only where the loop is so short that memory would hold it up. */
enum { MOST_HELD_VECTORS = 8, LONGEST_HELD_KERNEL = 24 };
enum { CACHE_LINE = 64, PREFETCH_DISTANCE = 1024, SHORTEST_PREFETCHED = 8 };

typedef struct {
    Selector selector;
    const Kernel *kernel;
    Bundle *values;                  /* of each instruction; of size 0 until it is selected */
    Vector (*lanes)[MOST_IN_BUNDLE]; /* of each inline fold, where they are held in registers */
    Stores stores;
} Loop;

static bool needs_call(const Instruction *instruction) {
    return instruction->count && !arithmetic_is_inline(instruction) && !math_is_inline(instruction);
}

bool x86_needs_calls(const Kernel *kernel) {
    for (uint32_t i = 0; i < kernel->code.instructions.count; i++)
        if (needs_call(&kernel->code.instructions.items[i])) return true;
    return false;
}

static Vector in_block(Selector *selector, size_t block, size_t vector) {
    size_t offset = offsetof(Frame, blocks) + block * sizeof((Frame *)0)->blocks[0] + vector * X86_VECTOR_BYTES;
    return vector_at(selector, (Location){IN_FRAME, 0, (int32_t)offset}, true);
}

static Bundle select_call(Selector *selector, const Instruction *instruction, const Bundle *operands) {
    for (unsigned i = 0; i < instruction->count; i++)
        for (unsigned j = 0; j < bundle_count(selector, operands[i].size); j++)
            vector_effect(selector, X86_STORE, 0, 0, in_block(selector, 1 + i, j), operands[i].at[j]);
    /* A routine of one operand may still look at the second. */
    for (unsigned j = 0; instruction->count == 1 && j < bundle_count(selector, operands[0].size); j++)
        vector_effect(selector, X86_STORE, 0, 0, in_block(selector, 2, j), operands[0].at[j]);
    Routine *routine[X86_VECTOR_BYTES / sizeof(Routine *)] = {selector->request->routines->operation(instruction)};
    Vector address = vector_constant(selector, routine);
    if (address) selector->machine->vectors.items[address].address = true;
    vector_effect(selector, X86_CALL, 0, 0, address, 0);
    Bundle result = {.size = (uint8_t)lane_size(instruction->component)};
    for (unsigned j = 0; j < bundle_count(selector, result.size); j++)
        result.at[j] = vector_op(selector, X86_MOVE, 0, in_block(selector, 0, j), 0, 0);
    return result;
}

/* An array is split when it is first needed, all at once. Its loads stand together. */
static void select_loads(Loop *loop, Ref ref) {
    const Instruction *instructions = loop->kernel->code.instructions.items;
    uint32_t array = instructions[ref].slot;
    Bundle parts[MOST_COMPONENTS] = {{0}};
    select_load(&loop->selector, array, loop->kernel->inputs.items[array], parts);
    size_t end = size_min(ref + MOST_COMPONENTS, loop->kernel->code.instructions.count);
    for (size_t i = ref - size_min(ref, MOST_COMPONENTS); i < end; i++)
        if (instructions[i].op == OP_LOAD && instructions[i].slot == array)
            loop->values[i] = parts[instructions[i].part];
}

static Bundle value_of(Loop *loop, Ref ref) {
    const Instruction *leaf = &loop->kernel->code.instructions.items[ref];
    Selector *selector = &loop->selector;
    Bundle *value = &loop->values[ref];
    if (value->size) return *value;
    if (leaf->op == OP_LOAD) select_loads(loop, ref);
    if (leaf->op == OP_CONSTANT) *value = bundle_constant(selector, leaf->component, leaf->value);
    if (leaf->op == OP_UNIFORM) {
        Location home = {IN_FRAME, 0, (int32_t)frame_uniform_offset(loop->kernel, leaf->slot, X86_VECTOR_BYTES)};
        *value = bundle_repeat((unsigned)lane_size(leaf->component), vector_at(selector, home, false));
    }
    return *value;
}

static Bundle select_instruction(Loop *loop, const Instruction *instruction) {
    Selector *selector = &loop->selector;
    Bundle operands[3] = {{0}};
    unsigned plain = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        const Instruction *operand = &loop->kernel->code.instructions.items[instruction->operands[i]];
        operands[i] = value_of(loop, instruction->operands[i]);
        plain |= (unsigned)(operand->op == OP_CONSTANT && operand->value.real == operand->value.real) << i;
    }
    if (math_is_inline(instruction)) return select_math(selector, instruction, operands);
    if (needs_call(instruction)) return select_call(selector, instruction, operands);
    if (instruction->op == OP_CONVERT)
        return select_conversion(selector, operands[0], instruction->source, instruction->component);
    return select_arithmetic(selector, instruction->op, instruction->source, operands, plain);
}

static size_t lane_vectors(Fold fold) { return BLOCK * lane_size(fold.component) / X86_VECTOR_BYTES; }

static Vector in_fold_buffer(Loop *loop, size_t fold, size_t vector, bool address) {
    Location home = {IN_STREAM, (uint16_t)(kernel_array_count(loop->kernel) + fold),
                     (int32_t)vector * X86_VECTOR_BYTES};
    return vector_at(&loop->selector, home, address);
}

static void select_inline_fold(Loop *loop, size_t index, Bundle value) {
    static const Op ops[] = {
        [FOLD_SUM] = OP_ADD, [FOLD_PRODUCT] = OP_MULTIPLY, [FOLD_MIN] = OP_MIN, [FOLD_MAX] = OP_MAX};
    Selector *selector = &loop->selector;
    Fold fold = loop->kernel->folds.items[index];
    size_t first = selector->first * value.size / X86_VECTOR_BYTES, count = bundle_count(selector, value.size);
    const Vector *held = loop->lanes[index] + first;
    Bundle lanes = {.size = value.size};
    for (size_t i = 0; i < count; i++) lanes.at[i] = held[i] ? held[i] : in_fold_buffer(loop, index, first + i, false);
    lanes = select_arithmetic(selector, ops[fold.kind], fold.component, (Bundle[3]){value, lanes}, 0);
    Machine *machine = selector->machine;
    for (size_t i = 0; i < count && status_ok(machine->status); i++) {
        /* The last instructions are one for each vector, and can put their results straight where they are held. */
        Operation *last = &machine->operations.items[machine->operations.count - count + i];
        if (held[i])
            last->result = held[i], last->traits |= HAS_EFFECT;
        else
            (void)LIST_PUSH(loop->stores,
                            ((Store){X86_STORE, in_fold_buffer(loop, index, first + i, true), lanes.at[i]}),
                            machine->status);
    }
}

static void select_results(Loop *loop) {
    const Kernel *kernel = loop->kernel;
    const Ref *result = kernel->code.results.items;
    Bundle parts[MOST_COMPONENTS] = {{0}};
    for (uint32_t i = 0; i < kernel->outputs.count; i++) {
        for (unsigned part = 0; part < shape_count(kernel->outputs.items[i].shape); part++)
            parts[part] = value_of(loop, *result++);
        select_store(&loop->selector, kernel->inputs.count + i, kernel->outputs.items[i], parts, &loop->stores);
    }
    for (uint32_t i = 0; i < kernel->folds.count; i++) {
        Fold fold = kernel->folds.items[i];
        parts[0] = value_of(loop, result[i]);
        if (fold_is_inline(fold))
            select_inline_fold(loop, i, parts[0]);
        else
            select_store(&loop->selector, kernel_array_count(kernel) + i, type_of(SCALAR, fold.component), parts,
                         &loop->stores);
    }
}

static void select_together(Loop *loop) {
    const Code *code = &loop->kernel->code;
    Selector *selector = &loop->selector;
    memset(loop->values, 0, code->instructions.count * sizeof(Bundle));
    selector->rare = loop->stores.count = 0;
    for (Ref ref = 0; ref < code->instructions.count; ref++)
        if (code->instructions.items[ref].count)
            loop->values[ref] = select_instruction(loop, &code->instructions.items[ref]);
    if (selector->rare) vector_effect(selector, X86_STOP_IF_ANY, 0, 0, selector->rare, 0);
    select_results(loop);
    for (uint32_t i = 0; i < loop->stores.count; i++) {
        Store store = loop->stores.items[i];
        vector_effect(selector, store.opcode, 1, 0, store.address, store.value);
    }
}

/* The processor's own prefetching keeps up with a loop that does little but load, and falls behind a longer one. */
static void select_prefetches(Loop *loop) {
    const Request *request = loop->selector.request;
    if (!request->beyond_cache || loop->kernel->code.instructions.count < SHORTEST_PREFETCHED) return;
    for (uint32_t i = 0; i < loop->kernel->inputs.count; i++)
        for (size_t offset = 0; offset < round_size(request) * type_size(loop->kernel->inputs.items[i]);
             offset += CACHE_LINE) {
            Location ahead = {IN_STREAM, (uint16_t)i, (int32_t)(offset + PREFETCH_DISTANCE)};
            vector_effect(&loop->selector, X86_PREFETCH, 0, 0, vector_at(&loop->selector, ahead, true), 0);
        }
}

/* A float sum starts from -0, which leaves any first value as it is. */
static void start_folds(Loop *loop) {
    const Kernel *kernel = loop->kernel;
    Selector *selector = &loop->selector;
    bool short_loop = kernel->code.instructions.count <= LONGEST_HELD_KERNEL && !x86_needs_calls(kernel);
    for (uint32_t i = 0; i < kernel->folds.count; i++) {
        Fold fold = kernel->folds.items[i];
        if (!fold_is_inline(fold)) continue;
        Scalar identity =
            fold.kind == FOLD_SUM && is_float(fold.component) ? (Scalar){.real = -0.0} : fold_identity(fold).field[0];
        Vector start = bundle_constant(selector, fold.component, identity).at[0];
        unsigned *free_registers = &selector->machine->register_count;
        bool held = short_loop && *free_registers - lane_vectors(fold) >= X86_REGISTERS - MOST_HELD_VECTORS;
        for (size_t j = 0; j < lane_vectors(fold); j++) {
            if (held)
                loop->lanes[i][j] =
                    vector_at(selector, (Location){IN_REGISTER, (uint16_t)-- * free_registers, 0}, false);
            if (held)
                vector_effect(selector, X86_MOVE, 0, loop->lanes[i][j], start, 0);
            else
                vector_effect(selector, X86_STORE, 0, 0, in_fold_buffer(loop, i, j, true), start);
        }
    }
}

static void finish_folds(Loop *loop) {
    for (uint32_t i = 0; i < loop->kernel->folds.count; i++)
        for (size_t j = 0; j < MOST_IN_BUNDLE && loop->lanes[i][j]; j++)
            vector_effect(&loop->selector, X86_STORE, 0, 0, in_fold_buffer(loop, i, j, true), loop->lanes[i][j]);
}

bool x86_select(Machine *machine, const Request *request, Status *status) {
    const Kernel *kernel = request->kernel;
    *machine =
        (Machine){status,
                  .constants = buffer_new(status),
                  .register_count = X86_REGISTERS,
                  .vector_bytes = X86_VECTOR_BYTES,
                  .frame_bytes = (uint32_t)frame_uniform_offset(kernel, kernel->uniforms.count, X86_VECTOR_BYTES),
                  .load = X86_MOVE,
                  .store = X86_STORE};
    Loop loop = {{.machine = machine, .request = request},
                 kernel,
                 .values = NEW(Bundle, kernel->code.instructions.count, status)};
    loop.lanes = memory_new(kernel->folds.count, sizeof *loop.lanes, status);
    vector_at(&loop.selector, (Location){0}, false);
    if (loop.values && loop.lanes && status_ok(status)) {
        start_folds(&loop);
        vector_effect(&loop.selector, X86_BEGIN_LOOP, 0, 0, 0, 0);
        select_prefetches(&loop);
        for (; loop.selector.first < round_size(request); loop.selector.first += request->together)
            select_together(&loop);
        vector_effect(&loop.selector, X86_END_LOOP, 0, 0, 0, 0);
        finish_folds(&loop);
    }
    table_free(&loop.selector.constants);
    free(loop.values);
    free(loop.lanes);
    free(loop.stores.items);
    return status_ok(status);
}
