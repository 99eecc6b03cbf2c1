#include "ir/listing.h"

#include <inttypes.h>

#include "base/number.h"

static void list_part(Buffer *out, Type type, uint32_t part) {
    if (type.shape != SCALAR) buffer_format(out, ".%u", part + 1);
}

static void list_value(Buffer *out, const Kernel *kernel, const Instruction *instruction) {
    Component component = instruction->component;
    if (instruction->op == OP_CONSTANT && is_float(component)) {
        buffer_put(out, number_write(instruction->value.real, component != F64).text);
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
        buffer_format(out, "%s(", op_traits[instruction->op].name);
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
