#include "ir/remainder.h"

#include <inttypes.h>

#include "ir/passes.h"

typedef struct {
    bool is_needed;
    Ref remainder; /* the negative one that this value is made from, by operations on known numbers; or 0 */
} Note;

/* One element. */
typedef struct {
    const Instruction *instructions;
    Interval *intervals;
    Note *notes;
} Witness;

static bool is_signed_remainder(const Instruction *instruction) {
    return instruction->op == OP_REMAINDER && component_kind(instruction->component) == NUMBER_SIGNED;
}

bool remainders_may_index(const Code *code) {
    for (uint32_t i = 0; i < code->instructions.count; i++)
        if (is_signed_remainder(&code->instructions.items[i])) return code_has(code, OP_OFFSET);
    return false;
}

static bool is_known_as(const Witness *witness, Ref ref, bool truth) {
    return interval_is_single(witness->intervals[ref]) && witness->intervals[ref].low == truth;
}

static bool loop_runs(const Witness *witness, const Instruction *end) {
    const Instruction *head = &witness->instructions[end->operands[0]],
                      *test = &witness->instructions[end->operands[1]];
    while (test->op == OP_NEXT) test = &witness->instructions[test->operands[0]];
    return witness->intervals[head->operands[0]].high <= witness->intervals[head->operands[1]].low &&
           is_known_as(witness, test->operands[1], true);
}

static bool needs_operand(const Witness *witness, const Instruction *user, unsigned i) {
    if (user->op == OP_DEPOSIT) return !i; /* a read that was not made deposits a zero */
    if (user->op == OP_END) return loop_runs(witness, user);
    if (user->op == OP_SELECT && i) return is_known_as(witness, user->operands[0], i == 1);
    bool short_circuits = user->component == BOOL && (user->op == OP_AND || user->op == OP_OR);
    return !short_circuits || !i || is_known_as(witness, user->operands[0], user->op == OP_AND);
}

static Ref find_remainder(const Witness *witness, Ref at) {
    const Instruction *instruction = &witness->instructions[at];
    const Ref *operands = instruction->operands;
    if (is_signed_remainder(instruction))
        return interval_is_single(witness->intervals[operands[0]]) && witness->intervals[at].low < 0 ? at : 0;
    Op op = instruction->op;
    if (op != OP_ADD && op != OP_MULTIPLY && op != OP_CONVERT && op != OP_MIN && op != OP_MAX) return 0;
    if (is_float(instruction->component)) return 0;
    Ref found = 0;
    for (unsigned i = 0; i < instruction->count; i++) {
        Ref own = witness->notes[operands[i]].remainder;
        if (!own && !interval_is_single(witness->intervals[operands[i]])) return 0;
        if (own) found = own;
    }
    return found;
}

static bool check_element(const Code *code, const Box *box, bool is_guarded, Witness *witness, Status *status) {
    uint32_t count = code->instructions.count;
    intervals_find(code, box, witness->intervals);
    for (Ref at = 0; at < count; at++) witness->notes[at] = (Note){.remainder = find_remainder(witness, at)};
    for (uint32_t i = code->results.count; i--;) {
        Ref result = code->results.items[i];
        witness->notes[result].is_needed = true;
        if (is_guarded && i + 1 == code->results.count &&
            !is_known_as(witness, witness->instructions[result].operands[1], true))
            break;
    }
    for (Ref at = count; at--;) {
        const Instruction *user = &witness->instructions[at];
        if (!witness->notes[at].is_needed) continue;
        for (unsigned i = 0; i < user->count; i++)
            witness->notes[user->operands[i]].is_needed |= needs_operand(witness, user, i);
        Ref remainder = user->op == OP_OFFSET ? witness->notes[user->operands[1]].remainder : 0;
        if (!remainder || witness->intervals[user->operands[1]].low >= 1) continue;
        return status_fail(status,
                           "an index falls below 1, since '%%' keeps the sign of its dividend, which reaches %" PRId64
                           " (to wrap round, write 'mod(a, b)', or index a view with edge \"wrap\")",
                           witness->intervals[witness->instructions[remainder].operands[0]].low);
    }
    return true;
}

static Box corner_of(Box box, Rounds rounds) {
    for (size_t i = 0; i < COUNT_OF(box.coordinates); i++) {
        Interval *coordinate = &box.coordinates[i];
        if (rounds == FIRST_ROUND) coordinate->high = coordinate->low;
        coordinate->low = coordinate->high;
    }
    box.rounds = rounds;
    return box;
}

bool remainders_check(const Code *code, const Box *box, bool is_guarded, Status *status) {
    uint32_t count = code->instructions.count;
    Witness witness = {code->instructions.items, NEW(Interval, count, status), NEW(Note, count, status)};
    Box first = corner_of(*box, FIRST_ROUND), last = corner_of(*box, LAST_ROUND);
    if (status_ok(status) && check_element(code, &first, is_guarded, &witness, status))
        check_element(code, &last, is_guarded, &witness, status);
    free(witness.intervals);
    free(witness.notes);
    return status_ok(status);
}

bool remainders_check_source(const Code *code, Status *status) {
    return !remainders_may_index(code) || remainders_check(code, &(Box){0}, false, status);
}
