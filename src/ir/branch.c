#include "ir/branch.h"

#include "ir/analysis.h"
#include "ir/passes.h"
#include "ir/verify.h"
#include "lang/arms.h"

static bool find_choice(const Instruction *instruction, Choice *choice) {
    return choice_of(instruction->op, instruction->component == BOOL, instruction->operands, choice);
}

/* What is the same for every element is computed only once anyway, and a stream is read whether it is used or not. */
static void place(Arms *arms, const Kernel *kernel, const Spread *spreads, Ref at) {
    const Instruction *instruction = &kernel->code.instructions.items[at];
    Op op = instruction->op;
    bool stays = !instruction->count || spreads[at] == SPREAD_FIXED || kernel_streams(kernel, instruction);
    if (op == OP_END)
        arms_enter_loop(arms, instruction->operands[0], at);
    else if (op_class(op) == OPS_LOOP && op != OP_FINAL)
        arms_add_to_loop(arms, at);
    else if (stays)
        arms_add_outside(arms, at);
    else
        arms_add(arms, at, op_traits[op].cost);

    Choice choice;
    if (!stays && find_choice(instruction, &choice))
        arms_choose(arms, at, choice);
    else
        for (unsigned i = 0; i < instruction->count; i++) arms_use(arms, at, instruction->operands[i]);
    if (op == OP_LOOP) arms_leave_loop(arms);
}

static bool find_branches(Arms *arms, const Kernel *kernel) {
    const Code *code = &kernel->code;
    Spread *spreads = spreads_find(code, arms->status);
    if (!spreads) return false;
    for (uint32_t i = 0; i < code->results.count; i++) arms_keep(arms, code->results.items[i]);
    for (Ref at = arms->count; at-- && status_ok(arms->status);) place(arms, kernel, spreads, at);
    free(spreads);
    return arms_close(arms);
}

typedef struct {
    const Instruction *old;
    const Arms *arms;
    Code *code;
    Ref *moved;
} Brancher;

static Ref append(Brancher *brancher, Instruction instruction) {
    Code *code = brancher->code;
    if (!LIST_RESERVE(code->instructions, 1, brancher->arms->status)) return 0;
    if (instruction.count)
        instruction.source = code->instructions.items[instruction.operands[instruction.count - 1]].component;
    code->instructions.items[code->instructions.count] = instruction;
    return code->instructions.count++;
}

static void write_region(Brancher *brancher, uint32_t region);

#define EACH_CHOICE(at, arm) for (Ref at = (arm)->first; at; at = brancher->arms->nodes[at].next_choice)

/* Each choice stands for its value where the arm is not taken, and then for its value either way. */
static void write_branch(Brancher *brancher, uint32_t region, Ref condition, bool is_first_arm) {
    const Region *arm = &brancher->arms->regions.items[region];
    Ref *moved = brancher->moved;
    if (!is_first_arm)
        condition =
            append(brancher, (Instruction){.op = OP_NOT, .component = BOOL, .count = 1, .operands = {condition}});
    Ref when = append(brancher, (Instruction){.op = OP_WHEN, .component = BOOL, .count = 1, .operands = {condition}});
    write_region(brancher, region);
    if (!status_ok(brancher->arms->status)) return;
    brancher->code->instructions.items[when].slot = brancher->code->instructions.count;
    EACH_CHOICE (at, arm) {
        Choice choice = {0};
        find_choice(&brancher->old[at], &choice);
        Ref value = moved[is_first_arm ? choice.yes : choice.no];
        moved[at] = append(brancher, (Instruction){.op = OP_MERGE,
                                                   .component = brancher->old[at].component,
                                                   .count = 3,
                                                   .operands = {when, value, moved[at]}});
    }
}

static void write_choices(Brancher *brancher, uint32_t first_arm) {
    const Region *yes = &brancher->arms->regions.items[first_arm], *no = yes + 1;
    Ref *moved = brancher->moved;
    Choice choice = {0};
    EACH_CHOICE (at, yes) {
        find_choice(&brancher->old[at], &choice);
        if (yes->is_branch && no->is_branch)
            moved[at] = append(brancher, (Instruction){.op = OP_CONSTANT, .component = brancher->old[at].component});
        else
            moved[at] = moved[yes->is_branch ? choice.no : choice.yes];
    }
    if (yes->is_branch) write_branch(brancher, first_arm, moved[choice.condition], true);
    if (no->is_branch) write_branch(brancher, first_arm + 1, moved[choice.condition], false);
}

static void write_region(Brancher *brancher, uint32_t region) {
    const Arms *arms = brancher->arms;
    Ref start = arms->regions.items[region].start;
    for (Ref at = start; at < arms->count && status_ok(arms->status); at = arms->nodes[at].next) {
        uint32_t first_arm = arms->nodes[at].arms;
        if (!first_arm)
            brancher->moved[at] = append(brancher, instruction_moved(brancher->old[at], brancher->moved));
        else if (arms->regions.items[first_arm].last == at)
            write_choices(brancher, first_arm);
    }
}

static void write_code(const Code *old, const Arms *arms, Code *code) {
    Ref *moved = NEW(Ref, arms->count, arms->status);
    if (!moved) return;
    Brancher brancher = {.old = old->instructions.items, .arms = arms, .code = code, .moved = moved};
    write_region(&brancher, 0);
    for (uint32_t i = 0; i < old->results.count; i++)
        (void)LIST_PUSH(code->results, brancher.moved[old->results.items[i]], arms->status);
    free(moved);
}

bool kernel_branch(const Kernel *kernel, Kernel *branched, Status *status) {
    const Code *code = &kernel->code;
    *branched = *kernel;
    branched->code = (Code){0};
    if (!code_has(code, OP_SELECT) && !code_has(code, OP_AND) && !code_has(code, OP_OR))
        return code_copy(code, &branched->code, status);
    Arms arms;
    if (arms_open(&arms, code->instructions.count, status) && find_branches(&arms, kernel))
        write_code(code, &arms, &branched->code);
    else if (status_ok(status))
        code_copy(code, &branched->code, status);
    arms_free(&arms);
    return code_verify_pass(&branched->code, "branching", true, status);
}
