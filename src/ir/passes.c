#include "ir/passes.h"

#include "ir/verify.h"
#include "lang/nest.h"

uint32_t *code_count_uses(const Code *code, Status *status) {
    uint32_t *uses = NEW(uint32_t, code->instructions.count, status);
    if (!uses) return NULL;
    for (uint32_t i = 0; i < code->results.count; i++) uses[code->results.items[i]]++;
    for (uint32_t i = code->instructions.count; i--;)
        for (unsigned j = 0; uses[i] && j < code->instructions.items[i].count; j++)
            uses[code->instructions.items[i].operands[j]]++;
    return uses;
}

static void move_instructions(Code *code, const Nest *nest) {
    Instruction *instructions = code->instructions.items;
    Instruction *before = memory_copy(instructions, nest->count * sizeof(Instruction), nest->status);
    if (!before) return;
    for (uint32_t i = 0; i < nest->count; i++) {
        for (unsigned j = 0; j < before[i].count; j++)
            before[i].operands[j] = nest->nodes[before[i].operands[j]].position;
        instructions[nest->nodes[i].position] = before[i];
    }
    for (uint32_t i = 0; i < code->results.count; i++)
        code->results.items[i] = nest->nodes[code->results.items[i]].position;
    free(before);
}

static bool nest_loops(Code *code, Status *status) {
    const Instruction *instructions = code->instructions.items;
    Nest nest;
    if (!nest_open(&nest, code->instructions.count, status)) return false;
    for (uint32_t i = 0; i < nest.count; i++)
        if (instructions[i].op == OP_END) nest_pair(&nest, instructions[i].operands[0], i);
    for (uint32_t i = 0; i < nest.count; i++)
        for (unsigned j = 0; j < instructions[i].count; j++) nest_use(&nest, i, instructions[i].operands[j]);
    if (nest_arrange(&nest)) move_instructions(code, &nest);
    free(nest.nodes);
    return status_ok(status);
}

bool code_has(const Code *code, Op op) {
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (code->instructions.items[i].op == op) return true;
    return false;
}

static bool drop_unused(Code *code, Status *status) {
    uint32_t *moved = code_count_uses(code, status), kept = 0;
    if (!moved) return false;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        if (!moved[i]) continue;
        code->instructions.items[kept] = instruction_moved(code->instructions.items[i], moved);
        moved[i] = kept++;
    }
    code->instructions.count = kept;
    for (uint32_t i = 0; i < code->results.count; i++) code->results.items[i] = moved[code->results.items[i]];
    free(moved);
    return true;
}

/* The end of the first loop that is like the one which the code ends with. Loops are compared with their own
 * instructions numbered from the head, and without the slots that tell one from another. */
static Ref first_like_loop(const Code *code, Table *loops, Status *status) {
    Ref end = code->instructions.count - 1, head = code->instructions.items[end].operands[0];
    size_t count = end + 1 - head;
    Instruction *key = memory_copy(code->instructions.items + head, count * sizeof *key, status);
    if (!key) return end;
    for (Instruction *step = key; step < key + count; step++) {
        Ref *refs = step->operands;
        if (op_has_own_slot(step->op)) step->slot = 0;
        for (unsigned i = 0; i < step->count; i++)
            if (refs[i] >= head) refs[i] = ~(refs[i] - head);
        if ((step->op == OP_ADD || step->op == OP_MULTIPLY) && refs[0] > refs[1]) {
            Ref first = refs[0];
            refs[0] = refs[1];
            refs[1] = first;
        }
    }
    uint32_t number = table_add(loops, key, count * sizeof *key, status);
    free(key);
    if (number == NOT_FOUND) return end;
    uint32_t *known = &loops->entries.items[number].value;
    return *known ? *known : (*known = end);
}

/* A writer shares equal instructions, but cannot know that two loops are equal until they end. */
static bool share_loops(Code *code, Status *status) {
    Code old = *code;
    Writer writer;
    Table loops = {0};
    Ref *moved = writer_open(&writer, code, status) ? NEW(Ref, old.instructions.count, status) : NULL;
    for (uint32_t i = 0; moved && i < old.instructions.count && status_ok(status); i++) {
        moved[i] = write_instruction(&writer, instruction_moved(old.instructions.items[i], moved));
        if (old.instructions.items[i].op == OP_END && status_ok(status))
            moved[i] = first_like_loop(code, &loops, status);
    }
    for (uint32_t i = 0; moved && i < old.results.count; i++)
        (void)LIST_PUSH(code->results, moved[old.results.items[i]], status);
    free(moved);
    table_free(&loops);
    writer_close(&writer);
    code_free(&old);
    return status_ok(status);
}

bool code_prune(Code *code, Status *status) {
    if (!drop_unused(code, status)) return false;
    if (code_has(code, OP_LOOP) && nest_loops(code, status) && share_loops(code, status)) drop_unused(code, status);
    return code_verify_pass(code, "pruning", true, status);
}

