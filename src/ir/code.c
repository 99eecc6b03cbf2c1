#include "ir/code.h"

#include "base/limits.h"
#include "lang/expr.h"

_Static_assert(sizeof(Instruction) == 24, "an instruction must have no padding");

void code_free(Code *code) {
    free(code->instructions.items);
    free(code->results.items);
    *code = (Code){0};
}

bool code_copy(const Code *code, Code *copy, Status *status) {
    *copy = (Code){0};
    return LIST_COPY(copy->instructions, code->instructions, status) && LIST_COPY(copy->results, code->results, status);
}

bool writer_open(Writer *writer, Code *code, Status *status) {
    *code = (Code){0};
    *writer = (Writer){.code = code, .status = status};
    write_constant(writer, BOOL, (Scalar){0}); /* so that 0 is always an instruction */
    return status_ok(status);
}

void writer_close(Writer *writer) { table_free(&writer->known); }

Ref write_instruction(Writer *writer, Instruction instruction) {
    Code *code = writer->code;
    if (code->instructions.count >= LIMIT_OPERATIONS) expr_fail_size((Place){0}, writer->status);
    if (!status_ok(writer->status) || !LIST_RESERVE(code->instructions, 1, writer->status)) return 0;
    uint32_t number = table_add(&writer->known, &instruction, sizeof instruction, writer->status);
    if (number == code->instructions.count) code->instructions.items[code->instructions.count++] = instruction;
    return number == NOT_FOUND ? 0 : number;
}

Ref write_constant(Writer *writer, Component component, Scalar value) {
    return write_instruction(writer, (Instruction){.op = OP_CONSTANT, .component = component, .value = value});
}

Ref write_conversion(Writer *writer, Ref operand, Component to) {
    return write_op(writer, OP_CONVERT, to, &operand, 1);
}

Ref write_step(Writer *writer, Instruction instruction, const Ref *operands, size_t count) {
    instruction.count = (uint8_t)count;
    for (size_t i = 0; i < count; i++) instruction.operands[i] = operands[i];
    instruction.source = writer_component(writer, operands[count - 1]);
    if (op_has_own_slot(instruction.op)) instruction.slot = writer->code->instructions.count;
    return write_instruction(writer, instruction);
}

Ref write_again(Writer *writer, Instruction instruction) {
    OpClass class = op_class(instruction.op);
    if (!instruction.count) return write_instruction(writer, instruction);
    bool is_whole = !is_float(instruction.component) && !is_float(instruction.source);
    bool is_plain = class != OPS_LOOP && class != OPS_MEMORY && !instruction.slot && !instruction.part;
    if (class == OPS_CHOICE || (is_whole && is_plain))
        return write_op(writer, instruction.op, instruction.component, instruction.operands, instruction.count);
    return write_step(writer, instruction, instruction.operands, instruction.count);
}

Ref write_binary(Writer *writer, Op op, Ref a, Ref b) {
    return write_op(writer, op, op_class(op) == OPS_COMPARISON ? BOOL : writer_component(writer, a), (Ref[]){a, b}, 2);
}

Ref write_choice(Writer *writer, Ref condition, Ref yes, Ref no) {
    return write_op(writer, OP_SELECT, writer_component(writer, yes), (Ref[]){condition, yes, no}, 3);
}

Ref write_plus(Writer *writer, Ref a, int64_t whole) {
    return write_binary(writer, OP_ADD, a, write_whole(writer, writer_component(writer, a), whole));
}

Instruction instruction_moved(Instruction instruction, const Ref *moved) {
    for (unsigned i = 0; i < instruction.count; i++) instruction.operands[i] = moved[instruction.operands[i]];
    return instruction;
}

/* Of two operands that may change places, gives whether one is a constant, and makes that the second. */
static bool put_constant_last(const Writer *writer, Ref pair[2]) {
    const Instruction *known = writer->code->instructions.items;
    if (known[pair[0]].op == OP_CONSTANT) {
        Ref constant = pair[0];
        pair[0] = pair[1];
        pair[1] = constant;
    }
    return known[pair[1]].op == OP_CONSTANT;
}

