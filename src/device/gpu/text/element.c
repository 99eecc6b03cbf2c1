/* The function that computes one element of a kernel. It takes the element's position from 0, the components xN of
 * each streamed input, and room yN for those of each result. Instruction N is the constant tN, and a loop's state is
 * also the variable sN. */
#include "device/gpu/text/parts.h"

/* hipRTC's time grows faster than the square of a run of statements. In a kernel of over MOST_WHOLE instructions, where
 * that begins to tell, such runs are cut into functions. */
enum { MOST_WHOLE = 4000, PIECE = 1000 };

typedef struct {
    Unit *unit;
    const Kernel *kernel;
    const Ref *operands; /* of the text being expanded */
    int depth;
    const Ref *last_uses; /* of each instruction, if the kernel comes in pieces; or NULL */
    Ref piece_end;        /* of the one being written, or 0 */
} Element;

static const Instruction *instruction_at(const Element *element, Ref ref) {
    return &element->kernel->code.instructions.items[ref];
}
static const char *type_of_ref(const Element *element, Ref ref) {
    return element->unit->target->types[instruction_at(element, ref)->component].scalar;
}

void value_write(const Unit *unit, Buffer *out, Component component, size_t number) {
    if (number < TEXT_DIRECT_VALUES)
        buffer_format(out, "value%zu", number);
    else
        buffer_format(out, "(*(const %s *)(values + %zu))", unit->target->types[component].scalar,
                      8 * (number - TEXT_DIRECT_VALUES));
}

static void write_operand(void *context, Buffer *out, unsigned index) {
    const Element *element = context;
    Ref ref = element->operands[index];
    const Instruction *instruction = instruction_at(element, ref);
    if (instruction->op == OP_CONSTANT)
        unit_write_literal(element->unit, out, instruction->component, instruction->value, false);
    else if (instruction->op != OP_UNIFORM)
        buffer_format(out, "t%u", ref);
    else
        value_write(element->unit, out, instruction->component, instruction->slot);
}

/* Writes a text in which $0 to $2 stand for the operands. */
static void expand(Element *element, const char *text, const Ref *operands) {
    Component component = instruction_at(element, operands[0])->component;
    element->operands = operands;
    unit_expand(element->unit, &element->unit->code, text, component, component, write_operand, element);
}

static Buffer *line(const Element *element) {
    Buffer *out = &element->unit->code;
    buffer_format(out, "%*s", 4 * element->depth, "");
    return out;
}

static void write_loop_part(Element *element, Ref ref) {
    const Instruction *instruction = instruction_at(element, ref);
    const Ref *operands = instruction->operands;
    switch (instruction->op) {
    case OP_LOOP:
        for (Ref state = ref + 1; instruction_at(element, state)->op == OP_STATE; state++) {
            buffer_format(line(element), "%s s%u = ", type_of_ref(element, state), state);
            expand(element, "$1;\n", instruction_at(element, state)->operands);
        }
        buffer_format(line(element), "for (%s ", type_of_ref(element, ref));
        expand(element, "$2 = $0; $2 <= $1; $2++) {\n", (Ref[]){operands[0], operands[1], ref});
        element->depth++;
        break;
    case OP_WHILE:
        buffer_put(line(element), "if (!");
        expand(element, "$1) break;\n", operands);
        break;
    case OP_NEXT:
        buffer_format(line(element), "s%u = ", operands[1]);
        expand(element, "$2;\n", operands);
        break;
    default:
        /* The counter must not overflow. */
        buffer_format(line(element), "if (t%u == %lld) break;\n", operands[0],
                      instruction_at(element, operands[0])->component == I64 ? INT64_MAX : (long long)INT32_MAX);
        element->depth--;
        buffer_put(line(element), "}\n");
    }
}

/* What is read after a piece is declared before it. */
static bool outlasts_piece(const Element *element, Ref ref) {
    return element->piece_end && element->last_uses[ref] >= element->piece_end;
}

static void begin_definition(const Element *element, Ref ref, const char *qualifier) {
    if (outlasts_piece(element, ref))
        buffer_format(line(element), "t%u = ", ref);
    else
        buffer_format(line(element), "%s%s t%u = ", qualifier, type_of_ref(element, ref), ref);
}

static bool merges(const Element *element, Ref ref, Ref when) {
    if (ref == element->kernel->code.instructions.count) return false;
    const Instruction *instruction = instruction_at(element, ref);
    return instruction->op == OP_MERGE && instruction->operands[0] == when;
}

