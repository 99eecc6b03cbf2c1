#include "ir/listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

ArrayName kernel_array_name(const Kernel *kernel, uint32_t number) {
    const KernelArray *arrays = kernel->arrays.items, *own = &arrays[number];
    unsigned before = 0;
    for (uint32_t i = 0; i < number; i++)
        before += arrays[i].is_written == own->is_written && arrays[i].is_indexed == own->is_indexed;
    ArrayName name;
    snprintf(name.text, sizeof name.text, "%s%u", own->is_written ? "out" : own->is_indexed ? "table" : "in", before);
    return name;
}

static void list_place(Buffer *out, const Kernel *kernel, const Instruction *access) {
    buffer_format(out, "%s[t%u]", kernel_array_name(kernel, access->slot).text, access->operands[0]);
    if (kernel->arrays.items[access->slot].type.structure != SCALAR) buffer_format(out, ".%u", access->part + 1);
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
        list_place(out, kernel, instruction);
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
        if (instruction->op == OP_STORE) continue;
        depth -= instruction->op == OP_END;
        buffer_format(out, "%*st%u: %s = ", 4 * depth, "", at, component_name(instruction->component));
        list_value(out, kernel, instruction);
        buffer_put(out, "\n");
        depth += instruction->op == OP_LOOP;
    }
    for (uint32_t i = 0; i < code->results.count; i++) {
        const Instruction *result = kernel_result(kernel, i);
        if (result->op == OP_STORE) list_place(out, kernel, result);
        buffer_format(out, result->op == OP_STORE ? " = t%u\n" : "fold t%u\n",
                      result->op == OP_STORE ? result->operands[1] : code->results.items[i]);
    }
}