/* Indices count from 1 and offsets from 0, so the constants of an integer sum often cancel. Gives 0 if the
 * instruction is no simpler in another form. */
static Ref simplify_integers(Writer *writer, Instruction instruction) {
    const Instruction *known = writer->code->instructions.items;
    Ref *refs = instruction.operands;
    if (instruction.op == OP_SUBTRACT && known[refs[1]].op == OP_CONSTANT)
        return write_binary(writer, OP_ADD, refs[0], write_op(writer, OP_NEGATE, instruction.component, refs + 1, 1));
    if ((instruction.op != OP_ADD && instruction.op != OP_MULTIPLY) || !put_constant_last(writer, refs)) return 0;
    if (known[refs[1]].value.whole == (instruction.op == OP_MULTIPLY)) return refs[0];

    Instruction inner = known[refs[0]];
    if (instruction.op != OP_ADD || inner.op != OP_ADD || !put_constant_last(writer, inner.operands)) return 0;
    return write_binary(writer, OP_ADD, inner.operands[0], write_binary(writer, OP_ADD, inner.operands[1], refs[1]));
}

static Ref write_power(Writer *writer, Component component, Ref base, int exponent) {
    if (exponent == 1) return base;
    if (exponent < 0) {
        /* Dividing first, since a power could overflow where its reciprocal is a denormal. */
        Ref one = write_constant(writer, component, (Scalar){.real = 1});
        Ref reciprocal = write_op(writer, OP_DIVIDE, component, (Ref[]){one, base}, 2);
        return write_power(writer, component, reciprocal, -exponent);
    }
    Ref factor = write_power(writer, component, base, exponent % 2 ? exponent - 1 : exponent / 2);
    return write_op(writer, OP_MULTIPLY, component, (Ref[]){factor, exponent % 2 ? base : factor}, 2);
}

/* Multiplied out, x^n can be n - 1 units in the last place off, and a math function is allowed 4. */
static bool is_small_exponent(const Instruction *exponent) {
    double value = exponent->value.real;
    return exponent->op == OP_CONSTANT && value >= -2 && value <= 5 && value != 0 && value == (int)value;
}

Ref write_op(Writer *writer, Op op, Component component, const Ref *operands, size_t count) {
    const Instruction *known = writer->code->instructions.items;
    Instruction instruction = {.op = op, .component = component, .count = (uint8_t)count};
    Scalar values[3] = {{0}};
    bool constant = true;
    for (size_t i = 0; i < count; i++) {
        instruction.operands[i] = operands[i];
        instruction.source = known[operands[i]].component;
        constant &= known[operands[i]].op == OP_CONSTANT;
        values[i] = known[operands[i]].value;
    }
    if (!status_ok(writer->status)) return 0;
    if (constant)
        return write_constant(writer, component,
                              instruction_apply(&instruction, values[0], values[1], values[2], writer->status));
    const Ref *refs = instruction.operands;
    if (op == OP_CONVERT && instruction.source == component) return refs[0];
    if (op == OP_SELECT && known[refs[0]].op == OP_CONSTANT) return refs[values[0].whole ? 1 : 2];
    if (op == OP_POW && is_small_exponent(&known[refs[1]]))
        return write_power(writer, component, refs[0], (int)values[1].real);
    Ref simpler = component == I32 || component == I64 ? simplify_integers(writer, instruction) : 0;
    if (simpler) return simpler;
    /* One order for both spellings, so that they share an instruction. */
    if ((op == OP_ADD || op == OP_MULTIPLY) && refs[0] > refs[1]) {
        instruction.operands[0] = operands[1];
        instruction.operands[1] = operands[0];
    }
    return write_instruction(writer, instruction);
}