static void write_branch_part(Element *element, Ref ref) {
    const Instruction *instruction = instruction_at(element, ref);
    if (instruction->op == OP_WHEN) {
        for (Ref merge = instruction->slot; merges(element, merge, ref); merge++) {
            begin_definition(element, merge, "");
            expand(element, "$2;\n", instruction_at(element, merge)->operands);
        }
        buffer_put(line(element), "if (");
        expand(element, "$0) {\n", instruction->operands);
        element->depth++;
        return;
    }
    buffer_format(line(element), "t%u = ", ref);
    expand(element, "$1;\n", instruction->operands);
    if (merges(element, ref + 1, instruction->operands[0])) return;
    element->depth--;
    buffer_put(line(element), "}\n");
}

/* The member of an Angle that stands for the instruction, or NULL if the target's own function serves. */
static const char *angle_member(const Unit *unit, const Instruction *instruction) {
    if (instruction->component != F32 || !unit->target->own_angles) return NULL;
    switch (instruction->op) {
    case OP_SIN: return "sine";
    case OP_COS: return "cosine";
    case OP_TAN: return "tangent()";
    default: return NULL;
    }
}

static void write_operation(Element *element, const Instruction *instruction) {
    Unit *unit = element->unit;
    const char *member = angle_member(unit, instruction);
    if (member) {
        source_include(unit, "angle.hpp");
        expand(element, unit_name(unit, SOURCE_SPACE "::Angle($0).%s", member).text, instruction->operands);
        return;
    }
    const Spelling *spelling =
        target_spelling(unit->target, instruction->op, instruction->source, instruction->component);
    element->operands = instruction->operands;
    unit_expand(unit, &unit->code, spelling->text, instruction->source, instruction->component, write_operand, element);
}

static void write_place(Element *element, const Instruction *access) {
    buffer_format(&element->unit->code, "%s[%u + %uLL * ", kernel_array_name(element->kernel, access->slot).text,
                  access->part, element->kernel->arrays.items[access->slot].scale);
    expand(element, "$0]", access->operands);
}

/* Only a kernel for users, or one of 2^31 elements or more, still divides. Every position is one that exists, so the
 * first axis needs no remainder. The last needs no quotient. */
static const char *coordinate_text(const Instruction *coordinate) {
    if (coordinate->part == 1) return "($T)(($U)$0 / ($U)$1)";
    return coordinate->slot ? "($T)(($U)$0 % ($U)$2)" : "($T)(($U)$0 / ($U)$1 % ($U)$2)";
}

static void write_value(Element *element, Ref ref) {
    const Instruction *instruction = instruction_at(element, ref);
    Buffer *out = &element->unit->code;
    switch (instruction->op) {
    case OP_LOAD:
        if (kernel_streams(element->kernel, instruction))
            buffer_format(out, "x%u[%u]", instruction->slot, instruction->part);
        else
            write_place(element, instruction);
        break;
    case OP_DEPOSIT: expand(element, "depositor.add($0, $1, $2)", instruction->operands); break;
    case OP_COORDINATE: expand(element, coordinate_text(instruction), instruction->operands); break;
    case OP_POSITION: buffer_format(out, "(%s)position", type_of_ref(element, ref)); break;
    case OP_STATE: buffer_format(out, "s%u", ref); break;
    case OP_FINAL:
        buffer_format(out, "s%u",
                      instruction_at(element, instruction->operands[0])->operands[0] + 1 + instruction->slot);
        break;
    default: write_operation(element, instruction);
    }
}

static bool is_loop_part(Op op) { return op_class(op) == OPS_LOOP && op != OP_STATE && op != OP_FINAL; }

static bool is_statement(const Element *element, Ref ref) {
    Op op = instruction_at(element, ref)->op;
    return op == OP_POSITION ? kernel_uses_position(element->kernel)
                             : op != OP_CONSTANT && op != OP_UNIFORM && op != OP_STORE;
}

static void write_statement(Element *element, Ref ref) {
    Op op = instruction_at(element, ref)->op;
    if (is_loop_part(op)) {
        write_loop_part(element, ref);
    } else if (op_class(op) == OPS_BRANCH) {
        write_branch_part(element, ref);
    } else if (is_statement(element, ref)) {
        begin_definition(element, ref, "const ");
        write_value(element, ref);
        buffer_put(&element->unit->code, ";\n");
    }
}

