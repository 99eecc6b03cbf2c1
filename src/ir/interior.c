#include "ir/interior.h"

#include "ir/passes.h"
#include "ir/verify.h"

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

/* Only choices and sums of integers become simpler, so no float changes. */
static Ref write_other(Writer *writer, Instruction instruction) {
    bool may_fold = instruction.op == OP_SELECT || op_class(instruction.op) == OPS_LOGIC ||
                    (op_class(instruction.op) == OPS_OPERATOR && !is_float(instruction.component));
    if (!may_fold) return write_instruction(writer, instruction);
    return write_op(writer, instruction.op, instruction.component, instruction.operands, instruction.count);
}

static void rewrite(const Code *code, const Trend *trends, Interior *interior, Writer *writer, Ref *moved) {
    for (Ref at = 0; at < code->instructions.count; at++) {
        const Instruction *instruction = &code->instructions.items[at];
        Assumption assumption;
        if (!find_index(code, instruction, &assumption) || trends[assumption.index].along == ALONG_UNKNOWN) {
            moved[at] = write_other(writer, instruction_moved(*instruction, moved));
            continue;
        }
        assumption.along = trends[assumption.index].along;
        (void)LIST_PUSH(interior->assumptions, assumption, writer->status);
        moved[at] = write_assumed(writer, instruction_moved(*instruction, moved));
    }
    for (uint32_t i = 0; i < code->results.count; i++)
        (void)LIST_PUSH(interior->code.results, moved[code->results.items[i]], writer->status);
}

bool interior_make(const Code *code, Interior *interior, Status *status) {
    if (!code_has(code, OP_OFFSET)) return true;
    Writer writer;
    Trend *trends = trends_find(code, false, status);
    Ref *moved = NEW(Ref, code->instructions.count, status);
    if (writer_open(&writer, &interior->code, status)) rewrite(code, trends, interior, &writer, moved);
    writer_close(&writer);
    free(moved);
    free(trends);
    if (interior->assumptions.count)
        return code_verify_pass(&interior->code, "finding the interior", false, status) &&
               code_prune(&interior->code, status);
    code_free(&interior->code);
    return status_ok(status);
}

void interior_free(Interior *interior) {
    free(interior->assumptions.items);
    code_free(&interior->code);
}

/* With every coordinate at 0, an index's interval is that of the part which is added to its coordinate. */
void interior_narrow(const Interior *interior, const Code *code, Box *box, Interval *intervals) {
    intervals_find(code, &(Box){.uniforms = box->uniforms}, intervals);
    for (uint32_t i = 0; i < interior->assumptions.count; i++) {
        Assumption assumption = interior->assumptions.items[i];
        Interval added = intervals[assumption.index];
        __int128 least = 1 - (__int128)added.low, most = (__int128)intervals[assumption.length].low - added.high;
        bool is_steady = assumption.along == ALONG_NONE;
        if (is_steady && least <= 0 && most >= 0) continue;

        Interval *coordinate = &box->coordinates[is_steady ? 0 : assumption.along];
        if (is_steady || least > coordinate->high || most < coordinate->low) {
            *coordinate = (Interval){.low = 0, .high = -1};
            return;
        }
        if (least > coordinate->low) coordinate->low = (int64_t)least;
        if (most < coordinate->high) coordinate->high = (int64_t)most;
    }
}
