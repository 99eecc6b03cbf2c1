/* Each value gets a shadow: an i64 that is 0, or describes a faulty read on which the value depends. A choice takes the
 * shadow of the branch that it takes, so a read in the other one is no fault. A loop keeps the first fault of its
 * rounds in one more state, and ends there. */
#include "ir/bounds.h"

#include "ir/loop.h"
#include "ir/passes.h"
#include "ir/verify.h"

enum { INDEX_BITS = 48, AXIS_BITS = 4 };

const Fold bounds_folds[BOUNDS_FOLDS] = {{FOLD_ARGMAX, I32}, {FOLD_MAX, I64}};

bool bounds_are_checked(const Code *code) {
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (instruction_is_check(&code->instructions.items[i])) return true;
    return false;
}

bool bounds_hold(const Code *code, const Box *box, Status *status) {
    Interval *intervals = NEW(Interval, code->instructions.count, status);
    if (!intervals) return false;
    intervals_find(code, box, intervals);
    bool hold = true;
    for (uint32_t i = 0; i < code->instructions.count; i++)
        hold &= !instruction_is_check(&code->instructions.items[i]) || intervals[i].low;
    free(intervals);
    return hold;
}

Fault bounds_fault(int64_t folded) {
    uint32_t site = (uint32_t)(folded >> INDEX_BITS);
    return (Fault){.array = (site >> AXIS_BITS) - OF_FIRST_ARRAY,
                   .axis = site & ((1 << AXIS_BITS) - 1),
                   .index = (folded & ((1LL << INDEX_BITS) - 1)) - MOST_FAULTY_INDEX};
}

typedef struct {
    Ref head, state; /* the latter is its new one */
    uint32_t states; /* how many it had */
    Ref before;      /* the shadow of its bounds and its initial values */
    Ref of_test;
} Loop;

/* A shadow of 0 stands for one that is always 0. */
typedef struct {
    Writer writer;
    const Instruction *old;
    Ref *moved, *shadows;
    Ref none; /* the constant */
    Loop loops[LIMIT_LOOP_DEPTH];
    unsigned depth;
} Prober;

static Ref value_of_shadow(const Prober *prober, Ref shadow) { return shadow ? shadow : prober->none; }

static Ref choose_shadow(Prober *prober, Ref condition, Ref yes, Ref no) {
    if (yes == no) return yes;
    return write_choice(&prober->writer, condition, value_of_shadow(prober, yes), value_of_shadow(prober, no));
}

static Ref is_faulty(Prober *prober, Ref shadow) {
    return write_conversion(&prober->writer, value_of_shadow(prober, shadow), BOOL);
}

static Ref first_fault(Prober *prober, Ref a, Ref b) {
    if (!a || !b) return a ? a : b;
    return choose_shadow(prober, is_faulty(prober, a), a, b);
}

static Ref describe_fault(Prober *prober, const Instruction *check) {
    Writer *writer = &prober->writer;
    Ref index = write_conversion(writer, prober->moved[check->operands[0]], I64);
    index = write_binary(writer, OP_MAX, index, write_whole(writer, I64, -MOST_FAULTY_INDEX));
    index = write_binary(writer, OP_MIN, index, write_whole(writer, I64, MOST_FAULTY_INDEX));
    int64_t site = check->slot << AXIS_BITS | check->part;
    return write_plus(writer, index, (site << INDEX_BITS) + MOST_FAULTY_INDEX);
}

static Ref shadow_of(Prober *prober, Ref at) {
    const Instruction *instruction = &prober->old[at];
    Ref of[3] = {0}, first = prober->moved[instruction->operands[0]];
    for (unsigned i = 0; i < instruction->count; i++) of[i] = prober->shadows[instruction->operands[i]];
    Op op = instruction->op;
    if (op == OP_SELECT) return first_fault(prober, of[0], choose_shadow(prober, first, of[1], of[2]));
    if (op == OP_AND && instruction->component == BOOL) of[1] = choose_shadow(prober, first, of[1], 0);
    if (op == OP_OR && instruction->component == BOOL) of[1] = choose_shadow(prober, first, 0, of[1]);
    if (instruction_is_check(instruction))
        of[2] = choose_shadow(prober, prober->moved[at], 0, describe_fault(prober, instruction));
    return first_fault(prober, of[0], first_fault(prober, of[1], of[2]));
}