bool writer_finish(Writer *writer, const Code *old, const Ref *moved, const char *pass) {
    Status *status = writer->status;
    writer_close(writer);
    for (uint32_t i = 0; i < old->results.count && status_ok(status); i++)
        (void)LIST_PUSH(writer->code->results, moved[old->results.items[i]], status);
    return code_verify_pass(writer->code, pass, false, status) && code_prune(writer->code, status);
}

/* What computes a value, which for a uniform is in the prologue. There it may have been converted, or be a choice
 * between two ways of rounding it. */
static const Instruction *origin_of(const Code *code, const Code *prologue, Ref ref) {
    const Instruction *instruction = &code->instructions.items[ref];
    if (instruction->op != OP_UNIFORM || !prologue) return instruction;
    const Instruction *earlier = prologue->instructions.items;
    instruction = &earlier[prologue->results.items[instruction->slot]];
    while (instruction->op == OP_CONVERT || instruction->op == OP_SELECT)
        instruction = &earlier[instruction->operands[instruction->count - 1]];
    return instruction;
}

static bool is_negated(const Instruction *instruction) {
    return instruction->op == OP_NEGATE || (instruction->op == OP_CONSTANT && instruction->value.real < 0);
}

/* A fused product is not rounded, so it would not cancel a rounded one of the same value: r*r - x*x could be negative
 * at x = r. Hence nothing is fused that is written like a difference, or that adds two products. */
static bool may_cancel(const Code *code, const Code *prologue, const Instruction *product, Ref term) {
    const Instruction *added = origin_of(code, prologue, term);
    return added->op == OP_MULTIPLY || is_negated(added) ||
           is_negated(origin_of(code, prologue, product->operands[0])) ||
           is_negated(origin_of(code, prologue, product->operands[1]));
}

/* Which operand of a float sum is a product to fuse with it, or -1. One from before `loop` is computed only once. */
static int fusable_side(const Code *code, const Code *prologue, const uint32_t *uses, const Instruction *sum,
                        Ref loop) {
    if (sum->op != OP_ADD || !is_float(sum->component)) return -1;
    for (int side = 0; side < 2; side++) {
        Ref ref = sum->operands[side];
        const Instruction *product = &code->instructions.items[ref];
        if (product->op != OP_MULTIPLY || uses[ref] != 1 || ref < loop) continue;
        if (!may_cancel(code, prologue, product, sum->operands[1 - side])) return side;
    }
    return -1;
}

bool code_fuse(Code *code, const Code *prologue, Status *status) {
    uint32_t *uses = code_count_uses(code, status);
    if (!uses) return false;
    Ref loops[1 + LIMIT_LOOP_DEPTH] = {0}, *loop = loops;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        Instruction *sum = &code->instructions.items[i];
        if (sum->op == OP_LOOP) *++loop = i;
        if (sum->op == OP_END && loop > loops) loop--;
        int side = fusable_side(code, prologue, uses, sum, *loop);
        if (side < 0) continue;
        const Ref *factors = code->instructions.items[sum->operands[side]].operands;
        sum->op = OP_FMA;
        sum->count = 3;
        sum->operands[2] = sum->operands[1 - side];
        sum->operands[0] = factors[0];
        sum->operands[1] = factors[1];
    }
    free(uses);
    return code_verify_pass(code, "fusing", true, status) && code_prune(code, status);
}

static bool stays_in_kernel(const Instruction *instruction) {
    Op op = instruction->op;
    return op == OP_POSITION || op == OP_LOOP || op == OP_DEPOSIT || op_class(op) == OPS_MEMORY ||
           instruction_is_check(instruction);
}

bool code_hoist(Code *code, Code *prologue, Status *status) {
    enum { VARIES = 1, CROSSES = 2 };
    Instruction *instructions = code->instructions.items;
    uint32_t count = code->instructions.count;
    uint8_t *marks = NEW(uint8_t, count, status);
    if (!marks || !LIST_RESERVE(prologue->instructions, count, status)) {
        free(marks);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        prologue->instructions.items[prologue->instructions.count++] = instructions[i];
        if (stays_in_kernel(&instructions[i])) marks[i] = VARIES;
        for (unsigned j = 0; j < instructions[i].count; j++) marks[i] |= marks[instructions[i].operands[j]] & VARIES;
        for (unsigned j = 0; marks[i] && j < instructions[i].count; j++) marks[instructions[i].operands[j]] |= CROSSES;
    }
    for (uint32_t i = 0; i < code->results.count; i++) marks[code->results.items[i]] |= CROSSES;
    for (uint32_t i = 0; i < count; i++)
        if (marks[i] == CROSSES && instructions[i].op != OP_CONSTANT && LIST_PUSH(prologue->results, i, status))
            instructions[i] = (Instruction){
                .op = OP_UNIFORM, .component = instructions[i].component, .slot = prologue->results.count - 1};
    free(marks);
    return code_verify_pass(code, "hoisting", true, status) && code_prune(prologue, status) && code_prune(code, status);
}
