#include "ir/verify.h"

#include "base/limits.h"

static const Instruction *operand_of(const Code *code, const Instruction *instruction, unsigned i) {
    return &code->instructions.items[instruction->operands[i]];
}

static bool operands_are(const Code *code, const Instruction *instruction, unsigned first, Component component) {
    for (unsigned i = first; i < instruction->count; i++)
        if (operand_of(code, instruction, i)->component != component) return false;
    return true;
}

static bool is_index(Component component) { return component == I32 || component == I64; }

/* These give what is wrong, or NULL. */

static const char *check_loop_part(const Code *code, const Instruction *part) {
    Op first = operand_of(code, part, 0)->op, last = operand_of(code, part, part->count - 1)->op;
    bool fits = false;
    if (part->op == OP_LOOP) fits = is_index(part->component) && operands_are(code, part, 0, part->component);
    if (part->op == OP_STATE) fits = first == OP_LOOP && part->source == part->component;
    if (part->op == OP_WHILE) fits = first == OP_LOOP && part->source == BOOL;
    if (part->op == OP_NEXT)
        fits = (first == OP_WHILE || first == OP_NEXT) && operand_of(code, part, 1)->op == OP_STATE &&
               operands_are(code, part, 1, part->component);
    if (part->op == OP_END) fits = first == OP_LOOP && last == OP_NEXT;
    if (part->op == OP_FINAL) fits = first == OP_END;
    return fits ? NULL : "has the wrong operands for its part in a loop";
}

static const char *check_types(const Code *code, const Instruction *instruction) {
    Component component = instruction->component, source = instruction->source;
    bool fits = false;
    switch (op_class(instruction->op)) {
    case OPS_NONE: break;
    case OPS_LOOP: return check_loop_part(code, instruction);
    case OPS_LEAF: fits = true; break;
    case OPS_BRANCH:
        fits = instruction->op == OP_WHEN
                   ? source == BOOL
                   : operand_of(code, instruction, 0)->op == OP_WHEN && operands_are(code, instruction, 1, component);
        break;
    case OPS_CONVERSION: fits = source == F16 ? component == F32 : component != F16 || is_float(source); break;
    case OPS_BITS: fits = component_size(source) == component_size(component) && !is_narrow(source); break;
    case OPS_MEMORY:
        fits = is_index(operand_of(code, instruction, 0)->component) && operands_are(code, instruction, 1, component);
        break;
    case OPS_DEPOSIT:
        fits = (component == F32 || component == F64) && source == component &&
               operand_of(code, instruction, 0)->component == component &&
               is_index(operand_of(code, instruction, 1)->component);
        break;
    case OPS_CHOICE:
        fits = operand_of(code, instruction, 0)->component == BOOL && operands_are(code, instruction, 1, component);
        break;
    case OPS_OPERATOR:
    case OPS_ARITHMETIC: fits = !is_narrow(component) && operands_are(code, instruction, 0, component); break;
    case OPS_LOGIC:
    case OPS_SHIFT: fits = !is_float(component) && operands_are(code, instruction, 0, component); break;
    case OPS_COMPARISON: fits = component == BOOL && operands_are(code, instruction, 0, source); break;
    case OPS_LIBRARY: fits = is_float(component) && operands_are(code, instruction, 0, component); break;
    }
    return fits ? NULL : "has operands of the wrong types";
}

static const char *check_instruction(const Code *code, Ref at) {
    const Instruction *instruction = &code->instructions.items[at];
    if (instruction->count != op_traits[instruction->op].operands) return "has the wrong number of operands";
    for (unsigned i = 0; i < instruction->count; i++)
        if (instruction->operands[i] >= at) return "uses what does not come before it";
    for (unsigned i = 0; i < instruction->count; i++)
        if (operand_of(code, instruction, i)->op == OP_STORE) return "uses a store as a value";
    if (instruction->count && operand_of(code, instruction, instruction->count - 1)->component != instruction->source)
        return "has a source that is not its last operand's type";
    return check_types(code, instruction);
}

/* The loops that an instruction stands in, and for each earlier one whether its own loop has ended. */
typedef struct {
    Ref heads[LIMIT_LOOP_DEPTH];
    unsigned depth;
    bool *is_gone;
} Nesting;

/* An arm's values are gone after its last merge. */
static const char *check_merge(const Code *code, Ref at, Nesting *nesting) {
    const Instruction *merge = &code->instructions.items[at];
    Ref when = merge->operands[0], first = code->instructions.items[when].slot;
    if (merge->operands[2] > when) return "has no value where its arm is skipped";
    if (at != first && (merge[-1].op != OP_MERGE || merge[-1].operands[0] != when)) return "does not end its arm";
    bool is_last = at + 1 == code->instructions.count || merge[1].op != OP_MERGE || merge[1].operands[0] != when;
    for (Ref inside = when; is_last && inside < first; inside++) nesting->is_gone[inside] = true;
    return NULL;
}

static const char *check_place(const Code *code, Ref at, Nesting *nesting) {
    const Instruction *instruction = &code->instructions.items[at];
    Op op = instruction->op;
    for (unsigned i = 0; i < instruction->count; i++)
        if (nesting->is_gone[instruction->operands[i]])
            return "uses a value from inside a loop or an arm that has ended";
    if (op == OP_MERGE) return check_merge(code, at, nesting);
    if (op == OP_LOOP && nesting->depth == LIMIT_LOOP_DEPTH) return "is nested too deeply";
    if (op == OP_LOOP) nesting->heads[nesting->depth++] = at;
    if (op != OP_STATE && op != OP_WHILE && op != OP_END) return NULL;

    Ref head = instruction->operands[0];
    if (!nesting->depth || nesting->heads[nesting->depth - 1] != head) return "stands outside its loop";
    Op before = instruction[-1].op;
    if (op == OP_STATE && before != OP_LOOP && before != OP_STATE) return "does not follow its loop's head";
    if (op != OP_END) return NULL;
    nesting->depth--;
    for (Ref inside = head; inside < at; inside++) nesting->is_gone[inside] = true;
    return NULL;
}

bool code_verify(const Code *code, bool pruned, Status *status) {
    uint32_t count = code->instructions.count;
    Nesting nesting = {.is_gone = NEW(bool, count, status)};
    if (!nesting.is_gone) return false;
    for (Ref at = 0; at < count && status_ok(status); at++) {
        const char *fault = check_instruction(code, at);
        if (!fault && pruned) fault = check_place(code, at, &nesting);
        if (fault) status_fail(status, "t%u (%s) %s", at, op_traits[code->instructions.items[at].op].name, fault);
    }
    if (nesting.depth) status_fail(status, "a loop has no end");
    for (uint32_t i = 0; i < code->results.count; i++)
        if (code->results.items[i] >= count || nesting.is_gone[code->results.items[i]])
            status_fail(status, "result %u is no value outside the loops", i + 1);
    free(nesting.is_gone);
    return status_ok(status);
}

bool code_verify_pass(const Code *code, const char *pass, bool pruned, Status *status) {
    if (!status_ok(status) || !getenv("DEW_VERIFY")) return status_ok(status);
    if (code_verify(code, pruned, status)) return true;
    if (status->code == STATUS_ERROR) status_append(status, ", after %s: this is a fault in dew", pass);
    return false;
}