/* For each instruction the last that reads it, where a result is read after all. NULL on failure. */
static Ref *find_last_uses(const Code *code, Status *status) {
    Ref *last_uses = NEW(Ref, code->instructions.count, status);
    if (!last_uses) return NULL;
    for (Ref ref = 0; ref < code->instructions.count; ref++)
        for (unsigned i = 0; i < code->instructions.items[ref].count; i++)
            last_uses[code->instructions.items[ref].operands[i]] = ref;
    for (uint32_t i = 0; i < code->results.count; i++) {
        const Instruction *result = &code->instructions.items[code->results.items[i]];
        last_uses[code->results.items[i]] = code->instructions.count;
        for (unsigned j = 0; result->op == OP_STORE && j < result->count; j++)
            last_uses[result->operands[j]] = code->instructions.count;
    }
    return last_uses;
}

/* A piece may hold whole branches that are short, but no other part of a branch or a loop. Gives where one from `start`
 * must end at the latest, or else the first place after PIECE instructions. */
static Ref find_piece_end(const Element *element, Ref start) {
    Ref end = start;
    while (end < element->kernel->code.instructions.count && end - start < PIECE) {
        const Instruction *next = instruction_at(element, end);
        if (next->op == OP_WHEN && next->slot - end < PIECE) {
            Ref when = end;
            for (end = next->slot; merges(element, end, when);) end++;
        } else if (is_loop_part(next->op) || op_class(next->op) == OPS_BRANCH) {
            break;
        } else {
            end++;
        }
    }
    return end;
}

static void write_piece(Element *element, Ref start, Ref end) {
    element->piece_end = end;
    for (Ref ref = start; ref < end; ref++)
        if (outlasts_piece(element, ref) && is_statement(element, ref))
            buffer_format(line(element), "%s t%u;\n", type_of_ref(element, ref), ref);
    buffer_put(line(element), "[&]() __attribute__((noinline)) {\n");
    element->depth++;
    for (Ref ref = start; ref < end; ref++) write_statement(element, ref);
    element->depth--;
    buffer_put(line(element), "}();\n");
    element->piece_end = 0;
}

static void write_statements(Element *element) {
    const Code *code = &element->kernel->code;
    Ref count = code->instructions.count;
    bool in_pieces = element->unit->target->pieces && count > MOST_WHOLE;
    Ref *last_uses = in_pieces ? find_last_uses(code, element->unit->status) : NULL;
    element->last_uses = last_uses;
    for (Ref start = 0, end; start < count; start = end) {
        end = (Ref)size_max(find_piece_end(element, start), start + 1);
        if (last_uses && end - start >= PIECE)
            write_piece(element, start, end);
        else
            for (Ref ref = start; ref < end; ref++) write_statement(element, ref);
    }
    free(last_uses);
}

static void write_results(Element *element) {
    const Kernel *kernel = element->kernel;
    for (uint32_t i = 0; i < kernel->code.results.count; i++) {
        const Instruction *result = kernel_result(kernel, i);
        Buffer *out = line(element);
        if (!stores_results(kernel))
            buffer_format(out, "y%u[0]", i);
        else if (kernel_streams(kernel, result))
            buffer_format(out, "y%u[%u]", result->slot - kernel->input_count, result->part);
        else
            write_place(element, result);
        expand(element, " = $0;\n", result->op == OP_STORE ? &result->operands[1] : &kernel->code.results.items[i]);
    }
}

void element_write(Unit *unit, const Kernel *kernel) {
    Buffer *out = &unit->code;
    buffer_put(out, "    const auto element = [&](unsigned long long position");
    for (uint32_t i = 0; i < kernel->input_count; i++)
        if (kernel->arrays.items[i].is_streamed)
            buffer_format(out, ", const %s *x%u", stored_name(unit, kernel->arrays.items[i].type.component), i);
    for (uint32_t i = 0; i < result_count(kernel); i++)
        if (!stores_results(kernel) || output_is_listed(kernel, i)) buffer_format(out, ", Result%u::Value *y%u", i, i);
    buffer_put(out, ") __attribute__((always_inline)) {\n");
    Element element = {.unit = unit, .kernel = kernel, .depth = 2};
    write_statements(&element);
    write_results(&element);
    buffer_put(out, "    };\n");
}
