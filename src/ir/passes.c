#include "ir/passes.h"

uint32_t *code_count_uses(const Code *code, Status *status) {
    uint32_t *uses = NEW(uint32_t, code->instructions.count, status);
    if (!uses) return NULL;
    for (uint32_t i = 0; i < code->results.count; i++) uses[code->results.items[i]]++;
    for (uint32_t i = code->instructions.count; i--;)
        for (unsigned j = 0; uses[i] && j < code->instructions.items[i].count; j++)
            uses[code->instructions.items[i].operands[j]]++;
    return uses;
}

static void renumber(Instruction *instruction, const Ref *moved) {
    for (unsigned i = 0; i < instruction->count; i++) instruction->operands[i] = moved[instruction->operands[i]];
}

bool code_prune(Code *code, Status *status) {
    uint32_t *moved = code_count_uses(code, status), kept = 0;
    if (!moved) return false;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        if (!moved[i]) continue;
        renumber(&code->instructions.items[i], moved);
        code->instructions.items[kept] = code->instructions.items[i];
        moved[i] = kept++;
    }
    code->instructions.count = kept;
    for (uint32_t i = 0; i < code->results.count; i++) code->results.items[i] = moved[code->results.items[i]];
    free(moved);
    return true;
}

/* Which operand of a float sum is a product to fuse with it, or -1. */
static int fusable_side(const Code *code, const uint32_t *uses, const Instruction *sum) {
    if ((sum->op != OP_ADD && sum->op != OP_SUBTRACT) || !is_float(sum->component)) return -1;
    for (int side = 1; side >= 0; side--)
        if (code->instructions.items[sum->operands[side]].op == OP_MULTIPLY && uses[sum->operands[side]] == 1)
            return side;
    return -1;
}

bool code_fuse(Code *code, Status *status) {
    uint32_t *uses = code_count_uses(code, status);
    if (!uses) return false;
    for (uint32_t i = 0; i < code->instructions.count; i++) {
        Instruction *sum = &code->instructions.items[i];
        int side = uses[i] ? fusable_side(code, uses, sum) : -1;
        if (side < 0) continue;
        const Ref *factors = code->instructions.items[sum->operands[side]].operands;
        sum->op = sum->op == OP_ADD ? OP_FMA : side ? OP_FMA_NEGATED : OP_FMA_SUBTRACT;
        sum->count = 3;
        sum->operands[2] = sum->operands[1 - side];
        sum->operands[0] = factors[0];
        sum->operands[1] = factors[1];
    }
    free(uses);
    return code_prune(code, status);
}

bool code_hoist(Code *code, Code *prologue, Status *status) {
    enum { VARIES = 1, CROSSES = 2 };
    Instruction *instructions = code->instructions.items;
    uint32_t count = code->instructions.count;
    uint8_t *marks = NEW(uint8_t, count, status);
    if (!marks || !LIST_RESERVE(prologue->instructions, count, status)) return free(marks), false;
    for (uint32_t i = 0; i < count; i++) {
        prologue->instructions.items[prologue->instructions.count++] = instructions[i];
        if (instructions[i].op == OP_LOAD) marks[i] = VARIES;
        for (unsigned j = 0; j < instructions[i].count; j++) marks[i] |= marks[instructions[i].operands[j]] & VARIES;
        for (unsigned j = 0; marks[i] && j < instructions[i].count; j++) marks[instructions[i].operands[j]] |= CROSSES;
    }
    for (uint32_t i = 0; i < code->results.count; i++) marks[code->results.items[i]] |= CROSSES;
    for (uint32_t i = 0; i < count; i++)
        if (marks[i] == CROSSES && instructions[i].op != OP_CONSTANT && LIST_PUSH(prologue->results, i, status))
            instructions[i] = (Instruction){
                .op = OP_UNIFORM, .component = instructions[i].component, .slot = prologue->results.count - 1};
    free(marks);
    return status_ok(status) && code_prune(prologue, status) && code_prune(code, status);
}
