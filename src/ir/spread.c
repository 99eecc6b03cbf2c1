/* The part of analysis.h that holds for every launch. */
#include "ir/analysis.h"

static Spread spread_of(const Instruction *instruction, const Spread *of) {
    Spread widest = SPREAD_FIXED;
    for (unsigned i = 0; i < instruction->count; i++)
        if (of[i] > widest) widest = of[i];
    switch (instruction->op) {
    case OP_STORE:
    case OP_DEPOSIT:
    case OP_STATE:
    case OP_FINAL: return SPREAD_ANY;
    case OP_POSITION: return SPREAD_RISING;
    case OP_LOOP:
    case OP_WHEN: return of[0] == SPREAD_FIXED ? SPREAD_SAME : of[0];
    case OP_ADD: return of[0] <= SPREAD_SAME || of[1] <= SPREAD_SAME ? widest : SPREAD_ANY;
    case OP_SUBTRACT: return of[1] <= SPREAD_SAME ? widest : SPREAD_ANY;
    default: return widest == SPREAD_RISING ? SPREAD_ANY : widest;
    }
}

Spread *spreads_find(const Code *code, Status *status) {
    Spread *spreads = NEW(Spread, code->instructions.count, status);
    for (uint32_t at = 0; spreads && at < code->instructions.count; at++) {
        const Instruction *instruction = &code->instructions.items[at];
        Spread of[3] = {0};
        for (unsigned i = 0; i < instruction->count; i++) of[i] = spreads[instruction->operands[i]];
        spreads[at] = spread_of(instruction, of);
    }
    return spreads;
}
