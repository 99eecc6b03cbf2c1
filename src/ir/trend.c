/* The part of analysis.h that holds for every launch. */
#include "ir/analysis.h"

static Spread spread_of(const Instruction *instruction, const Trend *of, bool in_row) {
    Spread widest = SPREAD_FIXED;
    for (unsigned i = 0; i < instruction->count; i++)
        if (of[i].spread > widest) widest = of[i].spread;
    switch (instruction->op) {
    case OP_STORE:
    case OP_STATE:
    case OP_FINAL: return SPREAD_ANY;
    case OP_POSITION: return SPREAD_RISING;
    case OP_COORDINATE: return !in_row ? SPREAD_ANY : instruction->slot ? SPREAD_RISING : SPREAD_FIXED;
    case OP_LOOP: return of[0].spread == SPREAD_FIXED ? SPREAD_SAME : of[0].spread;
    case OP_ADD: return of[0].spread <= SPREAD_SAME || of[1].spread <= SPREAD_SAME ? widest : SPREAD_ANY;
    case OP_SUBTRACT: return of[1].spread <= SPREAD_SAME ? widest : SPREAD_ANY;
    default: return widest == SPREAD_RISING ? SPREAD_ANY : widest;
    }
}

/* The part that no coordinate changes goes only through operations whose intervals are narrow. */
static unsigned axis_along(const Instruction *instruction, const Trend *of) {
    bool steady = true;
    for (unsigned i = 0; i < instruction->count; i++) steady &= of[i].along == ALONG_NONE;
    if (is_float(instruction->component)) return ALONG_UNKNOWN;
    switch (instruction->op) {
    case OP_POSITION: return 0;
    case OP_COORDINATE: return instruction->part;
    case OP_ADD:
        if (of[0].along == ALONG_NONE) return of[1].along;
        return of[1].along == ALONG_NONE ? of[0].along : ALONG_UNKNOWN;
    case OP_SUBTRACT: return of[1].along == ALONG_NONE ? of[0].along : ALONG_UNKNOWN;
    case OP_CONSTANT:
    case OP_UNIFORM:
    case OP_LOOP:
    case OP_NEGATE:
    case OP_MULTIPLY:
    case OP_FLOOR_DIVIDE:
    case OP_REMAINDER:
    case OP_MIN:
    case OP_MAX:
    case OP_CONVERT: return steady ? ALONG_NONE : ALONG_UNKNOWN;
    default: return ALONG_UNKNOWN;
    }
}

Trend *trends_find(const Code *code, bool in_row, Status *status) {
    Trend *trends = NEW(Trend, code->instructions.count, status);
    for (uint32_t at = 0; trends && at < code->instructions.count; at++) {
        const Instruction *instruction = &code->instructions.items[at];
        Trend of[3] = {{0}};
        for (unsigned i = 0; i < instruction->count; i++) of[i] = trends[instruction->operands[i]];
        trends[at] =
            (Trend){.spread = spread_of(instruction, of, in_row), .along = (uint8_t)axis_along(instruction, of)};
    }
    return trends;
}
