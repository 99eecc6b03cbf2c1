#include "ir/interior.h"

#include "ir/passes.h"

/* Gives false unless the instruction clamps or tests an index. One that has been wrapped is the index itself inside. */
static bool find_index(const Code *code, const Instruction *instruction, Assumption *assumption) {
    const Instruction *instructions = code->instructions.items;
    if (instruction->op != OP_OFFSET && instruction->op != OP_INSIDE) return false;
    const Ref *last_two = instruction->operands + instruction->count - 2;
    *assumption = (Assumption){.index = last_two[0], .length = last_two[1]};
    const Instruction *index = &instructions[assumption->index], *test = &instructions[index->operands[0]];
    if (index->op == OP_SELECT && test->op == OP_INSIDE && test->operands[0] == index->operands[1] &&
        test->operands[1] == assumption->length)
        assumption->index = index->operands[1];
    return true;
}

static Ref write_assumed(Writer *writer, Instruction instruction) {
    if (instruction.op == OP_INSIDE) return write_whole(writer, BOOL, 1);
    return write_binary(writer, OP_ADD, instruction.operands[0], write_plus(writer, instruction.operands[1], -1));
}

typedef enum { STEADY, STEADY_PLUS_POSITION, UNKNOWN } Form;

/* The steady part goes only through operations whose intervals are narrow. */
static Form form_of(const Instruction *instruction, const Form *forms, uint32_t settled) {
    Form of[3] = {STEADY, STEADY, STEADY};
    for (unsigned i = 0; i < instruction->count; i++) of[i] = forms[instruction->operands[i]];
    if (is_float(instruction->component)) return UNKNOWN;
    switch (instruction->op) {
    case OP_POSITION: return STEADY_PLUS_POSITION;
    case OP_UNIFORM: return instruction->slot < settled ? STEADY : UNKNOWN;
    case OP_ADD: return of[0] == STEADY ? of[1] : of[1] == STEADY ? of[0] : UNKNOWN;
    case OP_SUBTRACT: return of[1] == STEADY ? of[0] : UNKNOWN;
    case OP_CONSTANT:
    case OP_LOOP:
    case OP_NEGATE:
    case OP_MULTIPLY:
    case OP_MIN:
    case OP_MAX:
    case OP_CONVERT: return of[0] == STEADY && of[1] == STEADY ? STEADY : UNKNOWN;
    default: return UNKNOWN;
    }
}

static Ref rewrite(const Code *code, Ref at, const Form *forms, const Ref *moved, Assumptions *assumptions,
                   Writer *writer) {
    const Instruction *instruction = &code->instructions.items[at];
    Assumption assumption;
    bool is_assumed = find_index(code, instruction, &assumption) && forms[assumption.index] != UNKNOWN &&
                      forms[assumption.length] == STEADY;
    if (!is_assumed) return write_again(writer, instruction_moved(*instruction, moved));
    assumption.has_position = forms[assumption.index] == STEADY_PLUS_POSITION;
    (void)LIST_PUSH(*assumptions, assumption, writer->status);
    return write_assumed(writer, instruction_moved(*instruction, moved));
}

/* A clamp that is the same for every element costs nothing. */
static bool has_moving_clamp(const Code *code, const Form *forms, const Spread *spreads) {
    for (Ref at = 0; at < code->instructions.count; at++) {
        Assumption assumption;
        if (find_index(code, &code->instructions.items[at], &assumption) && forms[assumption.index] != UNKNOWN &&
            spreads[assumption.index] != SPREAD_FIXED)
            return true;
    }
    return false;
}

bool interior_make(const Code *code, uint32_t settled, Assumptions *assumptions, Code *interior, Status *status) {
    if (!code_has(code, OP_OFFSET)) return true;
    uint32_t count = code->instructions.count;
    Spread *spreads = spreads_find(code, status);
    Form *forms = NEW(Form, count, status);
    Ref *moved = NEW(Ref, count, status);
    for (Ref at = 0; at < count && status_ok(status); at++)
        forms[at] = form_of(&code->instructions.items[at], forms, settled);
    if (status_ok(status) && has_moving_clamp(code, forms, spreads)) {
        Writer writer;
        writer_open(&writer, interior, status);
        for (Ref at = 0; at < count && status_ok(status); at++)
            moved[at] = rewrite(code, at, forms, moved, assumptions, &writer);
        writer_finish(&writer, code, moved, "finding the interior");
    }
    free(moved);
    free(forms);
    free(spreads);
    return status_ok(status);
}

/* With the position at 0, an index's interval is that of its steady part. */
Interval interior_find(const Assumptions *assumptions, const Code *code, const Scalar *uniforms, Interval *intervals) {
    const Interval none = {.low = 0, .high = -1};
    Interval positions = {.low = 0, .high = INT64_MAX - 1};
    intervals_find(code, &(Box){.uniforms = uniforms}, intervals);
    for (uint32_t i = 0; i < assumptions->count; i++) {
        Assumption assumption = assumptions->items[i];
        Interval added = intervals[assumption.index];
        __int128 least = 1 - (__int128)added.low, most = (__int128)intervals[assumption.length].low - added.high;
        if (!assumption.has_position && least <= 0 && most >= 0) continue;
        if (!assumption.has_position || least > positions.high || most < positions.low) return none;
        if (least > positions.low) positions.low = (int64_t)least;
        if (most < positions.high) positions.high = (int64_t)most;
    }
    return positions;
}
