/* The statements of a kernel that compute one element. Instruction N is the constant tN, and a loop's state is
 * also the variable sN. */
#include "emit/frame.h"

/* hipRTC's time grows faster than the square of a run of statements. In a kernel of over MOST_WHOLE instructions, where
 * that begins to tell, such runs are cut into functions. */
enum { MOST_WHOLE = 4000, PIECE = 1000 };

typedef struct {
    Unit *unit;
    const Kernel *kernel;
    const Ref *operands; /* of the text being expanded */
    int depth;
} Element;

static const Instruction *instruction_at(const Element *element, Ref ref) {
    return &element->kernel->code.instructions.items[ref];
}
static const char *type_of_ref(const Element *element, Ref ref) {
    return element->unit->target->types[instruction_at(element, ref)->component].scalar;
}

static void write_operand(void *context, Buffer *out, unsigned index) {
    const Element *element = context;
    Ref ref = element->operands[index == 9 ? 0 : index];
    const Instruction *instruction = instruction_at(element, ref);
    if (index == 9)
        buffer_put(out, "(long long)(first + k + 1)");
    else if (instruction->op == OP_CONSTANT)
        unit_write_literal(element->unit, out, instruction->component, instruction->value, false);
    else if (instruction->op != OP_UNIFORM)
        buffer_format(out, "t%u", ref);
    else if (instruction->slot < FRAME_DIRECT_UNIFORMS)
        buffer_format(out, "value%u", instruction->slot);
    else
        buffer_format(out, "(*(const %s *)(values + %u))", type_of_ref(element, ref),
                      8 * (instruction->slot - FRAME_DIRECT_UNIFORMS));
}

void element_expand(Unit *unit, const Kernel *kernel, const char *text, const Ref *operands) {
    Component component = kernel->code.instructions.items[operands[0]].component;
    unit_expand(unit, &unit->code, text, component, component, write_operand, &(Element){unit, kernel, operands, 0});
}

static Buffer *line(const Element *element) {
    return buffer_format(&element->unit->code, "%*s", 4 * element->depth, ""), &element->unit->code;
}

static void write_loop_part(Element *element, Ref ref) {
    const Instruction *instruction = instruction_at(element, ref);
    const Ref *operands = instruction->operands;
    const char *text = "";
    switch (instruction->op) {
    case OP_LOOP:
        for (Ref state = ref + 1; instruction_at(element, state)->op == OP_STATE; state++) {
            buffer_format(line(element), "%s s%u = ", type_of_ref(element, state), state);
            element_expand(element->unit, element->kernel, "$1;\n", instruction_at(element, state)->operands);
        }
        buffer_put(line(element), "for (int ");
        element_expand(element->unit, element->kernel, "$2 = $0; $2 <= $1; $2++) {\n",
                       (Ref[]){operands[0], operands[1], ref});
        element->depth++;
        break;
    case OP_WHILE: line(element), text = "if (!$1) break;\n"; break;
    case OP_NEXT: buffer_format(line(element), "s%u = ", operands[1]), text = "$2;\n"; break;
    default:
        buffer_format(line(element), "if (t%u == %d) break;\n", operands[0], INT32_MAX);
        element->depth--;
        buffer_put(line(element), "}\n");
    }
    element_expand(element->unit, element->kernel, text, operands);
}

static void write_value(Element *element, Ref ref) {
    const Instruction *instruction = instruction_at(element, ref);
    Unit *unit = element->unit;
    Buffer *out = &unit->code;
    Name own;
    switch (instruction->op) {
    case OP_LOAD:
        buffer_format(out, element->kernel->pattern ? "in%u[(first + k) * %u + %u]" : "g%u.at[k * %u + %u]",
                      instruction->slot, shape_count(element->kernel->inputs.items[instruction->slot].shape),
                      instruction->part);
        break;
    case OP_POSITION: buffer_format(out, "(%s)(first + k + 1)", type_of_ref(element, ref)); break;
    case OP_STATE: buffer_format(out, "s%u", ref); break;
    case OP_FINAL:
        buffer_format(out, "s%u",
                      instruction_at(element, instruction->operands[0])->operands[0] + 1 + instruction->slot);
        break;
    case OP_GATHER:
        buffer_format(out, "table%u[%u + %uLL * ", instruction->slot, instruction->part,
                      shape_count(element->kernel->tables.items[instruction->slot].shape));
        element_expand(unit, element->kernel, "$0]", instruction->operands);
        break;
    default:
        element->operands = instruction->operands;
        unit_expand(
            unit, out,
            angle_spelling(unit, instruction, &own)
                ? own.text
                : target_spelling(unit->target, instruction->op, instruction->source, instruction->component)->text,
            instruction->source, instruction->component, write_operand, element);
    }
}

static bool is_loop_part(Op op) { return op == OP_LOOP || (op >= OP_WHILE && op <= OP_END); }
static bool is_statement(Op op) { return op != OP_CONSTANT && op != OP_UNIFORM; }

static void write_statement(Element *element, Ref ref, bool declared) {
    if (!is_statement(instruction_at(element, ref)->op)) return;
    if (declared)
        buffer_format(line(element), "t%u = ", ref);
    else
        buffer_format(line(element), "const %s t%u = ", type_of_ref(element, ref), ref);
    write_value(element, ref);
    buffer_put(&element->unit->code, ";\n");
}

/* For each instruction the last that reads it, where a result is read after all. NULL on failure. */
static Ref *find_last_uses(const Code *code, Status *status) {
    Ref *last_uses = NEW(Ref, code->instructions.count, status);
    if (!last_uses) return NULL;
    for (Ref ref = 0; ref < code->instructions.count; ref++)
        for (unsigned i = 0; i < code->instructions.items[ref].count; i++)
            last_uses[code->instructions.items[ref].operands[i]] = ref;
    for (uint32_t i = 0; i < code->results.count; i++) last_uses[code->results.items[i]] = code->instructions.count;
    return last_uses;
}

/* Makes a function of the PIECE instructions from `start`. What is read after them is declared before it. */
static void write_piece(Element *element, Ref start, const Ref *last_uses) {
    Ref end = start + PIECE;
    for (Ref ref = start; ref < end; ref++)
        if (last_uses[ref] >= end && is_statement(instruction_at(element, ref)->op))
            buffer_format(line(element), "%s t%u;\n", type_of_ref(element, ref), ref);
    buffer_put(line(element), "[&]() __attribute__((noinline)) {\n");
    element->depth++;
    for (Ref ref = start; ref < end; ref++) write_statement(element, ref, last_uses[ref] >= end);
    element->depth--;
    buffer_put(line(element), "}();\n");
}

void element_write(Unit *unit, const Kernel *kernel) {
    Element element = {unit, kernel, .depth = 3};
    Ref count = kernel->code.instructions.count;
    Ref *last_uses = unit->target->pieces && count > MOST_WHOLE ? find_last_uses(&kernel->code, unit->status) : NULL;
    for (Ref ref = 0, end; ref < count; ref = end + 1) {
        for (end = ref; end < count && !is_loop_part(instruction_at(&element, end)->op);) end++;
        for (; last_uses && end - ref >= PIECE; ref += PIECE) write_piece(&element, ref, last_uses);
        for (; ref < end; ref++) write_statement(&element, ref, false);
        if (end < count) write_loop_part(&element, end);
    }
    free(last_uses);
}