/* This and close_loop give the last instruction that they have dealt with. */
static Ref open_loop(Prober *prober, Ref head) {
    Writer *writer = &prober->writer;
    const Instruction *old = prober->old;
    Ref *moved = prober->moved;
    Loop *loop = &prober->loops[prober->depth++];
    *loop = (Loop){.before = shadow_of(prober, head)};
    for (; old[head + 1 + loop->states].op == OP_STATE; loop->states++)
        loop->before = first_fault(prober, loop->before, prober->shadows[old[head + 1 + loop->states].operands[1]]);

    loop->head = moved[head] = loop_write_head(writer, moved[old[head].operands[0]], moved[old[head].operands[1]]);
    for (Ref at = head + 1; at <= head + loop->states; at++)
        moved[at] = loop_write_state(writer, loop->head, moved[old[at].operands[1]]);
    loop->state = loop_write_state(writer, loop->head, value_of_shadow(prober, loop->before));
    return head + loop->states;
}

/* A round whose test is faulty must run, since only a whole round changes the states. */
static void write_test(Prober *prober, Ref at) {
    Writer *writer = &prober->writer;
    Loop *loop = &prober->loops[prober->depth - 1];
    Ref condition = prober->old[at].operands[1];
    loop->of_test = prober->shadows[condition];
    Ref runs = write_binary(writer, OP_OR, prober->moved[condition], is_faulty(prober, loop->of_test));
    Ref is_sound = write_binary(writer, OP_EQUAL, loop->state, prober->none);
    prober->moved[at] = loop_write_test(writer, loop->head, write_binary(writer, OP_AND, is_sound, runs));
}

static Ref close_loop(Prober *prober, Ref first) {
    Writer *writer = &prober->writer;
    const Loop *loop = &prober->loops[--prober->depth];
    Ref end = first + loop->states, fault = loop->of_test, *moved = prober->moved;
    for (Ref at = first; at < end; at++)
        fault = first_fault(prober, fault, prober->shadows[prober->old[at].operands[2]]);
    for (Ref at = first; at < end; at++)
        moved[at] = write_instruction(writer, instruction_moved(prober->old[at], moved));
    Ref last = loop_write_next(writer, moved[end - 1], loop->state, value_of_shadow(prober, fault));
    moved[end] = loop_write_end(writer, loop->head, last);
    prober->shadows[end] = fault ? loop_write_final(writer, moved[end], loop->states, I64) : loop->before;
    return end;
}

static Ref rewrite(Prober *prober, Ref at) {
    switch (prober->old[at].op) {
    case OP_LOOP: return open_loop(prober, at);
    case OP_NEXT: return close_loop(prober, at);
    case OP_WHILE: write_test(prober, at); return at;
    default:
        prober->moved[at] = write_instruction(&prober->writer, instruction_moved(prober->old[at], prober->moved));
        prober->shadows[at] = shadow_of(prober, at);
        return at;
    }
}

/* A filter needs its values only where it keeps them. */
static Ref shadow_of_results(Prober *prober, const Kernel *kernel) {
    const Ref *results = kernel->code.results.items;
    uint32_t count = kernel->code.results.count - (kernel->pattern == PATTERN_FILTER);
    Ref shadow = 0;
    for (uint32_t i = 0; i < count; i++) shadow = first_fault(prober, shadow, prober->shadows[results[i]]);
    if (kernel->pattern != PATTERN_FILTER) return shadow;
    Ref keeps = prober->moved[kernel_result(kernel, count)->operands[1]];
    return first_fault(prober, prober->shadows[results[count]], choose_shadow(prober, keeps, shadow, 0));
}

static void write_results(Prober *prober, const Kernel *kernel, Component component) {
    Writer *writer = &prober->writer;
    Ref shadow = shadow_of_results(prober, kernel);
    Ref position = write_instruction(writer, (Instruction){.op = OP_POSITION, .component = component});
    Ref wanted =
        write_instruction(writer, (Instruction){.op = OP_UNIFORM, .component = I64, .slot = kernel->uniforms.count});
    Ref is_wanted = write_binary(writer, OP_EQUAL, write_conversion(writer, position, I64), wanted);
    Ref truth = write_conversion(writer, is_faulty(prober, shadow), I32);
    Ref fault = value_of_shadow(prober, choose_shadow(prober, is_wanted, shadow, 0));
    (void)LIST_PUSH(writer->code->results, truth, writer->status);
    (void)LIST_PUSH(writer->code->results, fault, writer->status);
}

bool bounds_probe(const Kernel *kernel, Component position, Code *probe, Status *status) {
    uint32_t count = kernel->code.instructions.count;
    Prober prober = {
        .old = kernel->code.instructions.items, .moved = NEW(Ref, count, status), .shadows = NEW(Ref, count, status)};
    if (writer_open(&prober.writer, probe, status)) {
        prober.none = write_whole(&prober.writer, I64, 0);
        for (Ref at = 0; at < count && status_ok(status); at++) at = rewrite(&prober, at);
        write_results(&prober, kernel, position);
    }
    writer_close(&prober.writer);
    free(prober.moved);
    free(prober.shadows);
    return code_verify_pass(probe, "probing bounds", false, status) && code_prune(probe, status);
}
