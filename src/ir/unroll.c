#include "ir/unroll.h"

#include "ir/passes.h"
#include "ir/verify.h"

/* A longer loop loses little to its own counting. The last bounds what all the loops of one code may add to it. */
enum { MOST_ROUNDS = 64, MOST_UNROLLED = 1200, MOST_GROWTH = 5000 };

typedef struct {
    const Instruction *old;
    Writer writer;
    Ref *moved;
    Ref *ends; /* of each head whose loop is to be unrolled; else 0 */
} Unroller;

/* Gives 0 unless every lane runs the same few. */
static size_t count_rounds(const Instruction *old, Ref end) {
    const Instruction *head = &old[old[end].operands[0]], *test = &old[end];
    const Instruction *first = &old[head->operands[0]], *last = &old[head->operands[1]];
    do test = &old[test->operands[test->op == OP_END]];
    while (test->op != OP_WHILE);
    const Instruction *condition = &old[test->operands[1]];
    if (first->op != OP_CONSTANT || last->op != OP_CONSTANT || condition->op != OP_CONSTANT) return 0;
    if (!condition->value.whole || first->value.whole > last->value.whole) return 0;
    uint64_t more = (uint64_t)last->value.whole - (uint64_t)first->value.whole;
    return more < MOST_ROUNDS ? more + 1 : 0;
}

/* Inner loops go first. `sizes` has how many instructions the code and each open loop have come to so far. */
static bool choose_loops(const Code *code, Ref *ends) {
    const Instruction *old = code->instructions.items;
    size_t sizes[1 + LIMIT_LOOP_DEPTH] = {0}, *size = sizes, growth = 0;
    bool any = false;
    for (Ref at = 0; at < code->instructions.count; at++) {
        if (old[at].op == OP_LOOP) *++size = 0;
        *size += op_class(old[at].op) != OPS_LOOP;
        if (old[at].op != OP_END || size == sizes) continue;
        size_t body = *size--, rounds = count_rounds(old, at), unrolled = rounds * body;
        bool unrolls = rounds && unrolled <= MOST_UNROLLED && growth + unrolled <= MOST_GROWTH;
        *size += unrolls ? unrolled : body;
        if (!unrolls) continue;
        ends[old[at].operands[0]] = at;
        growth += unrolled - body;
        any = true;
    }
    return any;
}

static void write_range(Unroller *unroller, Ref first, Ref end);

/* An OP_NEXT holds its value until all have been found, since the states change together. */
static void write_rounds(Unroller *unroller, Ref head) {
    const Instruction *old = unroller->old;
    Ref *moved = unroller->moved, end = unroller->ends[head], body = head + 1, nexts = end;
    for (; old[body].op == OP_STATE; body++) moved[body] = moved[old[body].operands[1]];
    while (old[nexts - 1].op == OP_NEXT) nexts--;
    int64_t first = old[old[head].operands[0]].value.whole;
    for (size_t round = 0, rounds = count_rounds(old, end); round < rounds; round++) {
        moved[head] = write_whole(&unroller->writer, old[head].component, first + (int64_t)round);
        write_range(unroller, body, nexts);
        for (Ref at = nexts; at < end; at++) moved[at] = moved[old[at].operands[2]];
        for (Ref at = nexts; at < end; at++) moved[old[at].operands[1]] = moved[at];
    }
}

/* The head of the loop that an instruction tests for or takes a final value from, if that is unrolled; else 0. */
static Ref unrolled_head(const Unroller *unroller, const Instruction *instruction) {
    if (instruction->op != OP_WHILE && instruction->op != OP_FINAL) return 0;
    Ref head = instruction->operands[0];
    if (instruction->op == OP_FINAL) head = unroller->old[head].operands[0];
    return unroller->ends[head] ? head : 0;
}

static void write_range(Unroller *unroller, Ref first, Ref end) {
    Ref *moved = unroller->moved;
    for (Ref at = first; at < end && status_ok(unroller->writer.status); at++) {
        const Instruction *instruction = &unroller->old[at];
        Ref head = unrolled_head(unroller, instruction);
        if (unroller->ends[at]) {
            write_rounds(unroller, at);
            at = unroller->ends[at];
        } else if (!head) {
            moved[at] = write_again(&unroller->writer, instruction_moved(*instruction, moved));
        } else if (instruction->op == OP_FINAL) {
            moved[at] = moved[head + 1 + instruction->slot];
        }
    }
}

bool code_unroll(Code *code, Status *status) {
    if (!code_has(code, OP_LOOP)) return true;
    Code old = *code;
    Ref *lists = NEW(Ref, 2 * (size_t)old.instructions.count, status);
    if (!lists) return false;
    Unroller unroller = {.old = old.instructions.items, .moved = lists, .ends = lists + old.instructions.count};
    if (choose_loops(&old, unroller.ends)) {
        if (writer_open(&unroller.writer, code, status)) write_range(&unroller, 0, old.instructions.count);
        writer_finish(&unroller.writer, &old, unroller.moved, "unrolling");
        code_free(&old);
    }
    free(lists);
    return status_ok(status);
}
