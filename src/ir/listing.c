#include "ir/listing.h"

#include <inttypes.h>

#include "base/number.h"

#define NAME(OP, name) [OP_##OP] = #name,

/* clang-format off */
static const char *const op_names[OP_COUNT] = {
    NAME(POSITION, position) NAME(EXTENT, extent) NAME(LOOP, loop) NAME(STATE, state) NAME(WHILE, while)
    NAME(NEXT, next) NAME(END, end) NAME(FINAL, final) NAME(OFFSET, offset) NAME(COORDINATE, coordinate)
    NAME(CONVERT, convert) NAME(FIT, fit) NAME(FIT_BITS, fit_bits) NAME(SELECT, select) NAME(NEGATE, negate)
    NAME(ADD, add) NAME(SUBTRACT, subtract) NAME(MULTIPLY, multiply) NAME(DIVIDE, divide)
    NAME(FLOOR_DIVIDE, floor_divide) NAME(REMAINDER, remainder) NAME(MULTIPLY_HIGH, multiply_high) NAME(FMA, fma)
    NAME(ABS, abs) NAME(MIN, min) NAME(MAX, max)
    NAME(COPYSIGN, copysign) NAME(FLOOR, floor) NAME(CEIL, ceil) NAME(TRUNC, trunc) NAME(ROUND, round)
    NAME(SQRT, sqrt) NAME(RSQRT, rsqrt) NAME(NOT, not) NAME(AND, and) NAME(OR, or) NAME(XOR, xor)
    NAME(SHIFT_LEFT, shift_left) NAME(SHIFT_RIGHT, shift_right) NAME(LESS, less) NAME(LESS_EQUAL, less_equal)
    NAME(GREATER, greater) NAME(GREATER_EQUAL, greater_equal) NAME(EQUAL, equal) NAME(NOT_EQUAL, not_equal)
    LIBRARY_OPS_1(NAME) LIBRARY_OPS_2(NAME)
};
/* clang-format on */

static void list_part(Buffer *out, Type type, uint32_t part) {
    if (type.shape != SCALAR) buffer_format(out, ".%u", part + 1);
}

static void list_value(Buffer *out, const Kernel *kernel, const Instruction *instruction) {
    Component component = instruction->component;
    if (instruction->op == OP_CONSTANT && is_float(component)) {
        buffer_put(out, number_write(instruction->value.real, component == F32).text);
    } else if (instruction->op == OP_CONSTANT) {
        buffer_format(out, "%" PRId64, instruction->value.whole);
    } else if (instruction->op == OP_UNIFORM) {
        buffer_format(out, "value%u", instruction->slot);
    } else if (instruction->op == OP_LOAD) {
        buffer_format(out, "in%u", instruction->slot);
        list_part(out, kernel->inputs.items[instruction->slot], instruction->part);
    } else if (instruction->op == OP_GATHER) {
        buffer_format(out, "table%u[t%u]", instruction->slot, instruction->operands[0]);
        list_part(out, kernel->tables.items[instruction->slot], instruction->part);
    } else {
        buffer_format(out, "%s(", op_names[instruction->op]);
        for (unsigned i = 0; i < instruction->count; i++)
            buffer_format(out, "%st%u", i ? ", " : "", instruction->operands[i]);
        if (instruction->op == OP_FINAL) buffer_format(out, ", state %u", instruction->slot + 1);
        buffer_put(out, ")");
    }
}

void kernel_list(const Kernel *kernel, Buffer *out) {
    const Code *code = &kernel->code;
    int depth = 0;
    for (Ref at = 0; at < code->instructions.count; at++) {
        const Instruction *instruction = &code->instructions.items[at];
        depth -= instruction->op == OP_END;
        buffer_format(out, "%*st%u: %s = ", 4 * depth, "", at, component_name(instruction->component));
        list_value(out, kernel, instruction);
        buffer_put(out, "\n");
        depth += instruction->op == OP_LOOP;
    }
    for (uint32_t i = 0; i < code->results.count; i++)
        buffer_format(out, "%st%u", i ? ", " : "return ", code->results.items[i]);
    buffer_put(out, "\n");
}
