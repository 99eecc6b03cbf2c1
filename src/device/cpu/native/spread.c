#include "device/cpu/native/spread.h"

static Spread spread_of(const Instruction *instruction, const uint8_t *spreads, bool in_row) {
    Spread of[3] = {SPREAD_FIXED}, widest = SPREAD_FIXED;
    for (unsigned i = 0; i < instruction->count; i++) {
        of[i] = spreads[instruction->operands[i]];
        if (of[i] > widest) widest = of[i];
    }
    switch (instruction->op) {
    case OP_LOAD:
    case OP_STATE:
    case OP_FINAL: return SPREAD_ANY;
    case OP_POSITION: return SPREAD_RISING;
    case OP_COORDINATE: return !in_row ? SPREAD_ANY : instruction->slot ? SPREAD_RISING : SPREAD_FIXED;
    case OP_LOOP: return of[0] == SPREAD_FIXED ? SPREAD_SAME : of[0];
    case OP_ADD: return of[0] <= SPREAD_SAME || of[1] <= SPREAD_SAME ? widest : SPREAD_ANY;
    case OP_SUBTRACT: return of[1] <= SPREAD_SAME ? widest : SPREAD_ANY;
    default: return widest == SPREAD_RISING ? SPREAD_ANY : widest;
    }
}

uint8_t *spread_find(const Code *code, bool in_row, Status *status) {
    uint8_t *spreads = NEW(uint8_t, code->instructions.count, status);
    for (uint32_t i = 0; spreads && i < code->instructions.count; i++)
        spreads[i] = spread_of(&code->instructions.items[i], spreads, in_row);
    return spreads;
}
